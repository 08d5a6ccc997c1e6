"""A database file and the studies in it."""

import os
from collections.abc import Sequence
from pathlib import Path

from eyetoeye.api.experiments import create_experiment
from eyetoeye.api.study import Study
from eyetoeye.api.tasks import load_preset, load_task
from eyetoeye.errors import EyetoeyeError
from eyetoeye.store import people, studies
from eyetoeye.store.access import store_at
from eyetoeye.task import Task


class Workspace:
    """Works whether or not a server has the file open, and needs no closing. Get one from `connect`."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().resolve()
        self._store = store_at(self.path)

    def studies(self) -> list[str]:
        """The studies' names, oldest first."""
        return list(studies.study_ids(self._store))

    def study(self, name: str) -> Study:
        """The study of that name."""
        return Study(self._store, studies.find_study(self._store, name))

    def create_study(
        self,
        name: str,
        task: Task | str | Path | None = None,
        *,
        preset: str | None = None,
        about: str = "",
        seed: int = 0,
    ) -> Study:
        """Create a study from a `Task`, a task file or a preset. `seed` fixes the order of items."""
        if (task is None) == (preset is None):
            raise EyetoeyeError("Give either a task file or a preset.")
        if not -(2**63) <= seed < 2**63:
            raise EyetoeyeError(f"The seed must fit in 64 bits with its sign, and {seed} does not.")
        chosen = load_preset(preset or "") if task is None else load_task(task)
        return Study(self._store, studies.create_study(self._store, name, chosen, about, seed))

    create_experiment = create_experiment

    def import_study(self, file: str | Path, *, name: str | None = None) -> Study:
        """Create a study from a file that `export(file, "study")` wrote, under its own name or `name`."""
        from eyetoeye.api.study_file import import_study

        return import_study(self, file, name=name)

    def delete_study(self, name: str) -> None:
        """Delete a study with all its items and labels, for good."""
        studies.delete_study(self._store, self.study(name)._id)

    def invite(
        self, name: str, *, studies: str | Sequence[str] = (), admin: bool = False, email: str | None = None
    ) -> str:
        """A personal sign-in link. An annotator labels in `studies`; an admin may do everything.

        With `email`, the person can also sign in through OpenID Connect.
        """
        names = [studies] if isinstance(studies, str) else list(studies)
        with self._store.held():
            secret = people.invite(self._store, name, names, admin, email)
            return f"{people.site(self._store).url or 'http://localhost:8501'}/join?key={secret}"

    def revoke(self, name: str) -> None:
        """End a person's links and sign-ins at once. Their labels stay."""
        people.revoke(self._store, name)

    def backup(self, file: str | Path) -> None:
        """Copy the whole database to a new file, also while people are labelling."""
        studies.back_up(self._store, Path(file).expanduser().resolve())

    def __repr__(self) -> str:
        return f"<Workspace {self.path}>"


def connect(path: str | Path | None = None) -> Workspace:
    """The workspace in `path`, else in $EYETOEYE_DB, else in ./eyetoeye.duckdb. A new file is created."""
    return Workspace(path or os.environ.get("EYETOEYE_DB") or "eyetoeye.duckdb")
