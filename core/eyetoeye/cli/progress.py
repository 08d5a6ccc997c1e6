"""Progress on standard error, and the judges' summary on standard output."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn

from eyetoeye.api import judge_views as views
from eyetoeye.api.judging import find
from eyetoeye.api.study import Study
from eyetoeye.judge import JudgeStatus

_LOG_SECONDS = 10


@contextmanager
def _bars() -> Iterator[Callable[[str, float, float, str], None]]:
    """A bar for each name on a terminal. A log gets a line for each, now and then."""
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    name, detail = (
        TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[detail]}")
    )
    tasks: dict[str, TaskID] = {}
    logged: dict[str, float] = {}
    columns = name, BarColumn(bar_width=20), MofNCompleteColumn(), detail
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:

        def show(name: str, done: float, total: float, detail: str) -> None:
            if name not in tasks:
                tasks[name], logged[name] = bars.add_task(name, detail=""), time.monotonic()
            bars.update(tasks[name], completed=done, total=total, detail=detail)
            if not console.is_terminal and done < total and time.monotonic() - logged[name] > _LOG_SECONDS:
                logged[name] = time.monotonic()
                console.print(f"{name}: {done:,.0f} of {total:,.0f}. {detail}", soft_wrap=True)

        yield show


@contextmanager
def steps_shown() -> Iterator[Callable[[str, int, int], None]]:
    with _bars() as bar:
        yield lambda step, done, total: bar(step, done, total, "")


@contextmanager
def judges_shown(study: Study) -> Iterator[Callable[[list[JudgeStatus]], None]]:
    """Shows each status that it is given, and sums up the last, however the run ends."""
    latest: list[JudgeStatus] = []

    def show(statuses: list[JudgeStatus]) -> None:
        latest[:] = statuses
        for status in statuses:
            if status.activity:
                bar(status.name, 100 * (status.activity_share or 0), 100, status.activity)
            elif status.state != "paused":
                detail = f"{views.pace_text(status)} {views.failures_text(status)}".strip()
                bar(status.name, status.done, status.total, detail)

    try:
        with _bars() as bar:
            yield show
    finally:
        print_summary(study, latest, problems=False)


def print_summary(study: Study, statuses: list[JudgeStatus], *, problems: bool) -> None:
    if problems and not statuses:
        print("This study has no judge to run. `eyetoeye judge add` adds one.")
    for status in statuses:
        head = f"{status.name} ({status.model}): {status.state}, {status.done:,} of {status.total:,} calls"
        print(" · ".join(filter(None, [head, views.pace_text(status)])))
        for line in _remarks(study, status):
            print(f"  {line}")
        if problems and status.problem:
            print(f"  {status.problem}")


def _remarks(study: Study, status: JudgeStatus) -> Iterator[str]:
    judge = find(study, status.name)
    if status.failures:
        yield f"{views.failures_text(status)} --retry asks again."
        yield from (
            f"The latest: {call['error']}"
            for call in views.latest_calls(study, judge, failed_only=True, limit=1)
            if call["error"]
        )
    if status.state == "paused":
        yield "Name it after `judge run`, or resume it, to go on."
    yield from views.remarks(judge, status, lambda: views.self_agreement(study, judge.name))
