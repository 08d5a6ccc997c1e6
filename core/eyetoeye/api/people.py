"""Signing in, for the server and its pages."""

from eyetoeye.api.workspace import Workspace
from eyetoeye.person import OWNER, Person
from eyetoeye.store import people as store
from eyetoeye.store.studies import study_ids


def people(workspace: Workspace) -> list[Person]:
    return store.people(workspace._store)


def studies_of(workspace: Workspace, person: Person) -> list[str]:
    return [name for name, study_id in study_ids(workspace._store).items() if person.may_label(study_id)]


def person_with_cookie(workspace: Workspace, cookie: str) -> Person | None:
    return store.person_with_cookie(workspace._store, cookie)


def cookie_for_link(workspace: Workspace, secret: str) -> str | None:
    return store.cookie_for_link(workspace._store, secret)


def cookie_for_email(workspace: Workspace, email: str) -> str | None:
    return store.cookie_for_email(workspace._store, email)


def sign_out(workspace: Workspace, cookie: str) -> None:
    store.end_cookie(workspace._store, cookie)


def site_id(workspace: Workspace) -> str:
    return store.site(workspace._store).id


def open_to_team(workspace: Workspace, url: str) -> str | None:
    """Note the server's address for later links. Gives an admin's link, until an admin has used one."""
    store.set_site_url(workspace._store, url)
    if any(person.admin and person.signed_in for person in people(workspace)):
        return None
    return workspace.invite(OWNER.name, admin=True)
