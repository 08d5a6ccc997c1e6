"""Leases, which let one process at a time run a judge or an experiment."""

import threading
import time
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

_SECONDS = 10


class _Held(NamedTuple, Generic[T]):
    holder: str
    progress: T
    expiry: float


class Leases(Generic[T]):
    """In the memory of the file's owner, so that none outlives a crash of the owner."""

    def __init__(self) -> None:
        self._held: dict[int, _Held[T]] = {}
        self._lock = threading.Lock()

    def _live(self, key: int) -> _Held[T] | None:
        held = self._held.get(key)
        return held if held and time.monotonic() < held.expiry else None

    def progress(self, key: int) -> T | None:
        """What the holder last reported. None if nobody has the lease."""
        return held.progress if (held := self._live(key)) else None

    def open_to(self, key: int, holder: str) -> bool:
        return not (held := self._live(key)) or held.holder == holder

    def take(self, key: int, holder: str, progress: T) -> bool:
        """Also renews."""
        with self._lock:
            if granted := self.open_to(key, holder):
                self._held[key] = _Held(holder, progress, time.monotonic() + _SECONDS)
            return granted

    def release(self, key: int, holder: str) -> None:
        with self._lock:
            if self.open_to(key, holder):
                self._held.pop(key, None)
