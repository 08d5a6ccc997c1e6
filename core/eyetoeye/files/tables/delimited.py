"""CSV and TSV."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files import limits
from eyetoeye.files.formulas import unguarded
from eyetoeye.files.tables.grid import TOP_ROWS, Rows, filled, header_place, known_names, named_rows

_SAMPLE_LINES = 400
_CAUSES = {
    "unexpected end": "a quote is opened and never closed",
    "expected after": 'a quoted cell goes on after its closing quote; a quote inside a cell is written ""',
    "field larger": f"a cell has more than {limits.LINE_CHARACTERS:,} characters",
}


def read(lines: Iterator[str], likeliest: str) -> Rows:
    # A cell with images is longer than the field that it becomes.
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    sample = list(islice(lines, _SAMPLE_LINES))
    tops = {delimiter: _top(sample, delimiter) for delimiter in f"{likeliest},;\t|"}
    delimiter = max(tops, key=lambda delimiter: _fit(tops[delimiter]))
    spaced = _spaced(tops[delimiter])
    reader = csv.reader(chain(sample, lines), delimiter=delimiter, skipinitialspace=spaced, strict=True)
    return named_rows(_numbered(unguarded(reader, next(iter(tops[delimiter]), []))))


def _top(sample: Sequence[str], delimiter: str) -> list[list[str]]:
    """The header and the first rows below it."""
    top: list[list[str]] = []
    with suppress(csv.Error):
        top.extend(islice(filter(filled, csv.reader(sample, delimiter=delimiter)), TOP_ROWS))
    return top[header_place(top) :] if top else []


def _fit(top: list[list[str]]) -> tuple[int, float]:
    if not top or len(top[0]) < 2:
        return 0, 0
    return known_names(top[0]), sum(len(cells) == len(top[0]) for cells in top)


def _spaced(top: list[list[str]]) -> bool:
    """Whether a space follows each delimiter, as typed by hand, and so is no part of the text."""
    header = [name.startswith(" ") for cells in top[:1] for name in cells[1:]]
    below = [cell.startswith(" ") for cells in top[1:] for cell in cells[1:] if cell]
    return any(header) and all(header) and 3 * sum(below) > len(below)


def _numbered(reader: Iterable[list[str]]) -> Iterator[tuple[int, list[str]]]:
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        cause = next((cause for words, cause in _CAUSES.items() if words in str(error)), str(error))
        raise EyetoeyeError(f"In row {number + 1}, {cause}.") from None
