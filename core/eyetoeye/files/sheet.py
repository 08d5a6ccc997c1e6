"""A table on its way out: its columns are known at once, and its rows come as they are read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

ColumnType = Literal["text", "value", "integer", "number", "boolean", "time", "json"]
"""`value` is a label's value: text, which a spreadsheet should take as a number where it is one."""


@dataclass(frozen=True)
class Sheet:
    columns: dict[str, ColumnType]
    rows: Iterable[dict[str, Any]]
