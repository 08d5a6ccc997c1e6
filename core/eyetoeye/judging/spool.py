"""Replies on their way to the database, in files beside it.

A commit for each reply would cost a fifth of a fast endpoint's calls, and hold up people's saves. Written
here first, replies outlive a killed process, and can be stored many at a time.
"""

import glob
import hashlib
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.item import Item
from eyetoeye.model.judge import Call, Judge
from eyetoeye.model.record import Record
from eyetoeye.store import calls, items
from eyetoeye.store.access import Store


class _Spooled(NamedTuple):
    """The item's digest keeps a call off another item, should a new database take this one's name."""

    item_digest: str
    call: Call


_LINE = TypeAdapter(_Spooled)


def _digest(record: Record) -> str:
    return hashlib.sha256(repr(vars(record)).encode()).hexdigest()[:16]


class Spool:
    """For the process that holds the judge's lease. `save` stores calls in the database."""

    def __init__(self, store: Store, judge: Judge, save: Callable[[list[Call]], object]) -> None:
        self._store, self._judge, self._save = store, judge, save
        self._prefix = f"{store.path.name}.calls-{judge.id}-{_digest(judge.settings)}-"
        self._file = self._new_file()
        self._adding, self._emptying = threading.Lock(), threading.Lock()

    def _new_file(self) -> Path:
        return self._store.path.with_name(self._prefix + secrets.token_hex(4))

    def add(self, item: Item, call: Call) -> None:
        try:
            with self._adding, self._file.open("ab") as file:
                file.write(_LINE.dump_json(_Spooled(_digest(item), call)) + b"\n")
        except OSError as error:
            raise EyetoeyeError(f"Could not write beside {self._store.path.name}: {error}") from error

    def empty(self) -> None:
        with self._emptying:
            with self._adding:
                full, self._file = self._file, self._new_file()
            if made := _read(full):
                self._save([one.call for one in made])
            full.unlink(missing_ok=True)

    def recover(self) -> None:
        """Store what an earlier run left behind."""
        for left in sorted(self._store.path.parent.glob(f"{glob.escape(self._prefix)}*")):
            made = _read(left)
            stored = calls.stored_ids(self._store, self._judge.id, [one.call.id for one in made])
            found = items.get_items(self._store, [one.call.job.key for one in made])
            digests = {key: _digest(item) for key, item in found.items()}
            missing = [one for one in made if one.call.id not in stored]
            self._save([call for digest, call in missing if digests.get(call.job.key) == digest])
            left.unlink(missing_ok=True)


def _read(file: Path) -> list[_Spooled]:
    made = []
    # No reply may have come yet, and a kill or a full disk may have cut the last line short.
    with suppress(FileNotFoundError, ValidationError), file.open("rb") as lines:
        for line in lines:
            made.append(_LINE.validate_json(line))
    return made
