"""Making deleted data leave the disk: a DELETE only marks rows, and their text stays in the file."""

import glob
from pathlib import Path

from eyetoeye.errors import EyetoeyeError
from eyetoeye.store.access import Database, Store, operation


def purge_deleted(db: Database) -> None:
    """Rewrite the file with only what it still holds. Call it after the deleting `write` has ended."""
    try:
        db.rewrite()
    except EyetoeyeError as error:
        raise EyetoeyeError(
            f"It is deleted, but traces of it stay in {db.path.name} until the next delete or erase. {error}"
        ) from error


@operation
def purge(db: Database) -> None:
    """`purge_deleted`, for a caller that has a `Store`."""
    purge_deleted(db)


def files_beside(database: Path, pattern: str) -> list[Path]:
    """The files named `DATABASE.pattern`."""
    return sorted(database.parent.glob(f"{glob.escape(database.name)}.{pattern}"))


def copies_warning(store: Store) -> str:
    """A sentence on where deleted data may live on, to show to whoever deletes."""
    if store.address:
        return "Backups and exports keep what they hold, and so do PostgreSQL's write-ahead log and archives."
    if names := ", ".join(file.name for file in files_beside(store.path, "*.bak")):
        return f"Backups and exports keep what they hold, and so do the copies beside the database: {names}."
    return "Backups and exports keep what they hold."
