"""Recruiting a crowd through one link, and reviewing its workers."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from eyetoeye.api.base import StudyBase, located, store_of
from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.crowd import Crowd
from eyetoeye.model.figure import Estimate, counted
from eyetoeye.store import crowds, people

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS: dict[str, Any] = {
    "worker_id": object,
    "status": object,
    "labelled": int,
    "minutes": float,
    "seconds_per_item": float,
    "checks_passed": int,
    "checks": int,
    "agreement": float,
    "agreement_low": float,
    "agreement_high": float,
    "agreement_n": int,
    "rater": object,
    "platform": object,
    "assignment_id": object,
    "consented_at": "datetime64[us]",
}


class Crowds(StudyBase):
    @property
    def crowd(self) -> Crowd | None:
        """The settings of the study's link for a crowd, if it has one."""
        row = crowds.find(self._store, self._id)
        return row.crowd if row else None

    def open_crowd(self, **settings: object) -> str:
        """Open the study's link for a crowd, and give it. Again, this changes only the named settings.

        They are the fields of `Crowd`; the first call needs `consent`, `items` and `cap`. `checks` and
        `practice` take the ids of gold items, or how many to pick.
        """
        with self._store.held():
            before = self.crowd
            fields = (before.model_dump() if before else {}) | settings
            self._pick_gold(fields, before)
            crowds.open_link(self._store, self._id, Crowd.checked(fields, "The crowd"))
            return link(self)

    def _pick_gold(self, fields: dict[str, object], before: Crowd | None) -> None:
        """Turn numbers of checks and practice items into ids. The same number keeps the same items."""
        counts = {}
        for name in ("checks", "practice"):
            count, present = fields.get(name), getattr(before, name, ())
            if isinstance(count, int) and count >= 0:
                fields[name] = present[:count]
                counts[name] = count
        lists = (fields.get("checks"), fields.get("practice"))
        used = [each for ids in lists if isinstance(ids, Sequence) for each in ids]
        gold = crowds.gold_ids(self._store, self._id)
        spare = (each for each in gold if each not in used)
        for name, count in counts.items():
            fields[name] = picked = [*islice(getattr(before, name, ()), count)]
            picked += islice(spare, count - len(picked))
            if len(picked) < count:
                raise EyetoeyeError(
                    "Each check and practice item needs a gold item of its own, and the study has "
                    f"{counted(len(gold), 'gold item')}. Import more gold labels, or ask for fewer."
                )

    def close_crowd(self) -> None:
        """Let no new worker in. Those who have begun can finish."""
        crowds.close_link(self._store, self._id)

    def workers(self, criterion: str | None = None) -> "pd.DataFrame":
        """A row for each worker, with their status, time, checks and agreement. NaN is undefined.

        `agreement` is with the people who are not excluded, on `criterion` (by default the first), without
        the checks. It has a 95% interval, and rests on `agreement_n` comparisons.
        """
        import pandas as pd

        with self._store.held():
            found, agreement = crowds.worker_rows(self._store, self._id), _agreement(self, criterion)
        rows = []
        for row in found:
            worker, share = row.worker, agreement.get(row.worker.rater, Estimate())
            took = worker.finished_at and (worker.finished_at - worker.consented_at).total_seconds() / 60
            figures = {f"agreement_{part}": getattr(share, part) for part in ("low", "high", "n")}
            figures |= {"agreement": share.value, "minutes": took, "status": row.status}
            rows.append(dict(worker) | dict(row) | figures)
        return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)

    def approve_workers(self, ids: str | Iterable[str]) -> None:
        """Mark these workers as approved, and count their labels. Paying them is done on the platform."""
        crowds.review(self._store, self._id, _listed(ids), True)

    def exclude_workers(self, ids: str | Iterable[str]) -> None:
        """Leave these workers out of all figures. Their places and items go to others."""
        crowds.review(self._store, self._id, _listed(ids), False)

    def readmit_worker(self, worker_id: str) -> str:
        """A personal link for a worker who has changed browser. It signs their other browsers out."""
        with self._store.held():
            secret = crowds.readmit(self._store, self._id, worker_id)
            return f"{link(self)}/return?key={secret}"


def _listed(ids: str | Iterable[str]) -> list[str]:
    return [ids] if isinstance(ids, str) else [str(each) for each in ids]


def _agreement(study: StudyBase, name: str | None) -> dict[str, Estimate]:
    import numpy as np

    from eyetoeye.api.reports import sheets
    from eyetoeye.stats.raters import agreement_with_others
    from eyetoeye.stats.sheet import known

    source = sheets.load(study, {})
    criterion = source.task.criterion(name) if name else source.task.criteria[0]
    labels = source.labels(criterion)
    human = np.array([rater.kind == "human" for rater in source.raters], bool)
    given = labels[human[labels.rater] & known(labels.value) & ~labels.picked]
    if not len(given):
        return {}
    shares = agreement_with_others(source.sheet(criterion, labels), given)
    return {rater.name: share for rater, share in zip(source.raters, shares, strict=True)}


def state(study: StudyBase) -> crowds.CrowdRow:
    if row := crowds.find(*located(study)):
        return row
    raise EyetoeyeError("This study has no link for a crowd.")


def link(study: StudyBase) -> str:
    return f"{people.site_url(store_of(study))}/crowd/{state(study).key}"


def summary(study: StudyBase) -> str:
    """Whether the link is open, how full it is, and what each worker does."""
    row = state(study)
    crowd = row.crowd
    return (
        f"The link is {'closed' if row.closed else 'open'}, with {row.taken:,} of "
        f"{counted(crowd.cap, 'place')} taken. Each worker gets "
        f"{counted(len(crowd.practice), 'practice item')}, then {counted(crowd.items, 'item')} and "
        f"{counted(len(crowd.checks), 'check')}."
    )


def gold_count(study: StudyBase) -> int:
    return len(crowds.gold_ids(*located(study)))


def passed_all(workers: "pd.DataFrame") -> list[str]:
    """The raters' names of those who have finished, await review and failed no check."""
    return list(workers.query("status == 'finished' and checks_passed == checks")["rater"])


def ids_to_paste(workers: "pd.DataFrame", status: str) -> str:
    return ",".join(workers.loc[workers["status"] == status, "worker_id"].dropna())


def in_words(workers: "pd.DataFrame") -> list[dict[str, str]]:
    """The table of workers, for a page or a terminal."""
    return [
        {
            "Worker": row["worker_id"] or "",
            "Status": row["status"],
            "Labelled": f"{row['labelled']:,}",
            "Time": "" if row["minutes"] is None else f"{row['minutes']:.1f} min",
            "Pace": "" if row["seconds_per_item"] is None else f"{row['seconds_per_item']:.1f} s",
            "Checks passed": f"{row['checks_passed']} of {row['checks']}" if row["checks"] else "",
            "Agrees with others": ""
            if row["agreement"] is None
            else Estimate(value=row["agreement"], low=row["agreement_low"], high=row["agreement_high"]).text(
                ".0%"
            )
            + f", n = {row['agreement_n']:,}",
            "Rater": row["rater"],
        }
        for row in workers.astype(object).where(workers.notna(), None).to_dict("records")
    ]
