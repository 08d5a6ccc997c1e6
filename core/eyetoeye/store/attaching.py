"""How a database file is opened, and how a copy of it is written."""

import secrets
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from duckdb import DuckDBPyConnection as Cursor

from eyetoeye.errors import EyetoeyeError

MEMORY_LIMIT = "1GB"
"""DuckDB would otherwise keep most of a large file in memory."""
# With row groups this small, an import writes them on every core as it goes, and commits in an instant.
_OPTIONS = "TYPE duckdb, ROW_GROUP_SIZE 16384"


class FileBusyError(EyetoeyeError):
    """Another process owns the file."""


def literal(text: str) -> str:
    """For the places where DuckDB takes no parameter."""
    return "'" + text.replace("'", "''") + "'"


def connect(path: Path) -> Cursor:
    connection = duckdb.connect(
        config={
            # Without this, researchers' DuckDB 1.x cannot read the file.
            "storage_compatibility_version": "v1.4.0",
            "autoinstall_known_extensions": False,
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": f"{path}.tmp",
        }
    )
    try:
        # Only ATTACH takes these options. Without `memory`, the file is every new cursor's default.
        connection.execute(
            f"ATTACH {literal(str(path))} AS eyetoeye ({_OPTIONS}); USE eyetoeye; DETACH memory"
        )
    except duckdb.Error as error:
        connection.close()
        # The second wording is Windows'.
        if "Could not set lock" in str(error) or "already open in" in str(error):
            raise FileBusyError(f"{path} is in use by another program: {error}") from None
        raise EyetoeyeError(f"Cannot open {path}: {error}") from None
    return connection


def copy_database(cursor: Cursor, target: Path) -> None:
    """Write a consistent copy. `target` appears only once it is whole."""
    try:
        with TemporaryDirectory(prefix="eyetoeye-backup-", dir=target.parent) as folder:
            partial, name = Path(folder, "copy"), f"copy_{secrets.token_hex(4)}"
            cursor.execute(f"ATTACH {literal(str(partial))} AS {name} ({_OPTIONS})")
            try:
                cursor.execute(f"COPY FROM DATABASE eyetoeye TO {name}; CHECKPOINT {name}")
            finally:
                cursor.execute(f"DETACH {name}")
            partial.replace(target)
    except (OSError, duckdb.Error) as error:
        raise EyetoeyeError(f"Could not write {target}: {error}") from None
