"""Sending chosen items to people."""

from eyetoeye.api.base import StudyBase, id_of, located, store_of
from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.person import OWNER
from eyetoeye.store import labels, people
from eyetoeye.store.queue import sent

MOST_SENT = sent.MOST_AT_ONCE


def recipients(study: StudyBase) -> list[str]:
    """The raters who can open the study's queue. Until somebody is invited, that is the owner alone."""
    known, raters = people.people(store_of(study)), labels.raters(*located(study))
    names = {person.name for person in known if person.may_label(id_of(study)) and not person.revoked}
    if not any(person.admin for person in known):
        names.add(OWNER.name)
    names = set(sent.rater_names(*located(study), list(names)))
    return sorted(names - {rater.name for rater in raters if rater.kind != "human" or rater.excluded})


def check_recipients(study: StudyBase, to: list[str]) -> None:
    known = recipients(study)
    if strangers := set(to) - set(known):
        raise EyetoeyeError(
            f"Nothing was sent, since {min(strangers)!r} cannot label this study. "
            f"Those who can: {', '.join(known[:20]) or 'nobody'}."
        )


def send(study: StudyBase, keys: list[int], to: list[str]) -> dict[str, int]:
    """Put the items first in these people's queues. Gives how many each will get."""
    check_recipients(study, to)
    return sent.send(*located(study), keys, to)
