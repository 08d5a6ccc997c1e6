"""What the Judges page and the commands show of a judge, beyond the public API."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from eyetoeye.api.base import StudyBase, located, store_of
from eyetoeye.api.judging import draft, keep
from eyetoeye.errors import EyetoeyeError
from eyetoeye.judging import drafting, estimates, prompts
from eyetoeye.judging.kinds import kind_of, open_asker
from eyetoeye.judging.kinds.base import JudgeKind, PromptedKind
from eyetoeye.llm.running import run_sync
from eyetoeye.model.figure import Estimate
from eyetoeye.model.item import Message
from eyetoeye.model.judge import Call, CostEstimate, Design, Job, Judge, Limits
from eyetoeye.model.task import Task
from eyetoeye.model.tuning import Improvement, Split, StrategyComparison
from eyetoeye.store import calls, items, jobs, judges, tuning


def runnable(study: StudyBase) -> list[Judge]:
    return judges.study_judges(*located(study))


def _first_job(study: StudyBase, judge: Judge) -> Job:
    _, first = jobs.remaining(
        store_of(study), judge.model_copy(update={"id": 0, "limits": Limits(sample=1)}), 1
    )
    if not first:
        raise EyetoeyeError("This study has no item with text yet.")
    return first[0]


def preview(study: StudyBase, judge: Judge) -> list[Message]:
    """The messages for the study's first item."""
    requests = estimates.requests(store_of(study), judge, [_first_job(study, judge)])
    return [message for _, messages in requests for message in messages]


def try_once(study: StudyBase, judge: Judge, waiting: Callable[[str, float], object]) -> Call:
    """Ask about the item that `preview` shows. Nothing is stored. `waiting` is called in this thread."""
    job = _first_job(study, judge)
    item = items.get_items(store_of(study), [job.key])[job.key]
    state: list[tuple[str | None, float | None]] = [(None, None)]

    async def ask() -> Call:
        async with open_asker(store_of(study), judge, report=lambda *now: state.append(now)) as asker:
            return await asker.ask(job, item)

    async def watch() -> Call:
        asking = asyncio.create_task(ask())
        while not (await asyncio.wait([asking], timeout=0.25))[0]:
            waiting(state[-1][0] or "Asking the judge", state[-1][1] or 0.0)
        return await asking

    return run_sync(watch())


def prompt_presets(task: Task, kind: PromptedKind) -> dict[str, str]:
    """The shipped templates that fit the task and the kind, by their titles."""
    return {prompts.PRESETS[name]: prompts.load_template(name) for name in kind.presets(task)}


def check_from_browser(model: str, kind: JudgeKind) -> None:
    """Raise unless a visitor may ask for `model`, and it is of the kind whose field it was typed into."""
    kind.check_from_browser(model)
    if kind_of(model) is not kind:
        raise EyetoeyeError(f"{model!r} is not the name of a model at an endpoint.")


def renew(study: StudyBase, judge: Judge) -> None:
    """Add the judge again, paused, with its criteria as they are now. If all are gone, with the study's."""
    design = Design(**judge.settings.model_dump(include=set(Design.model_fields)))
    renewed = draft(study, next_name(study, judge), design, judge.limits, criteria_in_use(study.task, judge))
    keep(study, derived(renewed, judge), paused=True)


def criteria_in_use(task: Task, judge: Judge) -> list[str]:
    """The names of the task's criteria that the judge asks."""
    return [criterion.name for criterion in task.criteria if criterion.name in judge.settings.criteria]


def next_name(study: StudyBase, judge: Judge) -> str:
    return drafting.free_name(store_of(study), judge)


def derived(new: Judge, old: Judge) -> Judge:
    """`new`, whose figures will leave out the items that `old` was tuned on."""
    return new.model_copy(update={"settings": new.settings.model_copy(update={"derived_from": old.name})})


def estimate(study: StudyBase, judge: Judge) -> CostEstimate:
    return estimates.estimate(store_of(study), judge)


def retried_calls(study: StudyBase, judge: Judge) -> int:
    return jobs.retried(store_of(study), judge.id)


def latest_calls(study: StudyBase, judge: Judge, *, failed_only: bool, limit: int) -> list[dict[str, Any]]:
    """Newest first, without the failures that have been retried."""
    table = calls.call_table(store_of(study), judge.id, failed_only, limit, retried=False)
    rows: list[dict[str, Any]] = table.to_pylist()
    return rows


def split(study: StudyBase) -> Split:
    return tuning.split(*located(study))


def looks(study: StudyBase) -> list[Improvement | StrategyComparison]:
    return tuning.looks(*located(study))


def self_agreement(study: StudyBase, judge: str) -> dict[str, Estimate]:
    """By criterion, how often the judge's repeated calls agree with each other."""
    from eyetoeye.api.reports import sheets
    from eyetoeye.stats import agreement

    source = sheets.load(study, {})
    alone = replace(source, left_out=frozenset(rater.name for rater in source.raters) - {judge})
    found = {
        sheet.criterion.name: agreement.self_agreement(sheet, judged)
        for sheet in alone.sheets()
        for judged in sheet.judges
    }
    return {criterion: share for criterion, share in found.items() if share and share.n}
