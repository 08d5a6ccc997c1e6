"""From people's notes to failure modes, and from those to criteria."""

from collections.abc import Iterable

from eyetoeye.api.base import StudyBase, located
from eyetoeye.api.judging import find
from eyetoeye.errors import EyetoeyeError
from eyetoeye.llm.running import run_sync
from eyetoeye.model.item import storable
from eyetoeye.model.modes import FailureMode, Note
from eyetoeye.model.task import Criterion
from eyetoeye.store import modes

Notes = Iterable[Note | tuple[str, str] | str]


class Modes(StudyBase):
    def notes(self) -> list[Note]:
        """What people wrote about items, in the study's random order. Imported rationales count too."""
        return modes.notes(self._store, self._id)

    def modes(self) -> list[FailureMode]:
        """The failure modes, the commonest first."""
        return modes.modes(self._store, self._id)

    def group_notes(self, mode: str, notes: Notes = (), *, description: str = "") -> FailureMode:
        """Put notes into a failure mode, which is made if it is new. This gives no item a label.

        Each of `notes` is a `Note`, an item's id with a rater's name, or an id for all notes on that item.
        `description` is the yes/no question that the mode will ask as a criterion.
        """
        with self._store.held():
            given = FailureMode(
                name=mode, description=storable(description.strip()), notes=_found(self, notes)
            )
            name = modes.group(self._store, self._id, given)
            return next(each for each in self.modes() if each.name == name)

    def ungroup_notes(self, mode: str, notes: Notes) -> None:
        """Take notes out of a failure mode."""
        with self._store.held():
            modes.ungroup(self._store, self._id, FailureMode(name=mode, notes=_found(self, notes)))

    def rename_mode(self, mode: str, new: str) -> None:
        """Rename a failure mode. If another has that name, the two are merged."""
        modes.rename(self._store, self._id, mode, new)

    def remove_mode(self, mode: str) -> None:
        """Forget a failure mode. Its notes stay, and so does a criterion that was made from it."""
        modes.remove(self._store, self._id, mode)

    def propose_modes(self, judge: str) -> list[FailureMode]:
        """Have a judge's model group up to 200 notes that are in no mode, in one call on the judge's budget.

        Nothing is kept until you pass a proposal's name and notes to `group_notes`.
        """
        from eyetoeye.judging.proposing import propose

        with self._store.held(share=True):
            asked = find(self, judge)
            if not (loose := [note for note in self.notes() if not note.modes]):
                raise EyetoeyeError("There is no note that is not yet in a failure mode.")
            return run_sync(propose(self._store, asked, loose, [mode.name for mode in self.modes()]))

    def make_criterion(self, mode: str) -> Criterion:
        """Add a failure mode to the rubric as a yes/no criterion, where yes means that it is there."""
        return modes.add_criterion(self._store, self._id, mode)


def any_notes(study: StudyBase) -> bool:
    return modes.any_notes(*located(study))


def _found(study: Modes, wanted: Notes) -> tuple[tuple[str, str], ...]:
    by_item: dict[str, list[str]] = {}
    for note in study.notes():
        by_item.setdefault(note.item_id, []).append(note.rater)
    found = []
    for one in [wanted] if isinstance(wanted, str | Note) else wanted:
        named = (one.item_id, one.rater) if isinstance(one, Note) else one
        item_id, rater = named if isinstance(named, tuple) else (str(named), None)
        if not (raters := [each for each in by_item.get(item_id, ()) if rater in (None, each)]):
            whose = f" by {rater!r}" if rater else ""
            raise EyetoeyeError(f"There is no note{whose} on {item_id!r}. Nothing was changed.")
        found += [(item_id, each) for each in raters]
    return tuple(found)
