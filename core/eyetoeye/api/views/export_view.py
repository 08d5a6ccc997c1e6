"""What the Export page says of a file before it is made."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from eyetoeye.api.base import StudyBase
from eyetoeye.api.transfer.exporting import prepare
from eyetoeye.model.transfer import ExportResult, Format, Selection

_ROWS = 5


@dataclass(frozen=True)
class Preview:
    result: ExportResult
    rows: list[dict[str, Any]]
    """The first few. A whole study has none to show."""


def preview(study: StudyBase, form: Format, selection: str) -> Preview:
    """`selection` is a `Selection` as JSON, which can be a view's key."""
    output = prepare(study, form, Selection.model_validate_json(selection))
    return Preview(output.result, [] if form == "study" else list(islice(output.rows(), _ROWS)))
