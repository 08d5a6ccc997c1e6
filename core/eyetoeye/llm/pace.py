"""When the next call may start."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from eyetoeye.llm.budget import Hold, Spender
from eyetoeye.llm.replies import StoppedError

_FIRST_CALL_ALONE_SECONDS = 2
_RECHECK_SECONDS = 0.1


class Pace:
    """Bounded concurrency that halves on a rate limit and grows back with each success.

    The first call goes alone for a moment, so that a bad key or parameter costs one call and not many.
    """

    def __init__(self, concurrency: int, spender: Spender) -> None:
        self._most = concurrency
        self._limit = float(concurrency)
        self._spender = spender
        self._running = 0
        self._alone_until: float | None = None
        self._held_until = 0.0
        self._stop: StoppedError | None = None
        self._line = asyncio.Lock()
        self._changed = asyncio.Event()

    @asynccontextmanager
    async def slot(self, prompt_tokens: int) -> AsyncIterator[Hold]:
        async with self._line:
            while not (self._may_start() and (hold := await self._reserve(prompt_tokens))):
                self._changed.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), _RECHECK_SECONDS)
        if self._alone_until is None:
            self._alone_until = time.monotonic() + _FIRST_CALL_ALONE_SECONDS
        self._running += 1
        try:
            yield hold
        finally:
            self._running -= 1
            self._spender.release(hold)
            self._changed.set()

    async def _reserve(self, prompt_tokens: int) -> Hold | None:
        try:
            return await self._spender.reserve(prompt_tokens)
        except StoppedError as stop:
            self.stop(stop)
            raise

    def _may_start(self) -> bool:
        now = time.monotonic()
        if self._stop:
            raise StoppedError(self._stop.cause, str(self._stop))
        limit = 1 if now < (self._alone_until or 0) else int(self._limit)
        return now >= self._held_until and self._running < limit

    def succeeded(self) -> None:
        self._alone_until = 0.0
        self._limit = min(self._most, self._limit + 1 / self._limit)

    def back_off(self, seconds: float) -> None:
        now = time.monotonic()
        if now >= self._held_until:  # Calls that were turned away together count once.
            self._limit = max(1.0, self._limit / 2)
        self._held_until = max(self._held_until, now + seconds)

    def stop(self, reason: StoppedError) -> None:
        """Calls in flight may finish; every other raises `reason`."""
        self._stop = self._stop or reason
        self._changed.set()
