"""Taking back an import or a criterion."""

from eyetoeye.api.base import StudyBase
from eyetoeye.model.undoing import Import, UndoResult
from eyetoeye.store import retiring, studies, undoing


class Undoing(StudyBase):
    def imports(self) -> list[Import]:
        """The imports that can be undone, oldest first."""
        return undoing.imports(self._store, self._id)

    def undo_import(
        self, id: int | None = None, *, dry_run: bool = False, people_work: int = 0
    ) -> UndoResult:
        """Delete what an import added, and every later label on its items. Default: the latest import.

        dry_run: say what would go, and change nothing.
        people_work: how many of the labels, notes and flags that people gave here may go with it. With more,
            this raises and changes nothing. A dry run's result has the number, under the same name.
        """
        if dry_run:
            return undoing.rehearse(self._store, self._id, id)
        return undoing.undo(self._store, self._id, id, people_work)

    def retire_criterion(self, name: str) -> bool:
        """Take a criterion out of `task`, the figures and the exports. Its labels are kept.

        Judges go on, unless it was their last. Gives False if it was retired already.
        """
        return retiring.set_retired(self._store, self._id, name, True)

    def restore_criterion(self, name: str) -> bool:
        """Bring a retired criterion back, with its labels. Gives False if it was in use."""
        return retiring.set_retired(self._store, self._id, name, False)

    def retired_criteria(self) -> list[str]:
        """The names of the retired criteria."""
        return list(studies.get_study(self._store, self._id).retired)
