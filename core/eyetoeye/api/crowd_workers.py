"""What a crowd's link does for a worker, for the server's routes."""

from eyetoeye.api import labelling
from eyetoeye.api.base import store_of
from eyetoeye.api.workspace import Workspace
from eyetoeye.model.crowd import Arrival
from eyetoeye.store import crowd_workers
from eyetoeye.store.crowd_workers import Visit

__all__ = ["Visit", "consent", "end_practice", "finish", "practice", "visit"]


def visit(workspace: Workspace, key: str, cookie: str, arrival: Arrival | None) -> Visit | None:
    return crowd_workers.visit(store_of(workspace), key, cookie, arrival)


def consent(workspace: Workspace, key: str, cookie: str, arrival: Arrival) -> None:
    crowd_workers.consent(store_of(workspace), key, cookie, arrival)


def practice(workspace: Workspace, found: Visit) -> labelling.Json:
    """The rubric, and cards whose `choices` and `note` are the gold answer and its reason."""
    handouts = crowd_workers.practice(store_of(workspace), found.study_id)
    return {
        "rubric": labelling.rubric(found.task),
        "cards": [labelling.card(found.task, handout) for handout in handouts],
    }


def end_practice(workspace: Workspace, study_id: int, person: str) -> None:
    crowd_workers.end_practice(store_of(workspace), study_id, person)


def finish(workspace: Workspace, study_id: int, person: str) -> bool:
    return crowd_workers.finish(store_of(workspace), study_id, person)
