"""What the Judges page and the commands show of a judge, beyond the public API."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from eyetoeye.alignment import MOST_DEVELOPMENT_ITEMS, MOST_TEST_ITEMS, Comparison, Improvement, Split
from eyetoeye.api.base import StudyBase
from eyetoeye.api.judging import draft, keep
from eyetoeye.errors import EyetoeyeError
from eyetoeye.figure import Estimate, counted
from eyetoeye.item import Message
from eyetoeye.judge import (
    DEFAULT_LOCAL_MODEL,
    LOCAL,
    Call,
    CostEstimate,
    Design,
    Job,
    Judge,
    JudgeStatus,
    Kind,
    Limits,
)
from eyetoeye.judging import drafting, estimates, prompts
from eyetoeye.judging.asking import open_asker
from eyetoeye.llm.prices import money
from eyetoeye.llm.running import run_sync
from eyetoeye.store import calls, items, jobs, judges, labels, tuning
from eyetoeye.task import Task


def runnable(study: StudyBase) -> list[Judge]:
    return judges.study_judges(study._store, study._id)


def judge_names(study: StudyBase) -> list[str]:
    """Imported judges too."""
    return [rater.name for rater in labels.raters(study._store, study._id) if rater.kind == "judge"]


def _first_job(study: StudyBase, judge: Judge) -> Job:
    _, first = jobs.remaining(study._store, judge.model_copy(update={"id": 0, "limits": Limits(sample=1)}), 1)
    if not first:
        raise EyetoeyeError("This study has no item with text yet.")
    return first[0]


def preview(study: StudyBase, judge: Judge) -> list[Message]:
    """The messages for the study's first item."""
    requests = estimates.requests(study._store, judge, [_first_job(study, judge)])
    return [message for _, messages in requests for message in messages]


def try_once(study: StudyBase, judge: Judge, waiting: Callable[[str, float], object]) -> Call:
    """Ask about the item that `preview` shows. Nothing is stored. `waiting` is called in this thread."""
    job = _first_job(study, judge)
    item = items.get_items(study._store, [job.key])[job.key]
    state: list[tuple[str | None, float | None]] = [(None, None)]

    async def ask() -> Call:
        async with open_asker(study._store, judge, report=lambda *now: state.append(now)) as asker:
            return await asker.ask(job, item)

    async def watch() -> Call:
        asking = asyncio.create_task(ask())
        while not (await asyncio.wait([asking], timeout=0.25))[0]:
            waiting(state[-1][0] or "Asking the judge", state[-1][1] or 0.0)
        return await asking

    return run_sync(watch())


def prompt_presets(task: Task, kind: Kind) -> dict[str, str]:
    """The templates that fit, by their titles."""
    names = prompts.presets_for(task, kind)
    return {prompts.PRESETS[name]: prompts.load_template(name) for name in names}


def check_from_browser(model: str, kind: Kind) -> None:
    """A browser may not have the server read a folder, whichever field the path is typed into."""
    if kind == "local" and not re.fullmatch(rf"{LOCAL}\w[\w.-]*/\w[\w.-]*", model):
        raise EyetoeyeError(f"Give the model's id on the hub, such as {DEFAULT_LOCAL_MODEL}.")
    if Design(model=model).kind != kind:
        raise EyetoeyeError(f"{model!r} is not the name of a model at an endpoint.")


def renew(study: StudyBase, judge: Judge) -> None:
    """Add the judge again, paused, with the study's rubric as it is now."""
    design = Design(**judge.settings.model_dump(include=set(Design.model_fields)))
    new = draft(study, drafting.free_name(study._store, judge), design, judge.limits)
    # Its guidance may have been learnt from people's labels, which its figures must still leave out.
    settings = new.settings.model_copy(update={"derived_from": judge.name})
    keep(study, new.model_copy(update={"settings": settings}), paused=True)


def estimate(study: StudyBase, judge: Judge) -> CostEstimate:
    return estimates.estimate(study._store, judge)


def latest_calls(study: StudyBase, judge: Judge, *, failed_only: bool, limit: int) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = calls.call_table(study._store, judge.id, failed_only, limit).to_pylist()
    return rows


def split(study: StudyBase) -> Split:
    return tuning.split(study._store, study._id)


def looks(study: StudyBase) -> list[Improvement | Comparison]:
    return tuning.looks(study._store, study._id)


def trial_text(study: StudyBase, judge: Judge, split: Split, on_development: int, on_test: int) -> str:
    """What so many passes over each set would take, at the judge's present size of prompt."""
    size = on_development * min(split.development, MOST_DEVELOPMENT_ITEMS) + on_test * min(
        split.test, MOST_TEST_ITEMS
    )
    limits = Limits(sample=max(1, min(20, size)), price=judge.limits.price)
    sampled = estimate(study, judge.model_copy(update={"id": 0, "limits": limits}))
    count = size * (2 if judge.settings.orders == "both" else 1)
    cost = sampled.cost and sampled.cost * count / sampled.calls
    return f"Up to {counted(count, 'call')}. Estimated cost: {money(cost)}."


def estimate_text(expected: CostEstimate) -> str:
    if not expected.calls:
        return "There are no calls to make."
    read, written = (float(f"{count:.2g}") for count in (expected.input_tokens, expected.output_tokens))
    tokens = f"{read:,.0f} tokens in and {written:,.0f} out"
    size = f"{counted(expected.calls, 'call')} to make, with roughly {tokens}."
    if expected.cost is None:
        return f"{size} The price is unknown."
    return f"{size} Estimated cost: {money(expected.cost)}."


def pace_text(status: JudgeStatus) -> str:
    """Rate, time left, tokens and money, as far as they apply."""
    parts = []
    if (rate := status.calls_per_second) and status.seconds_left:
        parts.append(f"{rate:,.1f} a second" if rate >= 1 else f"{rate * 60:.1f} a minute")
        parts.append(f"{_duration(status.seconds_left)} left")
    if status.input_tokens:
        parts.append(f"{status.input_tokens:,} tokens in, {status.output_tokens:,} out")
        parts.append("cost unknown" if status.cost is None else money(status.cost))
    return " · ".join(parts)


def failures_text(status: JudgeStatus) -> str:
    causes = ", ".join(f"{count:,} {cause}" for cause, count in status.failures.items())
    return causes and f"No verdict from {counted(sum(status.failures.values()), 'call')}: {causes}."


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


def remarks(
    judge: Judge, status: JudgeStatus, self_agreements: Callable[[], dict[str, Estimate]]
) -> list[str]:
    """What else is worth knowing about a judge, in sentences."""
    said = []
    if status.rubric_changed and judge.settings.kind in ("endpoint", "local"):
        said.append("The rubric has changed since this judge was added, and it still uses the old one.")
    if judge.dropped:
        said.append(f"The endpoint rejected {', '.join(judge.dropped)}, which is no longer sent.")
    if judge.limits.repeats > 1:
        said += [
            f"Agreement with itself on {criterion}: {share.text('.0%')}, n = {share.n:,}."
            for criterion, share in self_agreements().items()
        ]
    return said


def self_agreement(study: StudyBase, judge: str) -> dict[str, Estimate]:
    """By criterion, as the report has it."""
    from eyetoeye.api import sheets
    from eyetoeye.stats import agreement

    source = sheets.load(study, {})
    alone = replace(source, left_out=frozenset(rater.name for rater in source.raters) - {judge})
    found = {
        sheet.criterion.name: agreement.self_agreement(sheet, judged)
        for sheet in alone.sheets()
        for judged in sheet.judges
    }
    return {criterion: share for criterion, share in found.items() if share and share.n}
