"""CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain, islice
from typing import IO

from pydantic_core import to_json

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files import limits
from eyetoeye.files.grid import TOP_ROWS, Rows, filled, header_place, known_names, named_rows
from eyetoeye.files.output import Output

_SAMPLE_LINES = 400
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_CAUSES = {
    "unexpected end": "a quote is opened and never closed",
    "expected after": 'a quoted cell goes on after its closing quote; a quote inside a cell is written ""',
    "field larger": f"a cell has more than {limits.FIELD_CHARACTERS:,} characters",
}


def read(lines: Iterator[str], likeliest: str) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), limits.FIELD_CHARACTERS))
    sample = list(islice(lines, _SAMPLE_LINES))
    tops = {delimiter: _top(sample, delimiter) for delimiter in f"{likeliest},;\t|"}
    delimiter = max(tops, key=lambda delimiter: _fit(tops[delimiter]))
    spaced = _spaced(tops[delimiter])
    reader = csv.reader(chain(sample, lines), delimiter=delimiter, skipinitialspace=spaced, strict=True)
    return named_rows(_numbered(_unguarded(reader, next(iter(tops[delimiter]), []))))


def _unguarded(rows: Iterable[list[str]], header: list[str]) -> Iterator[list[str]]:
    """Undo `_guarded` in ids and in our own labels export, where '@ann would become a second person.

    Elsewhere an apostrophe may well be the writer's own.
    """
    places = [place for place, name in enumerate(header) if name == "id" or "saw_judge" in header]
    for cells in rows:
        for place in places:
            if place < len(cells) and cells[place].startswith("'") and _FORMULA.match(cells[place], 1):
                cells[place] = cells[place][1:]
        yield cells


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


def write(output: Output, file: IO[str], delimiter: str) -> None:
    columns = output.columns()
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerow(map(_guarded, columns))
    writer.writerows([_guarded(row.get(column)) for column in columns] for row in output.rows())


def _guarded(value: object) -> object:
    """An apostrophe goes before whatever a spreadsheet would run."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    if isinstance(value, list | dict | bool):
        return to_json(value).decode()
    return value.isoformat() if isinstance(value, datetime) else value
