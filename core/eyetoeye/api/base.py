"""What every part of `Study` builds on."""

from eyetoeye.standard import Standard
from eyetoeye.store import studies
from eyetoeye.store.access import Store
from eyetoeye.task import Task


class StudyBase:
    def __init__(self, store: Store, row: studies.StudyRow) -> None:
        self._store = store
        self._id = row.id
        self.name = row.name
        self.about = row.about

    @property
    def task(self) -> Task:
        """The task as it stands now."""
        return studies.get_study(self._store, self._id).task

    @property
    def standard(self) -> Standard:
        """What a judge must reach before it can stand in."""
        return studies.get_study(self._store, self._id).standard

    def __repr__(self) -> str:
        return f"<Study {self.name!r} in {self._store.path.name}>"


def revision(study: StudyBase) -> str:
    """Differs whenever the study's figures may have."""
    return studies.revision(study._store, study._id)


def counts(study: StudyBase) -> studies.Counts:
    return studies.counts(study._store, study._id)
