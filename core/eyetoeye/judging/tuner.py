"""Running a stored Improve or Compare under a lease: in a server's worker, or here until it ends."""

import asyncio
import importlib
import logging
import secrets
from dataclasses import replace

from eyetoeye.errors import EyetoeyeError
from eyetoeye.judging.kept_trials import KeptTrials, UnreadTrialError
from eyetoeye.judging.runner import POLL_SECONDS
from eyetoeye.judging.trials import TrialProgress
from eyetoeye.llm.running import run_sync
from eyetoeye.model.judge import Call, Judge
from eyetoeye.model.tuning import Improvement, Step, StrategyComparison, TuningPlan
from eyetoeye.store import calls, judges, tuning_jobs
from eyetoeye.store.access import Store

_LOG = logging.getLogger("eyetoeye.judging")

Result = Improvement | StrategyComparison


def run_here(store: Store, study_id: int, plan: TuningPlan, progress: TrialProgress) -> Result:
    """Start the plan, and run it in this process. Raises if it stops."""
    holder = secrets.token_hex(8)
    tuning_id = tuning_jobs.start(store, study_id, plan, holder)
    try:
        result = run_sync(_run(store, tuning_id, holder, progress))
    except KeyboardInterrupt:  # Else a server would go on paying for it.
        tuning_jobs.stop(store, tuning_id)
        raise
    if result is None:
        raise EyetoeyeError(
            f"{plan} was stopped or taken over by another process. `eyetoeye judge tuning STUDY` says which."
        )
    return result


async def take_up_waiting(store: Store, running: dict[int, asyncio.Task[None]]) -> None:
    """Start a task for each tuning that nobody is running. `running` holds them until they end."""

    async def attend(tuning_id: int) -> None:
        try:
            await _run(store, tuning_id, secrets.token_hex(8), lambda *step: None)
        except EyetoeyeError as error:
            _LOG.info("A tuning stopped: %s", error)
        except Exception:
            _LOG.exception("A tuning stopped on an unexpected error")
        finally:
            del running[tuning_id]

    for tuning_id in set(await asyncio.to_thread(tuning_jobs.waiting, store)) - running.keys():
        running[tuning_id] = asyncio.create_task(attend(tuning_id))


async def _run(store: Store, tuning_id: int, holder: str, progress: TrialProgress) -> Result | None:
    """None if it is stopped by hand, or another process has it. An error is stored, and raised too."""
    step = Step()

    def report(text: str, done: int, total: int) -> None:
        nonlocal step
        step = Step(text, done, total)
        progress(*step)

    def hold() -> bool:
        # If the file's owner has left, this process takes its place.
        with store.held(share=True):
            return tuning_jobs.hold(store, tuning_id, holder, step)

    if not await asyncio.to_thread(hold):
        return None
    work = asyncio.create_task(_measure(store, tuning_id, report))
    try:
        while not (await asyncio.wait([work], timeout=POLL_SECONDS))[0]:
            if not await asyncio.to_thread(hold):
                return None
        return await asyncio.to_thread(_finish, store, tuning_id, *work.result())
    except Exception as error:
        problem = f"An unexpected {type(error).__name__} ended it. The log has the details."
        problem = str(error) if isinstance(error, EyetoeyeError) else problem
        unread = isinstance(error, UnreadTrialError)
        await asyncio.to_thread(tuning_jobs.stop, store, tuning_id, problem, unread)
        raise
    finally:
        work.cancel()
        await asyncio.gather(work, return_exceptions=True)


async def _measure(
    store: Store, tuning_id: int, progress: TrialProgress
) -> tuple[Result, Judge | None, list[Call]]:
    """The result, the judge to keep, and that judge's calls on the test set."""
    # Loading the statistics on the event loop would hold up the judges' leases.
    await asyncio.to_thread(importlib.import_module, "eyetoeye.judging.improving")
    from eyetoeye.judging.improving import compare, improve

    plan = await asyncio.to_thread(tuning_jobs.plan_of, store, tuning_id)
    judge = await asyncio.to_thread(judges.get_judge, store, plan.judge_id)
    trials = await asyncio.to_thread(KeptTrials, store, judge, progress)
    if not plan.rewriting:
        return await compare(trials, plan), None, []
    result, heir = await improve(trials, plan, plan.rewriting)
    made = await trials.kept(trials.name(heir.settings)) if heir else []
    tested = {each.key for each in plan.test}
    return result, heir, [call for call in made if call.job.key in tested]


def _finish(
    store: Store, tuning_id: int, found: Result, new: Judge | None, made: list[Call]
) -> Result | None:
    result, heir = tuning_jobs.finish(store, tuning_id, found, new) or (None, None)
    if heir:
        # Its test calls become its first labels. Their `payer` is still the old judge.
        moved = [replace(call, id=secrets.token_hex(8)) for call in made]
        calls.save_calls(store, heir.id, heir.study_id, heir.settings.task, moved)
        tuning_jobs.drop_calls(store, heir.study_id, [call.id for call in made])
    return result
