"""Who labels a study, which items they get, and whose labels count."""

from typing import TYPE_CHECKING

from eyetoeye.api.base import StudyBase, located
from eyetoeye.model.label import RaterKind
from eyetoeye.model.plan import Plan
from eyetoeye.store import labels
from eyetoeye.store.queue import plans

if TYPE_CHECKING:
    import pandas as pd


class Teamwork(StudyBase):
    @property
    def plan(self) -> Plan:
        """How items are handed out."""
        return plans.get_plan(self._store, self._id)

    def change_plan(self, **changes: object) -> Plan:
        """Change the named fields of the `Plan`, such as `labels_per_item=3, overlap=0.2`."""
        with self._store.held():
            plan = Plan.checked(self.plan.model_dump() | changes, "The plan")
            plans.set_plan(self._store, self._id, plan)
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
    """The present kind of each rater that `set_kind` accepts."""
    return {rater.name: rater.kind for rater in labels.correctable(*located(study))}


def work_done(study: StudyBase) -> "pd.DataFrame":
    frame: pd.DataFrame = plans.work_done(*located(study)).to_pandas()
    return frame
