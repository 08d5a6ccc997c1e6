"""Giving a study's items and labels back."""

from typing import TYPE_CHECKING, Any

from eyetoeye.api.base import StudyBase
from eyetoeye.store import exporting
from eyetoeye.store.items import item_from_row

if TYPE_CHECKING:
    import pandas as pd


class Exporting(StudyBase):
    def items(self) -> "pd.DataFrame":
        """One row per item, in the columns that `import_items` reads."""
        import pandas as pd

        sides = [""] if self.task.kind == "single" else ["_a", "_b"]
        rows: list[dict[str, Any]] = [
            {"id": item.id, "prompt": item.prompt}
            | {f"response{side}": text for side, text in zip(sides, item.responses, strict=False)}
            | {f"model{side}": model for side, model in zip(sides, item.models, strict=False)}
            | {"reference": item.reference, "context": item.context}
            | item.metadata
            for item in map(item_from_row, exporting.all_items(self._store, self._id).to_pylist())
        ]
        return pd.DataFrame(rows)

    def labels(self) -> "pd.DataFrame":
        """One row per current label, in the columns that `import_labels` reads."""
        frame: pd.DataFrame = exporting.all_labels(self._store, self._id).to_pandas()
        return frame
