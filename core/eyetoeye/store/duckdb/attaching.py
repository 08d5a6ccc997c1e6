"""How a database file is opened, and how a copy of it is written."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Cursor

from eyetoeye.errors import EyetoeyeError
from eyetoeye.store.duckdb.folders import flush, temporary_folder

COPY_PREFIX = ".eyetoeye-partial-"
"""Of the folder in which a copy is written."""
MEMORY_LIMIT = "1GB"
"""DuckDB would otherwise keep most of a large file in memory."""
# With row groups this small, an import writes them on every core as it goes, and commits in an instant.
_OPTIONS = "TYPE duckdb, ROW_GROUP_SIZE 16384"
_unused: list[Cursor] = []
"""Engines that found a file busy. Beside a server every call does, and a new one is slow to start."""
if hasattr(os, "register_at_fork"):
    # A child would get an engine without its threads, and crash on closing it.
    os.register_at_fork(before=_unused.clear)


class FileBusyError(EyetoeyeError):
    """Another process owns the file."""


def literal(text: str) -> str:
    """For the places where DuckDB takes no parameter."""
    return "'" + text.replace("'", "''") + "'"


def connect(path: Path) -> Cursor:
    try:
        connection = _unused.pop()
    except IndexError:
        connection = _engine()
    try:
        # Only ATTACH takes these options. Without `memory`, the file is every new cursor's default.
        connection.execute(
            f"SET temp_directory = {literal(f'{path}.tmp')};"
            f"ATTACH {literal(str(path))} AS eyetoeye ({_OPTIONS}); USE eyetoeye; DETACH memory"
        )
    except duckdb.Error as error:
        # The second wording is Windows'.
        if "Could not set lock" in str(error) or "already open in" in str(error):
            _unused.append(connection)
            raise FileBusyError(f"{path} is in use by another program: {error}") from None
        connection.close()
        raise EyetoeyeError(f"Cannot open {path}: {error}") from None
    return connection


def _engine() -> Cursor:
    return duckdb.connect(
        config={
            # Without this, researchers' DuckDB 1.x cannot read the file.
            "storage_compatibility_version": "v1.4.0",
            "autoinstall_known_extensions": False,
            "memory_limit": MEMORY_LIMIT,
        }
    )


@contextmanager
def whole_copy(cursor: Cursor, parent: Path) -> Iterator[Path]:
    """A consistent copy, in a temporary folder in `parent`, for the block to move into place."""
    with temporary_folder(parent, COPY_PREFIX) as folder:
        copy, name = folder / "copy", f"copy_{secrets.token_hex(4)}"
        cursor.execute(f"ATTACH {literal(str(copy))} AS {name} ({_OPTIONS})")
        try:
            cursor.execute(f"COPY FROM DATABASE eyetoeye TO {name}; CHECKPOINT {name}")
        finally:
            cursor.execute(f"DETACH {name}")
        yield copy


def copy_database(cursor: Cursor, target: Path) -> None:
    """Write a consistent copy. `target` appears only once it is whole."""
    try:
        with whole_copy(cursor, target.parent) as copy:
            copy.replace(target)
    except (OSError, duckdb.Error) as error:
        raise EyetoeyeError(f"Could not write {target}: {error}") from None


def log_of(database: Path) -> Path:
    """DuckDB's write-ahead log: the commits that are not yet in the file itself."""
    return database.with_name(f"{database.name}.wal")


def take_place(copy: Path, original: Path) -> None:
    """Put `copy` where the closed `original` is, with its permissions, in one step that survives a crash."""
    if log_of(original).exists():
        raise EyetoeyeError(f"Could not rewrite {original.name}: its log still holds writes.")
    shutil.copymode(original, copy)
    if sys.platform != "win32":
        owner = original.stat()
        with suppress(PermissionError):  # Only root may give a file away.
            os.chown(copy, owner.st_uid, owner.st_gid)
    copy.replace(original)
    flush(original.parent)
