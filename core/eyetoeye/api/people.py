"""Signing in, for the server and its pages."""

from eyetoeye.api.base import store_of
from eyetoeye.api.workspace import Workspace
from eyetoeye.model.person import OWNER, Person
from eyetoeye.store import erasing
from eyetoeye.store import people as store
from eyetoeye.store.studies import study_ids


def people(workspace: Workspace) -> list[Person]:
    return store.people(store_of(workspace))


def erasable(workspace: Workspace) -> list[str]:
    return erasing.names(store_of(workspace))


def studies_of(workspace: Workspace, person: Person) -> list[str]:
    return [name for name, study_id in study_ids(store_of(workspace)).items() if person.may_label(study_id)]


def person_with_cookie(workspace: Workspace, cookie: str) -> Person | None:
    return people_with_cookies(workspace, [cookie])[0] if cookie else None


def people_with_cookies(workspace: Workspace, cookies: list[str]) -> list[Person | None]:
    return store.people_with_cookies(store_of(workspace), cookies)


def holder_of_link(workspace: Workspace, secret: str) -> str | None:
    return store.holder_of_link(store_of(workspace), secret)


def cookie_for_link(workspace: Workspace, secret: str) -> str | None:
    return store.cookie_for_link(store_of(workspace), secret)


def ticket_for_email(workspace: Workspace, email: str) -> str | None:
    return store.ticket_for_email(store_of(workspace), email)


def cookie_for_ticket(workspace: Workspace, ticket: str) -> str | None:
    return store.cookie_for_ticket(store_of(workspace), ticket)


def sign_out(workspace: Workspace, cookie: str) -> None:
    store.end_cookie(store_of(workspace), cookie)


def site_id(workspace: Workspace) -> str:
    return store.site(store_of(workspace)).id


def open_to_team(workspace: Workspace, url: str) -> str | None:
    """Note the server's address for later links. Gives an admin's link, until an admin has used one."""
    store.set_site_url(store_of(workspace), url)
    if any(person.admin and person.signed_in for person in people(workspace)):
        return None
    return workspace.invite(OWNER.name, admin=True)
