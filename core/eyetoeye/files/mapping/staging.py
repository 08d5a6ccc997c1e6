"""Checked rows on their way into the store: Parquet files, so that memory stays flat."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from eyetoeye.files import limits
from eyetoeye.files.mapping.images import StagedImages
from eyetoeye.model.transfer import MOST_LISTED, BadRow

_TEXT, _FLAG = pa.string(), pa.bool_()
_CONTENTS = ("prompt", "response_a", "response_b", "reference")
ITEMS = pa.schema(
    # A row that is not `firm` may differ in metadata from an earlier one, whose metadata then stands.
    {"row": pa.int64(), "firm": _FLAG, "id": _TEXT}
    | dict.fromkeys((*_CONTENTS, "context", "tools", "model_a", "model_b"), _TEXT)
    | {f"{name}_is_chat": _FLAG for name in _CONTENTS}
    # `spoken` is what the assistant says in a conversation, from which length and formatting are derived.
    | {"spoken_a": pa.list_(_TEXT), "spoken_b": pa.list_(_TEXT), "metadata": _TEXT}
)
LABELS = pa.schema(
    {"row": pa.int64()}
    | dict.fromkeys(("item_id", "rater", "criterion", "value", "status", "shown_first", "stream"), _TEXT)
    | {"repeat": pa.int32(), "saw_judge": _FLAG, "is_judge": _FLAG, "tuned_on": _FLAG}
    | {"rationale": _TEXT, "seconds": pa.float64(), "cost": pa.float64(), "created_at": pa.timestamp("us")}
    | {"confidence": pa.float64()}
)
QUOTED = ("prompt", "response_a", "response_b", "model_a", "model_b")
QUOTES = pa.schema({"row": pa.int64()} | dict.fromkeys(("id", *QUOTED), _TEXT))
_BATCH_BYTES = 8 * limits.MB
_BATCH_ROWS = 10_000


class _Batches:
    """Writes rows in batches that adapt to their size, on another core while the next batch is read."""

    def __init__(self, path: Path, schema: pa.Schema) -> None:
        self._schema = schema
        self._rows: list[tuple[Any, ...]] = []
        self._batch_rows = 16
        self._writer = pq.ParquetWriter(
            path, schema, compression="none", use_dictionary=False, write_statistics=False
        )
        self._thread = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def add(self, row: tuple[Any, ...]) -> None:
        self._rows.append(row)
        if len(self._rows) >= self._batch_rows:
            self._write()

    def _write(self) -> None:
        rows, self._rows = self._rows, []
        batch = pa.record_batch(list(zip(*rows, strict=True)), schema=self._schema) if rows else None
        if self._writing:
            self._writing.result()
        if batch:
            self._writing = self._thread.submit(self._writer.write_batch, batch)
            self._batch_rows = min(4 * len(rows), _BATCH_ROWS, 1 + _BATCH_BYTES * len(rows) // batch.nbytes)

    def flush(self) -> None:
        self._write()
        if self._writing:
            self._writing.result()

    def close(self) -> None:
        self._thread.shutdown()
        self._writer.close()


class Stage:
    """The files are whole once the `with` block ends."""

    def __init__(self, folder: Path) -> None:
        self.items = _Batches(folder / "items.parquet", ITEMS)
        self.labels = _Batches(folder / "labels.parquet", LABELS)
        self.quotes = _Batches(folder / "quotes.parquet", QUOTES)
        self.images = StagedImages(folder)
        self.bad_rows: list[BadRow] = []
        self.skipped = 0

    def reject(self, row: int, cause: str) -> None:
        self.skipped += 1
        if len(self.bad_rows) < MOST_LISTED:
            self.bad_rows.append(BadRow(row=row, cause=cause.rstrip(".")))

    def __enter__(self) -> "Stage":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with closing(self.items), closing(self.labels), closing(self.quotes):
            if error is None:
                self.items.flush()
                self.labels.flush()
                self.quotes.flush()


def first_item(folder: Path) -> dict[str, Any] | None:
    """The first of the items that a `Stage` left there, by column."""
    with pq.ParquetFile(folder / "items.parquet") as file:
        return next((batch.to_pylist()[0] for batch in file.iter_batches(1, use_threads=False)), None)
