"""Running judges: all active ones in a server's background thread, or chosen ones for `judge run`."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from eyetoeye.errors import EyetoeyeError
from eyetoeye.judging import tuner
from eyetoeye.judging.batches import in_batches
from eyetoeye.judging.kinds import kind_of
from eyetoeye.judging.runner import POLL_SECONDS, live, run_judge
from eyetoeye.model.judge import Judge
from eyetoeye.store import batches, judges
from eyetoeye.store.access import Store

_LOG = logging.getLogger("eyetoeye.judging")
# Stops that may pass by themselves, and how often they are tried again. A restart may also bring a key.
PASSING, _REVIVAL_SECONDS = ["unreachable", "rate limit"], 60
_MENDED_BY_RESTART = [*PASSING, "key"]
_REST_FACTOR, _LONGEST_REST_SECONDS = 5, 2


@contextmanager
def working(store: Store) -> Iterator[None]:
    leaving = threading.Event()
    thread = threading.Thread(target=lambda: asyncio.run(_serve(store, leaving)), name="judges", daemon=True)
    thread.start()
    try:
        yield
    finally:
        leaving.set()
        thread.join(timeout=5)


async def _serve(store: Store, leaving: threading.Event) -> None:
    running: dict[int, asyncio.Task[None]] = {}
    tunings: dict[int, asyncio.Task[None]] = {}
    seen: dict[int, str] = {}
    causes, revived = _MENDED_BY_RESTART, -float("inf")

    async def attend(judge_id: int, revision: str) -> None:
        started = time.monotonic()
        try:
            if await run_judge(store, judge_id, live):
                seen[judge_id] = revision
        except EyetoeyeError as error:  # Such as a study that was deleted meanwhile.
            _LOG.info("A judge was left: %s", error)
        except Exception as error:
            _LOG.exception("A judge stopped on an unexpected error")
            problem = f"An unexpected {type(error).__name__} stopped it. The server's log has the details."
            await asyncio.to_thread(judges.set_state, store, judge_id, "stopped", "error", problem)
        # Looking for work takes a while in a huge study, and every new label may call for another look.
        await asyncio.sleep(min(_LONGEST_REST_SECONDS, _REST_FACTOR * (time.monotonic() - started)))

    while not leaving.is_set():
        try:
            if time.monotonic() - revived > _REVIVAL_SECONDS:
                await asyncio.to_thread(judges.revive, store, causes)
                causes, revived = PASSING, time.monotonic()
            for judge_id, revision in (await asyncio.to_thread(judges.work_revisions, store)).items():
                if seen.get(judge_id) != revision and (judge_id not in running or running[judge_id].done()):
                    running[judge_id] = asyncio.create_task(attend(judge_id, revision))
            await tuner.take_up_waiting(store, tunings)
        except Exception:  # A full disk may pass, and the worker must still be there when it does.
            _LOG.exception("The judges' worker could not read the database")
            await asyncio.to_thread(leaving.wait, _LONGEST_REST_SECONDS)
        await asyncio.sleep(POLL_SECONDS / 2)


async def run_to_end(store: Store, chosen: Sequence[Judge], batch: bool, tick: Callable[[], object]) -> None:
    """Run the judges here, or wait while another process does. `tick` is called now and then."""

    async def finish(judge: Judge) -> None:
        collecting = bool(await asyncio.to_thread(batches.open_batches, store, judge.id))
        batched = collecting or (batch and kind_of(judge.settings.model).uses_endpoint)
        # A server leaves a waiting judge alone, and lets go of one that it is running.
        start = partial(judges.set_state, store, judge.id, "waiting" if batched else "active")
        work = partial(in_batches, submit=batch) if batched else live
        if batched or judge.state == "paused":
            await asyncio.to_thread(start)

        def resume_unless_paused() -> None:
            if judges.get_judge(store, judge.id).state != "paused":
                start()

        while not await run_judge(store, judge.id, work, resume_unless_paused):
            await asyncio.to_thread(judges.get_judge, store, judge.id)  # Raises if it was removed.
            await asyncio.sleep(POLL_SECONDS)
        now = await asyncio.to_thread(judges.get_judge, store, judge.id)
        if collecting and not batch and now.state == "waiting":
            await finish(now)

    async def finish_all() -> None:
        await asyncio.gather(*(finish(judge) for judge in chosen if not judge.settings.members))
        for panel in (judge for judge in chosen if judge.settings.members):
            await finish(panel)

    everything = asyncio.create_task(finish_all())
    rest = POLL_SECONDS
    while not (await asyncio.wait([everything], timeout=rest))[0]:
        started = time.monotonic()
        await asyncio.to_thread(tick)
        rest = max(POLL_SECONDS, 20 * (time.monotonic() - started))
    await everything
