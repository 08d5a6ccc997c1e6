"""Raters, and appending their labels."""

import json
from collections.abc import Iterable

from eyetoeye.errors import EyetoeyeError, unknown
from eyetoeye.model.label import HUMANS, Label, Rater, RaterKind, check_kind
from eyetoeye.model.record import checked_name
from eyetoeye.store.access import Cursor, Database, operation, records


def label_rows(study_id: int, labels: Iterable[Label]) -> list[dict[str, object]]:
    return [{"study_id": study_id, **vars(label)} for label in labels]


def study_raters(cursor: Cursor, study_id: int) -> list[Rater]:
    cursor.execute("SELECT * EXCLUDE (study_id) FROM raters WHERE study_id = ? ORDER BY id", [study_id])
    return [Rater(**row | {"settings": json.loads(row["settings"])}) for row in records(cursor)]


def rater_id(cursor: Cursor, study_id: int, name: str, kind: RaterKind, settings: str = "{}") -> int:
    """The rater's id, creating the rater if need be. A name belongs to one kind of rater."""
    name = checked_name(name, "rater")
    if name == HUMANS:
        raise EyetoeyeError(f"{HUMANS!r} names all people together in reports. Choose another name.")
    cursor.execute("SELECT id, kind FROM raters WHERE study_id = ? AND name = ?", [study_id, name])
    [(found, found_kind)] = (
        cursor.fetchall()
        or cursor.execute(
            "INSERT INTO raters (study_id, name, kind, settings) VALUES (?, ?, ?, ?) RETURNING id, kind",
            [study_id, name, kind, settings],
        ).fetchall()
    )
    check_kind(name, found_kind, kind)
    return int(found)


def _update_rater(db: Database, study_id: int, name: str, column: str, value: object) -> None:
    with db.write(study_id) as cursor:
        names = [rater.name for rater in study_raters(cursor, study_id)]
        if name not in names:
            raise unknown("rater", name, names)
        cursor.execute(
            f"UPDATE raters SET {column} = ? WHERE study_id = ? AND name = ?", [value, study_id, name]
        )


@operation
def raters(db: Database, study_id: int) -> list[Rater]:
    with db.read() as cursor:
        return study_raters(cursor, study_id)


@operation
def set_excluded(db: Database, study_id: int, name: str, excluded: bool) -> None:
    _update_rater(db, study_id, name, "excluded", excluded)
    db.mark_queue_stale(study_id)


@operation
def set_family(db: Database, study_id: int, name: str, models: list[str]) -> None:
    _update_rater(db, study_id, name, "family", models)
