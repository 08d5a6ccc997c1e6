"""What every part of `Workspace` and `Study` builds on, and the facade's one way to their store."""

from contextlib import AbstractContextManager
from pathlib import Path

from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.standard import Standard
from eyetoeye.model.task import Task
from eyetoeye.store import labels, purging, studies
from eyetoeye.store.access import Store, store_at


class WorkspaceBase:
    def __init__(self, path: str | Path) -> None:
        self._store = store_at(path)

    @property
    def path(self) -> Path:
        """The database's file. Raises for one on PostgreSQL."""
        if self._store.address:
            raise EyetoeyeError(f"{self._store} is on a server, and has no file.")
        return self._store.path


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


# These are functions, since a public attribute would have to be kept for ever.
def store_of(owner: WorkspaceBase | StudyBase) -> Store:
    return owner._store  # noqa: SLF001


def id_of(study: StudyBase) -> int:
    """Tells the study from every other of its database, also from a deleted one of the same name."""
    return study._id  # noqa: SLF001


def located(study: StudyBase) -> tuple[Store, int]:
    """The first two arguments of the store's operations on a study."""
    return store_of(study), id_of(study)


def location(workspace: WorkspaceBase) -> str:
    """The file, or the URL without its password, to be shown."""
    return str(store_of(workspace))


def on_server(workspace: WorkspaceBase) -> bool:
    return store_of(workspace).address is not None


def held(workspace: WorkspaceBase) -> AbstractContextManager[object]:
    """Keeps the database open until the block ends, and serves other processes meanwhile."""
    return store_of(workspace).held(share=True)


def owned(workspace: WorkspaceBase) -> AbstractContextManager[object]:
    """As `held`, for a server. Raises if another process keeps the database."""
    return store_of(workspace).owned()


def revision(study: StudyBase) -> str:
    """Differs whenever the study's figures may have."""
    return studies.revision(*located(study))


def counts(study: StudyBase) -> studies.Counts:
    return studies.counts(*located(study))


def label_count(study: StudyBase) -> int:
    return studies.label_count(*located(study))


def judge_names(study: StudyBase) -> list[str]:
    """Imported and excluded judges too."""
    return [rater.name for rater in labels.raters(*located(study)) if rater.kind == "judge"]


def copies_warning(workspace: WorkspaceBase) -> str:
    """A sentence on where deleted data may live on."""
    return purging.copies_warning(store_of(workspace))
