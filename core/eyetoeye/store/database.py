"""The open DuckDB file, in the one process that owns it."""

import math
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import duckdb
from duckdb import DuckDBPyConnection as Cursor

from eyetoeye.errors import EyetoeyeError
from eyetoeye.store.schema import STORAGE_VERSION, migrate

T = TypeVar("T")

_CONFIG: dict[str, Any] = {
    "storage_compatibility_version": STORAGE_VERSION,
    "autoinstall_known_extensions": False,
    # DuckDB would otherwise keep most of a large file in memory.
    "memory_limit": "1GB",
}
_GIVE_WAY_SECONDS = 0.3
_DISK_ERRORS = (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException)


class FileBusyError(EyetoeyeError):
    """Another process owns the file."""


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        # One writer at a time: without it, two people can be handed the same last place on an item.
        self.write_lock = threading.RLock()
        self._opening = secrets.token_hex(4)
        self._writes: Counter[int] = Counter()
        self._memory: dict[object, object] = {}
        self.stale_queues: set[int] = set()
        self.people_saved_at = -math.inf
        self._connection: Cursor | None = self._connect()
        try:
            with self.read() as cursor:
                migrate(cursor, path)
        except BaseException:
            self.close()
            raise

    def _connect(self) -> Cursor:
        try:
            # The prefix keeps DuckDB from guessing another kind of file from the name or content.
            return duckdb.connect(
                f"duckdb:{self.path}", config=_CONFIG | {"temp_directory": f"{self.path}.tmp"}
            )
        except duckdb.Error as error:
            # The second wording is Windows'.
            if "Could not set lock" in str(error) or "already open in" in str(error):
                raise FileBusyError(f"{self.path} is in use by another program: {error}") from None
            raise EyetoeyeError(f"Cannot open {self.path}: {error}") from None

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()

    @contextmanager
    def read(self) -> Iterator[Cursor]:
        """A cursor of the caller's own: threads that share one get each other's results."""
        connection = self._connection or self._reconnect()
        try:
            with connection.cursor() as cursor:
                yield cursor
        except duckdb.FatalException:
            # A failed checkpoint, as on a full disk, spoils the connection but not the file.
            with self.write_lock:
                if self._connection is connection:
                    self.close()
            raise

    def _reconnect(self) -> Cursor:
        with self.write_lock:
            self._connection = self._connection or self._connect()
            return self._connection

    @contextmanager
    def write(self, changes: int | None = None) -> Iterator[Cursor]:
        """One transaction, on disk when the block ends. `changes` names a study whose figures it moves."""
        try:
            with self.write_lock, self.read() as cursor:
                cursor.begin()
                try:
                    yield cursor
                    cursor.commit()
                except BaseException:
                    with suppress(duckdb.Error):
                        cursor.rollback()
                    raise
                if changes is not None:
                    self.mark_changed(changes)
        except _DISK_ERRORS as error:
            raise EyetoeyeError(f"Could not write to {self.path.name}: {error}") from error

    def give_way(self) -> None:
        """Call before a write that can wait. While people save, such writes get fewer and larger."""
        if time.monotonic() - self.people_saved_at < _GIVE_WAY_SECONDS:
            time.sleep(_GIVE_WAY_SECONDS)

    def mark_changed(self, study_id: int) -> None:
        self._writes[study_id] += 1

    def revision(self, study_id: int) -> str:
        """Differs whenever the study's figures may have."""
        return f"{self._opening}-{self._writes[study_id]}"

    def memory(self, key: object, build: Callable[[], T]) -> T:
        """State that lives as long as the file is open, such as a queue or a lease."""
        if key not in self._memory:
            with self.write_lock:
                if key not in self._memory:
                    self._memory[key] = build()
        return cast(T, self._memory[key])

    def mark_queue_stale(self, study_id: int) -> None:
        """Call inside any write that adds items, or adds people's or gold labels, outside the queue."""
        self.stale_queues.add(study_id)


def records(cursor: Cursor) -> list[dict[str, Any]]:
    """The rows of the query just run, by column name."""
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
