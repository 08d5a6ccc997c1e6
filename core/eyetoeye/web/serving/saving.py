"""Saves the widget's sync requests in batches: all that arrive during one commit share the next."""

import asyncio
import logging
import time
from collections import deque

from eyetoeye.api import labelling
from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.assignment import SyncRequest
from eyetoeye.web.ui import workspace

_LOG = logging.getLogger(__name__)
_CROWD_REQUESTS, _CROWD_SECONDS = 100, 5
# A commit costs nearly the same for one sync as for five. Without a pause, a crowd keeps a core busy.
_GATHER_SECONDS = 0.015


class _Saves:
    def __init__(self) -> None:
        self._waiting: list[tuple[SyncRequest, asyncio.Future[labelling.Json | str]]] = []
        self._writer: asyncio.Task[None] | None = None
        self._arrivals: deque[float] = deque(maxlen=_CROWD_REQUESTS)

    @property
    def crowded(self) -> bool:
        """Whether requests are arriving at 20 a second or more."""
        return (
            len(self._arrivals) == _CROWD_REQUESTS and time.monotonic() - self._arrivals[0] < _CROWD_SECONDS
        )

    async def exchange(self, sync: SyncRequest) -> labelling.Json | str:
        """Save the answers. Gives the reply or the reason for a refusal; raises if the write failed."""
        reply: asyncio.Future[labelling.Json | str] = asyncio.get_running_loop().create_future()
        self._waiting.append((sync, reply))
        self._arrivals.append(time.monotonic())
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write())
        return await asyncio.shield(reply)

    async def _write(self) -> None:
        while self._waiting:
            if self.crowded:
                await asyncio.sleep(_GATHER_SECONDS)
            batch, self._waiting = self._waiting, []
            try:
                replies = await asyncio.to_thread(labelling.exchange, workspace(), [one for one, _ in batch])
            except Exception as error:
                _LOG.exception("Labels could not be saved; browsers will send them again.")
                for _, waiting in batch:
                    waiting.set_exception(EyetoeyeError(str(error)))
            else:
                for (_, waiting), reply in zip(batch, replies, strict=True):
                    waiting.set_result(reply)


saves = _Saves()
