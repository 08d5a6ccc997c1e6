"""Figures that follow the labels: computed once for all viewers, and only after a change.

A worker thread computes them, one view at a time. Annotators' saves share this process, so recomputing gets
only a share of one core. While that is used up, pages keep showing the last figures.
"""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import count
from typing import Any, Generic, TypeVar, TypeVarTuple, cast

import streamlit as st
from threadpoolctl import threadpool_limits

from eyetoeye.api.base import id_of, revision, store_of
from eyetoeye.api.study import Study
from eyetoeye.web.serving.saving import saves

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_POLL_SECONDS, _POLL_IN_A_CROWD = 0.5, 3
_SHARE_OF_A_CORE, _SHARE_IN_A_CROWD = 0.25, 0.06
_BURST_SECONDS = 3.0
_DRAWING_SECONDS = 0.05
"""Charged with each computation, for the pages that will redraw."""
_PATIENCE_SECONDS = 0.8
_NOTICE_SECONDS = 3
_MOST_KEPT = 32

_computing = threading.Lock()
"""One view at a time, which bounds memory too."""
_bookkeeping = threading.Lock()


class _Budget:
    """Processor seconds for recomputing. They accrue at a share of real time, up to `_BURST_SECONDS`."""

    def __init__(self) -> None:
        self._spent_until = -math.inf

    @property
    def left(self) -> float:
        return (time.monotonic() - self._spent_until) * _SHARE_OF_A_CORE

    def charge(self, seconds: float) -> None:
        saved_since = time.monotonic() - _BURST_SECONDS / _SHARE_OF_A_CORE
        if saves.crowded:
            self._spent_until = max(self._spent_until, time.monotonic()) + seconds / _SHARE_IN_A_CROWD
        else:
            self._spent_until = max(self._spent_until, saved_since) + seconds / _SHARE_OF_A_CORE


@dataclass(frozen=True)
class _Result(Generic[T]):
    revision: str
    value: T | None = None
    error: Exception | None = None
    made: float = field(default_factory=time.monotonic)

    def result(self) -> T:
        if self.error:
            raise self.error
        return cast(T, self.value)


@dataclass
class _View(Generic[T]):
    """One computation on one study with its last result, shared by all who view it."""

    study: Study
    compute: Callable[[], T]
    outcome: _Result[T] | None = None
    worker: threading.Thread = field(default_factory=threading.Thread)
    started: float = 0
    asked: float = 0

    @property
    def stale(self) -> bool:
        return self.outcome is None or self.outcome.revision != revision(self.study)

    def refresh(self) -> _Result[T]:
        """The newest result. Starts a computation if the study has changed and the budget allows.

        Waits for a first result, but only briefly for a newer one, and in a crowd not at all.
        """
        stale = self.stale
        with _bookkeeping:
            self.asked = time.monotonic()
            if stale and not self.worker.is_alive() and (self.outcome is None or self._has_turn()):
                self.worker, self.started = threading.Thread(target=self._run, daemon=True), self.asked
                self.worker.start()
            worker = self.worker
        if worker.is_alive() and not (self.outcome and saves.crowded):
            worker.join(_PATIENCE_SECONDS if self.outcome else None)
        return cast(_Result[T], self.outcome)

    def _has_turn(self) -> bool:
        """Whether to recompute now. On a short budget, open views take turns, the oldest figures first."""
        if _budget.left > _BURST_SECONDS / 2 and not saves.crowded:
            return True
        watched = [view for view in _views.values() if view.asked > self.asked - 3 * _poll_seconds()]
        waiting = any(view.started < self.started and view.stale for view in watched)
        return _budget.left > 0 and not waiting and not _computing.locked()

    def _run(self) -> None:
        with _computing:
            _use_one_core()
            # DuckDB's threads do part of the work, but in a crowd the process's time is mostly others'.
            processor_time = time.thread_time if saves.crowded else time.process_time
            seen, clock, processor = "", time.monotonic(), processor_time()
            try:
                seen = revision(self.study)
                outcome = _Result(seen, self.compute())
            except Exception as error:
                outcome = _Result(seen, error=error)
            # A first computation is somebody's click, and often pays for imports too.
            if self.outcome:
                _budget.charge(min(time.monotonic() - clock, processor_time() - processor) + _DRAWING_SECONDS)
            self.outcome = outcome


_budget = _Budget()
_views: OrderedDict[Hashable, _View[Any]] = OrderedDict()


@cache
def _use_one_core() -> None:
    """Limit BLAS to one thread: its idle threads spin, which would take the other cores from saves."""
    threadpool_limits(1, user_api="blas")


def _poll_seconds() -> float:
    return _POLL_IN_A_CROWD if saves.crowded else _POLL_SECONDS


def latest(study: Study, compute: Callable[[Study, *Arguments], T], *arguments: *Arguments) -> T:
    """The newest result of `compute(study, *arguments)`. The page reruns when there is a newer one."""
    view = _view(study, compute, *arguments)
    with st.spinner("Computing…"):
        outcome = view.refresh()
    st.fragment(_watch, run_every=_poll_seconds())(view, outcome, count())
    return outcome.result()


def newest(study: Study, compute: Callable[[Study, *Arguments], T], *arguments: *Arguments) -> T:
    """The newest result of `compute(study, *arguments)`. Unlike `latest`, it never reruns the page."""
    return _view(study, compute, *arguments).refresh().result()


def _view(study: Study, compute: Callable[[Study, *Arguments], T], *arguments: *Arguments) -> _View[T]:
    key = (store_of(study), id_of(study), compute, arguments)
    with _bookkeeping:
        view = _views.get(key)
        # An error may have passed, so it is kept only for those who are watching it.
        if view is None or (view.outcome and view.outcome.error):
            view = _views[key] = _View(study, partial(compute, study, *arguments))
        _views.move_to_end(key)
        if len(_views) > _MOST_KEPT:
            _views.popitem(last=False)
    return view


def _watch(view: _View[Any], shown: _Result[Any], runs: Iterator[int]) -> None:
    """A timed fragment that reruns the page once `view` has a newer result than `shown`."""
    # The first run is part of the page's own, which must be drawn before anything newer is looked for.
    if next(runs):
        if view.refresh() is not shown:
            st.rerun()
        if view.stale and time.monotonic() - shown.made > _NOTICE_SECONDS:
            st.caption(":material/sync: Newer labels have arrived. These figures will follow shortly.")
