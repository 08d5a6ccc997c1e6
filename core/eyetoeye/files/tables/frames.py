"""Rows that are already in memory: a DataFrame, or any iterable of dicts."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files.tables.grid import Rows


def read(source: Any) -> Rows:
    # Nobody holds a DataFrame, or pandas' missing values, without having imported it.
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(source, pandas.DataFrame):
        source = _records(source)
    if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        raise EyetoeyeError(f"Give a path, a DataFrame or a list of dicts, not a {type(source).__name__}.")
    missing = (pandas.NA, pandas.NaT) if pandas else ()
    for number, row in enumerate(source, 1):
        if isinstance(row, Mapping):
            yield number, {str(key): _plain(value, missing) for key, value in row.items()}
        else:
            yield number, f"it is a {type(row).__name__}, not a dict"


def _records(frame: Any) -> Iterable[dict[str, Any]]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    if frame.columns.has_duplicates:
        raise EyetoeyeError(f"It has two columns named {frame.columns[frame.columns.duplicated()][0]!r}.")
    return (dict(zip(frame.columns, row, strict=True)) for row in frame.itertuples(index=False, name=None))


def _plain(value: Any, missing: tuple[object, ...]) -> Any:
    if isinstance(value, str):
        return str(value)
    if any(value is marker for marker in missing):
        return None
    return value.tolist() if hasattr(value, "tolist") else list(value) if type(value) is tuple else value
