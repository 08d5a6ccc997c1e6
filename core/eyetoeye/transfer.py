"""What an import reports."""

from pydantic import Field

from eyetoeye.errors import EyetoeyeError
from eyetoeye.label import RaterKind
from eyetoeye.record import Record

MOST_LISTED = 1000
"""Bad rows beyond this many are counted, but not listed."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class BadRow(Record):
    """`row` is as a spreadsheet or editor numbers it. In JSON, Parquet and DataFrames the first is 1."""

    row: int
    cause: str

    def __str__(self) -> str:
        return f"Row {self.row}: {self.cause}."


class ImportResult(Record):
    """What an import did, or in a dry run what it would do."""

    items: int = 0
    """Items added, or given their text."""
    labels: int = 0
    known_items: int = 0
    """Rows that added nothing, since the study or an earlier row had them already."""
    known_labels: int = 0
    empty_values: int = 0
    """People's rows without a value, which are no labels."""
    skipped: int = 0
    bad_rows: tuple[BadRow, ...] = ()
    """The first 1,000 of the skipped rows."""
    raters: dict[str, RaterKind] = Field(default_factory=dict)
    columns: dict[str, str] = Field(default_factory=dict)
    """The column that each field was read from."""
    dry_run: bool = False

    def __str__(self) -> str:
        added = [counted(n, noun) for n, noun in ((self.items, "item"), (self.labels, "label")) if n]
        sentences = [f"{'Would add' if self.dry_run else 'Added'} {' and '.join(added) or 'nothing'}."]
        for number, noun, what in (
            (self.known_items, "item", "Already there"),
            (self.known_labels, "label", "Already there"),
            (self.empty_values, "row", "Without a value"),
            (self.skipped, "bad row", "Left out"),
        ):
            if number:
                sentences.append(f"{what}: {counted(number, noun)}.")
        return " ".join(sentences)


class BadRowsError(EyetoeyeError):
    """`result` lists the rows, and says what an import without them would add."""

    def __init__(self, source: str, result: ImportResult) -> None:
        self.result = result
        listed = [str(row) for row in result.bad_rows[:20]]
        if result.skipped > len(listed):
            listed.append(f"And {result.skipped - len(listed):,} more.")
        head = f"{source} has {counted(result.skipped, 'bad row')}, so nothing was imported."
        super().__init__("\n".join([head, *listed]))
