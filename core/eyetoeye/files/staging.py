"""Checked rows on their way into the store: two Parquet files, so that memory stays flat."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from eyetoeye.transfer import MOST_LISTED, BadRow

_TEXT, _FLAG = pa.string(), pa.bool_()
_CONTENTS = ("prompt", "response_a", "response_b", "reference")
ITEMS = pa.schema(
    {"row": pa.int64(), "id": _TEXT}
    | dict.fromkeys(_CONTENTS, _TEXT)
    | {f"{name}_is_chat": _FLAG for name in _CONTENTS}
    # `spoken` is what the assistant says in a conversation, from which length and formatting are derived.
    | dict.fromkeys(("spoken_a", "spoken_b", "context", "tools", "model_a", "model_b", "metadata"), _TEXT)
)
LABELS = pa.schema(
    {"row": pa.int64()}
    | dict.fromkeys(("item_id", "rater", "criterion", "value", "status", "shown_first"), _TEXT)
    | {"rationale": _TEXT, "stream": _TEXT, "repeat": pa.int32(), "saw_judge": _FLAG}
    | {"seconds": pa.float64(), "cost": pa.float64(), "created_at": pa.timestamp("us")}
)
_BATCH_ROWS = 2048


class Spool:
    def __init__(self, path: Path, schema: pa.Schema) -> None:
        self._schema = schema
        self._rows: list[tuple[Any, ...]] = []
        self._writer = pq.ParquetWriter(
            path, schema, compression="none", use_dictionary=False, write_statistics=False
        )

    def add(self, row: tuple[Any, ...]) -> None:
        self._rows.append(row)
        if len(self._rows) >= _BATCH_ROWS:
            self._flush()

    def _flush(self) -> None:
        rows, self._rows = self._rows, []
        if rows:
            self._writer.write_batch(pa.record_batch(list(zip(*rows, strict=True)), schema=self._schema))

    def close(self) -> None:
        self._flush()
        self._writer.close()


class Stage:
    def __init__(self, folder: Path) -> None:
        self.items = Spool(folder / "items.parquet", ITEMS)
        self.labels = Spool(folder / "labels.parquet", LABELS)
        self.bad_rows: list[BadRow] = []
        self.skipped = 0
        self.empty_values = 0

    def reject(self, row: int, cause: str) -> None:
        self.skipped += 1
        if len(self.bad_rows) < MOST_LISTED:
            self.bad_rows.append(BadRow(row=row, cause=cause.rstrip(".")))

    def close(self) -> None:
        self.items.close()
        self.labels.close()
