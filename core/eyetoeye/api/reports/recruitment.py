"""The methods paragraph's sentences on a crowd: how it was recruited, and who was excluded."""

from collections.abc import Iterator
from statistics import median

from eyetoeye.api.base import StudyBase, located
from eyetoeye.model.crowd import Crowd
from eyetoeye.model.figure import counted
from eyetoeye.store import crowds


def described(study: StudyBase) -> tuple[list[str], set[str]]:
    """The sentences, and the names of the raters that they account for."""
    link, rows = crowds.find(*located(study)), crowds.worker_rows(*located(study))
    if not link or not rows:
        return [], set()
    return [*_recruited(link.crowd, rows), *_excluded(link.crowd, rows)], {row.worker.rater for row in rows}


def _recruited(crowd: Crowd, rows: list[crowds.WorkerRow]) -> Iterator[str]:
    workers = [row.worker for row in rows]
    platforms = " and ".join(sorted({worker.platform for worker in workers}))
    pay = f" (pay: {crowd.pay})" if crowd.pay else ""
    yield f"{counted(len(workers), 'crowd worker')}, recruited through {platforms}{pay}, gave consent."
    checks = f", mixed with {counted(len(crowd.checks), 'attention check')}" if crowd.checks else ""
    practice = f", after {counted(len(crowd.practice), 'practice item')} with feedback"
    practice = practice if crowd.practice else ""
    yield f"Each was asked to label {counted(crowd.items, 'item')}{checks}{practice}."
    took = [(one.finished_at - one.consented_at).total_seconds() / 60 for one in workers if one.finished_at]
    if took:
        yield f"Of these workers, {len(took):,} finished, in a median of {median(took):.1f} minutes."


def _excluded(crowd: Crowd, rows: list[crowds.WorkerRow]) -> Iterator[str]:
    def faults(group: list[crowds.WorkerRow]) -> str:
        unfinished = f"{sum(not row.worker.finished_at for row in group):,} did not finish"
        failed = sum(row.checks_passed < row.checks for row in group)
        return f"{failed:,} failed a check and {unfinished}" if crowd.checks else unfinished

    out, kept = ([row for row in rows if row.excluded == excluded] for excluded in (True, False))
    if out:
        yield f"All figures exclude {counted(len(out), 'worker')}, of whom {faults(out)}."
    if kept:
        yield (
            f"They include {counted(len(kept), 'worker')}, of whom {faults(kept)}."
            if out
            else (f"No worker was excluded; {faults(kept)}.")
        )
