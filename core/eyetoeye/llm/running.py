"""Running many calls: a bounded number at once, with results saved in groups as they arrive."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from eyetoeye.llm.replies import StoppedError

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
    """
    saver = _Saver(save, progress)

    async def work_and_save(job: J) -> None:
        await saver.keep(await work(job))

    try:
        await work_through(jobs, work_and_save, concurrency)
    finally:
        await saver.close()


async def work_through(
    jobs: Iterable[J] | AsyncIterator[J], work: Callable[[J], Awaitable[None]], concurrency: int
) -> None:
    """After a `StoppedError`, the jobs in flight finish, and then it is raised."""
    source = jobs if isinstance(jobs, AsyncIterator) else _one_by_one(jobs)
    turn = asyncio.Lock()
    stops: list[StoppedError] = []

    async def worker() -> None:
        try:
            while not stops:
                async with turn:
                    job = await anext(source)
                await work(job)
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
    if stops:
        raise stops[0]


async def _one_by_one(jobs: Iterable[J]) -> AsyncIterator[J]:
    for job in jobs:
        yield job


class _Saver(Generic[R]):
    """Results that arrive during one write share the next, which starts without waiting for the loop."""

    def __init__(self, save: Callable[[list[R]], object], progress: Callable[[int], object]) -> None:
        self._save, self._progress = save, progress
        self._waiting: deque[R] = deque()
        self._arrived = self._saved = self._reported = 0
        self._thread = ThreadPoolExecutor(1)

    async def keep(self, result: R) -> None:
        self._waiting.append(result)
        self._arrived += 1
        await self._all_saved()
        if self._saved > self._reported:
            self._reported = self._saved
            self._progress(self._reported)

    async def close(self) -> None:
        try:
            await self._all_saved()
        finally:
            self._thread.shutdown(wait=False)

    async def _all_saved(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._save_up_to, self._arrived))

    def _save_up_to(self, count: int) -> None:
        if self._saved < count and (group := [self._waiting.popleft() for _ in range(len(self._waiting))]):
            self._save(group)
            self._saved += len(group)
