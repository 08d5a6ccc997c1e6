"""Lists and objects that a cell spells as text."""

import ast
import re
import warnings
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

_PYTHON_START = re.compile(r"""[\[{][\s\[{]*['"]""")
_QUOTED_OR_CLOSING = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[\]}])(\s+(?=['"\[{]))?""")


def parsed(value: Any) -> Any:
    """The list or object that a cell spells in JSON or as pandas prints it, or else the cell."""
    if not (isinstance(value, str) and value.startswith(("[", "{"))):
        return value
    with suppress(ValueError):
        return from_json(value)
    if _PYTHON_START.match(value):
        # NumPy prints no commas, and Python would join ['a' 'b'] into one text.
        source = _QUOTED_OR_CLOSING.sub(lambda found: found[1] + ("," if found[2] else ""), value)
        with (
            suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError),
            warnings.catch_warnings(action="ignore"),
        ):
            if isinstance(found := ast.literal_eval(source), list | dict):
                return found
    return value


def looks_structured(text: str) -> bool:
    """Also where it holds what cannot be parsed, such as `array([...])` or `Document(...)`."""
    printed = text.endswith(("]", "}")) and (_PYTHON_START.match(text) or re.match(r"\[\w+\(\w+=", text))
    return bool(printed) or parsed(text) is not text


def stored_as_text(field: str) -> str:
    """The note for a field that `looks_structured`."""
    return (
        f"Some rows' {field} is a list or an object, which is stored as its text. "
        f"To take one part of it, give a path (--map {field}=COLUMN.KEY)."
    )
