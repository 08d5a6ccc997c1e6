"""Who labels a study, which items they get, and whose labels count."""

import difflib
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

from eyetoeye.api.base import StudyBase, located
from eyetoeye.model.label import RaterKind
from eyetoeye.model.plan import Completion, Plan
from eyetoeye.store import labels
from eyetoeye.store.queue import plans
from eyetoeye.store.queue.loading import ADJUDICATORS

if TYPE_CHECKING:
    import pandas as pd


class Teamwork(StudyBase):
    @property
    def plan(self) -> Plan:
        """How items are handed out."""
        return plans.get_plan(self._store, self._id)

    def change_plan(self, **changes: object) -> Plan:
        """Change the named fields of the `Plan`, such as `labels_per_item=3, overlap=0.2`.

        A new quota for a name that the study does not know gives a warning, and waits for that person.
        """
        with self._store.held():
            before = self.plan
            wanted = Plan.checked(before.model_dump() | changes, "The plan")
            plan = plans.change_plan(self._store, self._id, wanted, list(changes))
            for doubt in idle_quotas(self, plan.quotas.keys() - before.quotas.keys()):
                warnings.warn(doubt, stacklevel=2)
        return plan

    def exclude(self, rater: str) -> None:
        """Leave a rater out of all figures. Their labels stay, and their items go to other people."""
        labels.set_excluded(self._store, self._id, rater, True)

    def include(self, rater: str) -> None:
        """Undo `exclude`."""
        labels.set_excluded(self._store, self._id, rater, False)

    def set_kind(self, rater: str, kind: RaterKind) -> None:
        """Correct an imported rater's kind to "human", "judge" or "gold". All figures follow.

        A judge's failed calls are dropped, since a blank from a person or from gold is no label.
        """
        labels.set_kind(self._store, self._id, rater, kind)


def correctable_kinds(study: StudyBase) -> dict[str, RaterKind]:
    """The present kind of each rater that `set_kind` accepts, but for the one that Adjudicate makes."""
    raters = labels.correctable(*located(study))
    return {one.name: one.kind for one in raters if not (one.kind == "gold" and one.name in ADJUDICATORS)}


def work_done(study: StudyBase) -> "pd.DataFrame":
    frame: pd.DataFrame = plans.work_done(*located(study)).to_pandas()
    return frame


def completion(study: StudyBase) -> Completion:
    return plans.completion(*located(study))


def idle_quotas(study: StudyBase, names: Iterable[str]) -> list[str]:
    """A sentence for each of these names whose quota applies to nobody."""
    if not (names := sorted(names)):
        return []
    people = plans.names_for_quotas(*located(study))
    spellings = {person.casefold(): person for person in people}
    sentences = []
    for name in (name for name in names if name not in people):
        close = difflib.get_close_matches(name.casefold(), spellings, n=1)
        sentences.append(
            f"Nobody in this study is called {name!r}, so that quota holds only once they are invited."
            + (f" Did you mean {spellings[close[0]]!r}?" if close else "")
        )
    return sentences
