"""Letting a judge take the items that it is sure of, and sending the rest to people."""

from collections.abc import Sequence

from eyetoeye.api import sending
from eyetoeye.api.base import StudyBase
from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.delegation import Delegation


class Delegating(StudyBase):
    def delegate(self, judge: str, max_error: float, *, criterion: str | None = None) -> list[Delegation]:
        """For each criterion, the confidence from which the judge's error is at most `max_error`.

        0.1 is 10%. Changes nothing: `send_rest` queues the other items, and
        `export(max_error=...)` merges the labels.
        """
        return _divided(self, judge, max_error, criterion)[0]

    def send_rest(
        self, judge: str, max_error: float, to: str | Sequence[str], *, criterion: str | None = None
    ) -> dict[str, int]:
        """Deal the unlabelled items that the judge does not take to these people. Gives how many each gets.

        One call sends a person at most 2,000. Call again once those are labelled.
        """
        people = [to] if isinstance(to, str) else list(dict.fromkeys(to))
        if not people:
            raise EyetoeyeError("Name at least one person to send the items to.")
        with self._store.held():
            sending.check_recipients(self, people)
            _, keys = _divided(self, judge, max_error, criterion)
            return {
                person: sending.send(self, keys[place :: len(people)][: sending.MOST_SENT], [person])[person]
                for place, person in enumerate(people)
            }


def _divided(
    study: StudyBase, judge: str, max_error: float, criterion: str | None
) -> tuple[list[Delegation], list[int]]:
    """Each criterion's delegation, and the keys of the items that any of them leaves to people."""
    import numpy as np

    from eyetoeye.api.reports import sheets
    from eyetoeye.stats.delegation import divide_work

    source = sheets.load(study, {} if criterion is None else {"criterion": criterion})
    found = [divide_work(sheet, judge, max_error) for sheet in source.sheets()]
    rest = np.any([each.rest for each in found], axis=0)
    return [each.delegation for each in found], source.items.key[rest].tolist()
