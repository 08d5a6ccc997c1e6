"""Adding items and labels from files, DataFrames and rows."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from eyetoeye.api.base import StudyBase
from eyetoeye.item import message_text
from eyetoeye.store import importing
from eyetoeye.transfer import ImportResult


class Importing(StudyBase):
    def import_items(self, source: Any, *, columns: Mapping[str, str] | None = None) -> ImportResult:
        """Add items from a file, a DataFrame or an iterable of dicts."""
        from eyetoeye.files.staging import Stage
        from eyetoeye.files.table import read_rows

        single = self.task.kind == "single"
        names = ["id", "prompt", "response" if single else "response_a", "response_b", "reference"]
        names += ["context", "tools", "model" if single else "model_a", "model_b"]
        with TemporaryDirectory() as folder:
            stage = Stage(Path(folder))
            for number, row in read_rows(source):
                key, *texts, context, tools, a, b = (row.pop((columns or {}).get(n, n), None) for n in names)
                chats = [isinstance(text, list) for text in texts]
                spoken = [
                    "\n".join(message_text(m) for m in text if m["role"] == "assistant") if chat else None
                    for text, chat in zip(texts[1:3], chats[1:3], strict=True)
                ]
                texts = [json.dumps(text) if isinstance(text, list) else text for text in texts]
                key = hashlib.sha256(repr([texts, a, b]).encode()).hexdigest()[:16] if key is None else key
                rest = (context, json.dumps(tools) if tools else None, a, b, json.dumps(row))
                stage.items.add((number, str(key), *texts, *chats, *spoken, *rest))
            stage.close()
            return importing.add_staged(self._store, self._id, Path(folder), {}, False)

    def import_labels(self, source: Any, *, create_items: bool = False) -> ImportResult:
        """Add labels from a file, a DataFrame or an iterable of dicts."""
        from eyetoeye.files.staging import Stage
        from eyetoeye.files.table import read_rows

        task, raters = self.task, {}
        with TemporaryDirectory() as folder:
            stage = Stage(Path(folder))
            for number, row in read_rows(source):
                row = {key: value for key, value in row.items() if value not in ("", None)}
                kind = raters[row["rater"]] = row.get("kind", "human")
                criterion = task.criterion(row.get("criterion", task.criteria[0].name))
                value = criterion.read(row["value"]) if "value" in row else None
                stage.labels.add((
                    number, str(row["item_id"]), row["rater"], criterion.name, value,
                    row.get("status", "failed") if value is None else "ok", row.get("shown_first"),
                    row.get("rationale"), row.get("stream", "imported" if kind == "human" else None),
                    int(row.get("repeat", 0)), row.get("saw_judge") is True, row.get("seconds"),
                    row.get("cost"), None,
                ))  # fmt: skip
            stage.close()
            return importing.add_staged(self._store, self._id, Path(folder), raters, create_items)
