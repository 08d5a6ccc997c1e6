"""Erasing one person from every study, and from the file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from eyetoeye.errors import unknown
from eyetoeye.model.person import OWNER, same_name
from eyetoeye.model.renaming import Erasure
from eyetoeye.store import people
from eyetoeye.store.access import Cursor, Database, operation, tables_with
from eyetoeye.store.purging import purge_deleted
from eyetoeye.store.quoted_notes import erase_quotes
from eyetoeye.store.renaming import check_no_tuning, edit_json, edit_metadata

_THEIRS = "rater_id = ANY($raters::INTEGER[])"
# An adjudication is the study's, but a note on it is the person's, and later answers may repeat it.
_THEIR_ANSWERS = f"""({_THEIRS} OR token IN (
    SELECT token FROM answers WHERE person = ANY($sign_ins::VARCHAR[]) AND note <> ''))"""
_THEIR_LABELS = f"({_THEIRS} OR source IN (SELECT id FROM answers WHERE {_THEIR_ANSWERS}))"


@dataclass
class _Person:
    sign_ins: list[str]
    raters: dict[int, int]
    """Each rater's study."""
    names: list[str]

    @property
    def parameters(self) -> dict[str, object]:
        return {"raters": list(self.raters), "sign_ins": self.sign_ins}


def _known(cursor: Cursor) -> list[str]:
    cursor.execute("SELECT name FROM people UNION SELECT name FROM raters WHERE kind = 'human' ORDER BY name")
    return [name for (name,) in cursor.fetchall()]


@operation
def names(db: Database) -> list[str]:
    """Everyone who signs in, or is a person in any study."""
    with db.read() as cursor:
        return _known(cursor)


def _workers(cursor: Cursor, worker_id: str) -> set[str]:
    """The names that a platform's worker has, one in each study."""
    cursor.execute(
        "SELECT name FROM workers JOIN raters ON raters.id = rater_id WHERE lcase(worker_id) = ?",
        [worker_id.strip().lower()],
    )
    return {name for (name,) in cursor.fetchall()}


def _find(cursor: Cursor, name: str) -> _Person:
    """Follows a rename from sign-in to rater and back, but not on to namesakes, who may be other people."""
    known = _known(cursor)
    humans = cursor.execute("SELECT id, study_id, name FROM raters WHERE kind = 'human'").fetchall()
    renamed = cursor.execute("SELECT person, rater_id FROM sign_in_names").fetchall()
    own = {each for each in (*known, *(person for person, _ in renamed)) if same_name(each, name)}
    # Anyone can arrive under any id, so an id never stands for a person who has that name.
    own = own or _workers(cursor, name)
    if not own:
        raise unknown("person", name, known)
    named = {rater for rater, _, each in humans if each in own}
    # Whoever works alone signs in as the owner, so that sign-in tells nothing about a person.
    own |= {person for person, rater in renamed if rater in named and person != OWNER.name}
    linked = {rater for person, rater in renamed if person in own}
    found = [(rater, study, each) for rater, study, each in humans if each in own or rater in linked]
    return _Person(
        sign_ins=sorted(own),
        raters={rater: study for rater, study, _ in found},
        names=sorted(own | {each for _, _, each in found}),
    )


def _notes(cursor: Cursor, person: _Person) -> list[tuple[int, int, str]]:
    """Each version of each note, after its study and item."""
    return cursor.execute(
        f"""SELECT study_id, item_key, note FROM answers WHERE {_THEIR_ANSWERS} AND note <> ''
        UNION SELECT study_id, item_key, rationale FROM labels WHERE {_THEIR_LABELS} AND rationale <> ''""",
        person.parameters,
    ).fetchall()


def _outcome(cursor: Cursor, person: _Person, with_labels: bool) -> Erasure:
    notes, raters = _notes(cursor, person), {"raters": list(person.raters)}
    studies = dict(cursor.execute("SELECT id, name FROM studies WHERE finished ORDER BY id").fetchall())
    theirs = {*person.raters.values(), *(study for study, _, _ in notes)}
    # Those on removed items and retired criteria too.
    given = f"SELECT DISTINCT rater_id, item_key, criterion FROM labels WHERE {_THEIRS}"
    [(labels,)] = cursor.execute(f"SELECT count(*) FROM ({given}) AS given", raters).fetchall()
    cursor.execute("SELECT id, study_id, name FROM raters WHERE kind = 'human'")
    namesakes = {
        study
        for rater, study, name in cursor.fetchall()
        if name in person.names and rater not in person.raters
    }
    return Erasure(
        names=tuple(person.names),
        studies=tuple(name for study, name in studies.items() if study in theirs),
        labels=labels,
        notes=len({item for _, item, _ in notes}),
        with_labels=with_labels,
        namesakes=tuple(name for study, name in studies.items() if study in namesakes),
    )


@operation
def preview(db: Database, name: str, with_labels: bool) -> Erasure:
    with db.read() as cursor:
        return _outcome(cursor, _find(cursor, name), with_labels)


@operation
def erase(db: Database, name: str, with_labels: bool) -> Erasure:
    with db.writing():
        with people.changing(db) as cursor:
            person = _find(cursor, name)
            outcome = _outcome(cursor, person, with_labels)
            studies = [study for (study,) in cursor.execute("SELECT id FROM studies").fetchall()]
            _erase_notes(db, cursor, person)
            _erase_names(cursor, person, studies, with_labels)
        people.once_known(db).update(set(person.sign_ins) - {OWNER.name})
        for study in studies:
            db.mark_queue_stale(study)
            db.mark_changed(study)
    purge_deleted(db)
    return outcome


