"""Running many calls: a bounded number at once, with results saved in groups as they arrive."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from eyetoeye.llm.outcomes import StoppedError

J = TypeVar("J")
R = TypeVar("R")


def run_sync(work: Coroutine[Any, Any, R]) -> R:
    """`asyncio.run` that also works in a notebook, whose thread already runs a loop."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _in_a_thread(work)
    return asyncio.run(work)


def _in_a_thread(work: Coroutine[Any, Any, R]) -> R:
    started: Future[asyncio.Task[R]] = Future()

    async def run() -> R:
        task = asyncio.create_task(work)
        started.set_result(task)
        return await task

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(asyncio.run, run()).result()
        except KeyboardInterrupt:  # The paid calls must stop with the cell.
            task = started.result()
            task.get_loop().call_soon_threadsafe(task.cancel)
            raise


async def run_each(
    jobs: Iterable[J] | AsyncIterator[J],
    work: Callable[[J], Awaitable[R]],
    save: Callable[[list[R]], object],
    *,
    concurrency: int,
    progress: Callable[[int], object] = lambda done: None,
) -> None:
    """Do `work` on each job. `save` runs in a thread, and `progress` here, with the number saved so far.

    A job keeps its place until its result is saved, so a crash loses at most `concurrency` of them.
    After a `StoppedError`, jobs in flight finish and are saved, and then it is raised.
    """
    source = jobs if isinstance(jobs, AsyncIterator) else _one_by_one(jobs)
    saver = _Saver(save, progress)
    turn = asyncio.Lock()
    stops: list[StoppedError] = []

    async def worker() -> None:
        try:
            while not stops:
                async with turn:
                    job = await anext(source)
                await saver.keep(await work(job))
        except StopAsyncIteration:
            pass
        except StoppedError as stop:
            stops.append(stop)

    workers = [asyncio.create_task(worker()) for _ in range(concurrency)]
    try:
        await asyncio.gather(*workers)
    finally:
        for task in workers:
            task.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
        await saver.flush()
    if stops:
        raise stops[0]


async def _one_by_one(jobs: Iterable[J]) -> AsyncIterator[J]:
    for job in jobs:
        yield job


class _Saver(Generic[R]):
    """Results that arrive during one write share the next."""

    def __init__(self, save: Callable[[list[R]], object], progress: Callable[[int], object]) -> None:
        self._save, self._progress = save, progress
        self._waiting: list[R] = []
        self._arrived = self._saved = 0
        self._writing = asyncio.Lock()

    async def keep(self, result: R) -> None:
        self._waiting.append(result)
        self._arrived += 1
        mine = self._arrived
        async with self._writing:
            if self._saved < mine:
                await self.flush()
                self._progress(self._saved)

    async def flush(self) -> None:
        group, self._waiting = self._waiting, []
        if group:
            await asyncio.to_thread(self._save, group)
            self._saved += len(group)
