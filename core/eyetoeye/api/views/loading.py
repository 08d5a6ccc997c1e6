"""Loading a study once for all the views that are computed from one revision of it."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar, cast

from eyetoeye.api.base import StudyBase, located
from eyetoeye.api.reports import sheets
from eyetoeye.stats.sheet import Sheet

T = TypeVar("T")
Where = tuple[tuple[str, str], ...]

_revision: ContextVar[str | None] = ContextVar("revision", default=None)
_last: dict[str, tuple[Hashable, object]] = {}
"""Only one source and one sheet, since those of a large study take hundreds of megabytes."""


@contextmanager
def as_of(revision: str) -> Iterator[None]:
    """In this block, what was loaded for that revision is new enough. One thread at a time may be in one."""
    token = _revision.set(revision)
    try:
        yield
    finally:
        _revision.reset(token)


def _shared(kind: str, key: Hashable, load: Callable[[], T]) -> T:
    if (revision := _revision.get()) is None:
        return load()
    if kind not in _last or _last[kind][0] != (revision, key):
        _last.pop("sheet", None)
        _last[kind] = (revision, key), load()
    return cast(T, _last[kind][1])


def source(study: StudyBase, where: Where, by: str | None = None) -> sheets.Source:
    return _shared("source", (located(study), where, by), lambda: sheets.load(study, dict(where), by))


def sheet(source: sheets.Source, criterion: str) -> Sheet:
    return _shared("sheet", (id(source), criterion), lambda: source.sheet(source.task.criterion(criterion)))
