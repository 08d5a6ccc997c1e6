"""A file's first rows and our guesses about them, for a person to confirm."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files import cells
from eyetoeye.files.columns import LABEL_NAMES, candidates
from eyetoeye.files.entries import columns_of, first_entries
from eyetoeye.files.grid import Row
from eyetoeye.files.items import guess_columns, guess_kind, lacking
from eyetoeye.files.labels import LabelReader
from eyetoeye.files.layout import guess_fields, label_columns
from eyetoeye.files.questions import guess_questions, questions_in
from eyetoeye.files.study_file import is_study_file, read_header
from eyetoeye.files.table import open_table
from eyetoeye.files.tools import recognise
from eyetoeye.model.task import Task
from eyetoeye.model.transfer import Reading

_MOST_CODES = 12


class Preview:
    def __init__(self, file: IO[bytes], sheet: str | None, encoding: str | None) -> None:
        with open_table(file, sheet=sheet, encoding=encoding) as table:
            if not table.head:
                raise EyetoeyeError(f"{table.name} has no rows of data.")
        self.study = read_header(table) if is_study_file(table) else None
        self.encoding = table.encoding
        self.tool = recognise(table)
        entries = first_entries(table, self.tool, None, {})
        self.head: list[Row] = [fields for fields, _ in entries]
        self.columns = columns_of(entries)
        self.questions = questions_in(entries)
        votes = [vote for _, votes in entries for vote in votes]
        self.unnamed = next((vote["unnamed"] for vote in votes if "unnamed" in vote), None)
        """The rater and kind that votes get where the file names none."""
        self.by_side = any(vote.get("by_side") for vote in votes)
        """Whether votes say left or right, so that the user must say which field was where."""
        self.kind = guess_kind(self.columns)

    @property
    def labels_only(self) -> bool:
        no_items = lacking(self.kind, self.item_columns(self.kind))
        return bool(not self.tool and no_items and candidates(LABEL_NAMES["item_id"], self.columns))

    @property
    def preset(self) -> str:
        if self.labels_only:
            values = {str(value).lower() for row in self.head for value in row.values()}
            return "pairwise" if values & {"a", "b", "model_a", "model_b"} else "rating-5"
        if self.kind == "single":
            return "rating-5"
        return "pairwise-reference" if "reference" in self.item_columns(self.kind) else "pairwise"

    def item_columns(self, kind: str) -> dict[str, str]:
        return guess_columns(kind, self.columns, self.head, {})

    def label_fields(self, task: Task) -> dict[str, str]:
        return guess_fields(task, self.columns, {})

    def criterion_questions(self, task: Task) -> dict[str, str]:
        return guess_questions(task, self.questions, {})

    def on_scale(self, task: Task, columns: Sequence[str]) -> list[str]:
        """Those of `columns` that look like labels."""
        return label_columns(task, columns, self.head, LabelReader(task, Reading(), {}))

    def seen(self, column: str | None) -> list[str]:
        """The distinct values in a column's first rows."""
        values = (row.get(column or "") for row in self.head)
        names = (cells.name(value, "a value") for value in values if not isinstance(value, list | dict))
        return sorted(set(filter(None, names)))

    def codes(self, task: Task, columns: Mapping[str, str | None]) -> list[str]:
        """Values on no scale, if few enough to be codes. `columns` maps to a criterion, or None for any."""
        reader = LabelReader(task, Reading(), {})

        def readable(value: str, criterion: str | None) -> bool:
            for name in [criterion] if criterion else [c.name for c in task.criteria]:
                with suppress(EyetoeyeError):
                    return bool(reader.value(name, value))
            return False

        found = {v for column, name in columns.items() for v in self.seen(column) if not readable(v, name)}
        return sorted(found) if len(found) <= _MOST_CODES and all(len(code) <= 40 for code in found) else []
