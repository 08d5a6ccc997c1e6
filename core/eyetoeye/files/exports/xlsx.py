"""An export as an Excel workbook."""

import re
from datetime import datetime
from typing import IO, Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from pydantic_core import to_json

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files import limits
from eyetoeye.files.exports.output import ColumnType, Output

# Characters that XML cannot carry are written _x000D_, so text that looks like that is escaped too.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_SCORE = re.compile(r"-?(0|[1-9][0-9]{0,9})(\.[0-9]*[1-9])?")


def write(output: Output, file: IO[bytes]) -> None:
    columns = output.columns()
    book = Workbook(write_only=True)
    page = book.create_sheet("eyetoeye")
    page.freeze_panes = "A2"
    try:
        page.append([_cell(page, name, "text", 1) for name in columns])
        for number, row in enumerate(output.rows(), 2):
            if number > limits.XLSX_ROWS:
                raise EyetoeyeError(
                    f"An xlsx sheet holds at most {limits.XLSX_ROWS:,} rows. Export CSV or Parquet."
                )
            page.append([_cell(page, row.get(name), kind, number) for name, kind in columns.items()])
    finally:
        book.save(file)  # Also removes openpyxl's own temporary file.


def _cell(page: Any, value: object, kind: ColumnType, number: int) -> object:
    if isinstance(value, list | dict) or (isinstance(value, int) and abs(value) > 10**15):
        value = to_json(value).decode()
    if not isinstance(value, str):
        return value.replace(tzinfo=None) if isinstance(value, datetime) else value
    if kind == "value" and _SCORE.fullmatch(value) and len(value) < 16:
        return float(value)
    text = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    if len(text) > limits.XLSX_CHARACTERS:
        raise EyetoeyeError(
            f"Row {number} has a text of {len(value):,} characters, and an xlsx cell holds only "
            f"{limits.XLSX_CHARACTERS:,}. Export JSONL or Parquet."
        )
    cell = WriteOnlyCell(page, text)
    cell.data_type = "s"
    if text.startswith(("=", "+", "-", "@")):
        cell.quotePrefix = True  # Still text after someone edits the cell.
    return cell