def _erase_notes(db: Database, cursor: Cursor, person: _Person) -> None:
    notes = _notes(cursor, person)
    texts = {text for _, _, text in notes}

    def without_them(plan: dict[str, Any]) -> object:
        for item in (*plan["development"], *plan["test"]):
            item["notes"] = [note for note in item["notes"] if note not in texts]
        return plan

    # An Improve keeps people's notes in its plan, and quotes them in its calls for new guidance, on no item.
    for study in {study for study, _, _ in notes}:
        check_no_tuning(cursor, study)
        edit_json(cursor, study, "tunings", "plan", without_them)
        cursor.execute(
            "UPDATE calls SET prompt = NULL, reply = NULL WHERE study_id = ? AND item_key = 0", [study]
        )
    erase_quotes(db, cursor, texts)
    cursor.execute(f"DELETE FROM mode_notes WHERE {_THEIRS}", {"raters": list(person.raters)})
    cursor.execute(f"UPDATE labels SET rationale = NULL WHERE {_THEIR_LABELS}", person.parameters)
    cursor.execute(f"UPDATE answers SET note = '' WHERE {_THEIR_ANSWERS}", person.parameters)


def _pseudonyms(cursor: Cursor) -> Iterator[str]:
    cursor.execute("SELECT name FROM raters UNION SELECT name FROM people UNION SELECT person FROM answers")
    taken = {name for (name,) in cursor.fetchall()}
    return (name for number in count(1) if (name := f"erased-{number}") not in taken)


def _erase_names(cursor: Cursor, person: _Person, studies: list[int], with_labels: bool) -> None:
    unused, raters = _pseudonyms(cursor), {"raters": list(person.raters)}
    # One for each name, so that two spellings in one study stay two raters, and no figure moves.
    pseudonyms = {name: next(unused) for name in person.names}
    cursor.execute(f"DELETE FROM sign_in_names WHERE {_THEIRS}", raters)
    cursor.execute(
        f"UPDATE workers SET person = NULL, worker_id = NULL, assignment_id = NULL WHERE {_THEIRS}", raters
    )
    cursor.execute(f"DELETE FROM sent_items WHERE {_THEIRS}", raters)
    cursor.execute(
        f"DELETE FROM assignments WHERE {_THEIRS} AND token NOT IN (SELECT token FROM answers)", raters
    )
    for name in person.sign_ins:
        cursor.execute("DELETE FROM people WHERE name = ?", [name])
        cursor.execute("UPDATE answers SET person = ? WHERE person = ?", [pseudonyms[name], name])
        for table in ("credentials", "memberships"):
            cursor.execute(f"DELETE FROM {table} WHERE person = ?", [name])
    for name, pseudonym in pseudonyms.items():
        cursor.execute(
            "UPDATE raters SET name = $new WHERE name = $old AND id = ANY($raters::INTEGER[])",
            raters | {"old": name, "new": pseudonym},
        )
    # An answer may still carry a spelling that was merged away.
    cursor.execute(
        f"UPDATE answers SET person = raters.name FROM raters WHERE raters.id = rater_id AND {_THEIRS}",
        raters,
    )
    cursor.execute("SELECT rater_id FROM labels UNION SELECT rater_id FROM answers")
    kept = set() if with_labels else {rater for (rater,) in cursor.fetchall()}
    gone = {"raters": [rater for rater in person.raters if rater not in kept]}
    cursor.execute(f"DELETE FROM given_again WHERE label_id IN (SELECT id FROM labels WHERE {_THEIRS})", gone)
    for table in tables_with(cursor, "rater_id"):
        cursor.execute(f"DELETE FROM {table} WHERE {_THEIRS}", gone)
    cursor.execute("DELETE FROM raters WHERE id = ANY($raters::INTEGER[])", gone)
    for study in studies:
        here = person.names if study in person.raters.values() else person.sign_ins
        edit_json(cursor, study, "plans", "plan", partial(_without_quotas, here))
        if study in person.raters.values():
            for name, pseudonym in pseudonyms.items():
                edit_metadata(cursor, study, name, partial(_replaced, name, pseudonym))
                _rename_files(cursor, study, name, pseudonym)


def _without_quotas(names: list[str], plan: dict[str, Any]) -> object:
    theirs = [key for key in plan.get("quotas", {}) if any(same_name(key, name) for name in names)]
    for key in theirs:
        del plan["quotas"][key]
    return plan


def _replaced(name: str, pseudonym: str, fields: dict[str, object]) -> object:
    """Metadata may have kept a sheet's column under their name, or one that says who labelled."""
    return {
        pseudonym if key == name else key: pseudonym if value == name else value
        for key, value in fields.items()
    }


def _rename_files(cursor: Cursor, study_id: int, name: str, pseudonym: str) -> None:
    """An imported file is often named after whoever filled it in."""
    word = re.compile(
        rf"(?<![^\W\d_]){'[ _.-]?'.join(map(re.escape, name.split()))}(?![^\W\d_])", re.IGNORECASE
    )
    for number, source in cursor.execute(
        "SELECT id, source FROM imports WHERE study_id = ?", [study_id]
    ).fetchall():
        cursor.execute("UPDATE imports SET source = ? WHERE id = ?", [word.sub(pseudonym, source), number])
