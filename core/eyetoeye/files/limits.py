"""How large a file may be. docs/formats.md states the same figures."""

from eyetoeye.errors import EyetoeyeError

MB = 2**20
FILE_BYTES = 4096 * MB
"""Also once unpacked."""
WHOLE_BYTES = 256 * MB
"""A JSON document, which is read in one piece."""
WORKBOOK_BYTES = 1024 * MB
"""An xlsx file, unpacked."""
FIELD_CHARACTERS = 10_000_000
LINE_CHARACTERS = 50_000_000
COLUMNS = 2000
NESTING = 50
XLSX_CHARACTERS = 32_767
"""In a cell. This and the next are Excel's own."""
XLSX_ROWS = 1_048_576


def check_size(size: int, limit: int, what: str, remedy: str = "Split it") -> None:
    if size > limit:
        raise EyetoeyeError(f"{what} may be at most {limit // MB:,} MB, and this one is larger. {remedy}.")
