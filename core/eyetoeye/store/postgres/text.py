"""PostgreSQL's text cannot hold NUL. It is stored as U+0001 twice, and U+0001 as U+0001 U+0002.

That loses nothing, and keeps the order of texts. functions.sql knows this too.
"""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_ESCAPES = (("\x01", "\x01\x02"), ("\x00", "\x01\x01"))


def escaped(value: Any) -> Any:
    """A text, or a list with its texts, as stored. Any other value stays as it is."""
    if isinstance(value, list | tuple):
        return [escaped(each) for each in value]
    if isinstance(value, str):
        for plain, stored in _ESCAPES:
            value = value.replace(plain, stored)
    return value


def restored(text: str) -> str:
    if "\x01" in text:
        for plain, stored in reversed(_ESCAPES):
            text = text.replace(stored, plain)
    return text


def escaped_column(column: pa.Array) -> pa.Array:
    if pa.types.is_string(column.type) and pc.any(pc.match_substring_regex(column, r"[\x00\x01]")).as_py():
        for plain, stored in _ESCAPES:
            column = pc.replace_substring(column, plain, stored)
    return column


def restored_column(column: pa.Array) -> pa.Array:
    if pa.types.is_string(column.type):
        for plain, stored in reversed(_ESCAPES):
            column = pc.replace_substring(column, stored, plain)
    return column
