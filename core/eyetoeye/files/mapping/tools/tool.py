"""What a reader of another tool's file provides."""

from abc import ABC, abstractmethod
from typing import ClassVar

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files.tables.grid import Row
from eyetoeye.files.tables.table import Table

Entry = tuple[Row, list[Row]]
"""An item's fields, and its votes in the columns of a label file. A vote's `question` is the tool's name
for a criterion, `by_side` says that its value is left or right, and `unnamed` is the rater and kind to use
unless the user names others. A `numbered` rater's name holds only within one install of the tool."""


class Tool(ABC):
    title: ClassVar[str]
    pairs: ClassVar[bool] = False
    """Whether the tool's items are always pairs, with fields under our own names."""
    keeps_columns: ClassVar[bool] = False
    """Whether columns that the user has added come through, so that they may be named as labels."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.notes: dict[str, None] = {}
        """What the user should know about the rows split so far."""

    @staticmethod
    @abstractmethod
    def wrote(table: Table) -> bool: ...

    @abstractmethod
    def _split(self, row: Row, questions: set[str]) -> Entry: ...

    def split(self, row: Row, questions: set[str]) -> Entry:
        """`questions` are the plain names that are known to be questions and not fields."""
        try:
            fields, votes = self._split(row, questions)
        except (KeyError, TypeError, AttributeError, IndexError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else "a part has the wrong type"
            raise EyetoeyeError(f"it is not in the form of {self.title}: {cause}") from None
        return fields | {path: row[path] for path in self._table.paths}, votes


def score(name: str, value: object, judge: str, reason: object) -> Row:
    """A vote that comes along with a trace or a run, and that a study need have no criterion for."""
    return {"question": name, "value": value, "unnamed": (judge, "judge"), "rationale": reason, "score": True}
