"""The researcher's side of a crowd: its link, and reviewing its workers."""

import secrets
from collections import defaultdict

from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.assignment import Opinion
from eyetoeye.model.crowd import Crowd, Recruitment, Worker
from eyetoeye.model.record import Record
from eyetoeye.model.task import Criterion
from eyetoeye.store import people
from eyetoeye.store.access import Cursor, Database, operation, records
from eyetoeye.store.items import IS_ASKED, key_list
from eyetoeye.store.labels import rater_id
from eyetoeye.store.queue import shifts
from eyetoeye.store.studies import study_row

_WORKER_COLUMNS = [name for name in Worker.model_fields if name != "rater"]
_GOLD = "current_labels WHERE study_id = ? AND kind = 'gold' AND status = 'ok' AND NOT excluded"


class CrowdRow(Record):
    study_id: int
    key: str
    crowd: Crowd
    closed: bool
    taken: int
    """Places under the cap."""


class WorkerRow(Record):
    worker: Worker
    excluded: bool
    labelled: int
    """Without the checks."""
    seconds_per_item: float | None
    checks: int
    """Those that they have answered."""
    checks_passed: int

    @property
    def status(self) -> str:
        if self.excluded or self.worker.approved:
            return "excluded" if self.excluded else "approved"
        return "finished" if self.worker.finished_at else "started"


def crowd_row(cursor: Cursor, column: str, value: object) -> CrowdRow | None:
    cursor.execute(
        f"""SELECT study_id, key, settings, closed, (
            SELECT count(*) FROM workers JOIN raters ON raters.id = rater_id
            WHERE workers.study_id = crowds.study_id AND NOT excluded
        ) AS taken FROM crowds WHERE {column} = ?""",
        [value],
    )
    for row in records(cursor):
        return CrowdRow(crowd=Crowd.model_validate_json(row.pop("settings")), **row)
    return None


def workers_of(cursor: Cursor, study_id: int, person: str | None = None) -> dict[int, Worker]:
    """By rater, in the order of their coming. With `person`, only the one who signs in under that name."""
    cursor.execute(
        f"""SELECT rater_id, name AS rater, {", ".join(_WORKER_COLUMNS)}
        FROM workers JOIN raters ON raters.id = rater_id
        WHERE workers.study_id = $study AND ($person::VARCHAR IS NULL OR person = $person)
        ORDER BY consented_at, rater_id""",
        {"study": study_id, "person": person},
    )
    return {row.pop("rater_id"): Worker(**row) for row in records(cursor)}


def gold_answers(cursor: Cursor, study_id: int, keys: tuple[int, ...]) -> dict[int, Opinion]:
    """The latest gold label on each criterion, with the rationales as the note."""
    cursor.execute(
        f"""SELECT item_key, criterion, value, rationale FROM {_GOLD}
        AND item_key IN ({key_list(keys)}) ORDER BY id""",
        [study_id],
    )
    found: defaultdict[int, dict[str, tuple[str, str | None]]] = defaultdict(dict)
    for key, criterion, value, rationale in cursor.fetchall():
        found[key][criterion] = value, rationale
    return {
        key: Opinion(
            choices={criterion: value for criterion, (value, _) in gold.items()},
            note="\n".join(dict.fromkeys(why for _, why in gold.values() if why)),
        )
        for key, gold in found.items()
    }


@operation
def find(db: Database, study_id: int) -> CrowdRow | None:
    with db.read() as cursor:
        return crowd_row(cursor, "study_id", study_id)


@operation
def gold_ids(db: Database, study_id: int) -> list[str]:
    """In the seeded order. Adjudicated items are left out: people disagreed on them, so they test nobody."""
    with db.read() as cursor:
        cursor.execute(
            f"""SELECT id FROM current_items WHERE {IS_ASKED} AND key IN (
                SELECT item_key FROM {_GOLD} AND stream IS DISTINCT FROM 'adjudication'
            ) ORDER BY position DESC, key""",
            [study_id],
        )
        return [item_id for (item_id,) in cursor.fetchall()]


def _insert(cursor: Cursor, study_id: int, crowd: Crowd, *, closed: bool) -> None:
    cursor.execute(
        "INSERT INTO crowds (study_id, key, settings, closed) VALUES (?, ?, ?, ?)",
        [study_id, secrets.token_hex(12), crowd.model_dump_json(), closed],
    )


def _check_design(cursor: Cursor, study_id: int, crowd: Crowd) -> None:
    if workers_of(cursor, study_id):
        raise EyetoeyeError(
            "Workers have begun, so the items, checks and practice must stay as they are. "
            "If that was your own trial, erase that worker with their labels first."
        )
    for item_id in (*crowd.checks, *crowd.practice):
        if not gold_answers(cursor, study_id, shifts.queued_keys(cursor, study_id, [item_id])):
            raise EyetoeyeError(f"This study has no item {item_id!r} with text and a gold label.")
    others = shifts.queued_count(cursor, study_id) - len(crowd.checks) - len(crowd.practice)
    if others < crowd.items:
        raise EyetoeyeError(
            f"Each worker is to label {crowd.items:,} items, but besides checks and practice "
            f"the study has {others:,}."
        )


@operation
def open_link(db: Database, study_id: int, crowd: Crowd) -> None:
    """The link stays the same when it is opened again."""
    with db.write(study_id) as cursor:
        study_row(cursor, study_id)
        before, design = shifts.study_crowd(cursor, study_id), {"items", "checks", "practice"}
        if not before or before.model_dump(include=design) != crowd.model_dump(include=design):
            _check_design(cursor, study_id, crowd)
        if before:
            cursor.execute(
                "UPDATE crowds SET settings = ?, closed = false WHERE study_id = ?",
                [crowd.model_dump_json(), study_id],
            )
        else:
            _insert(cursor, study_id, crowd, closed=False)
        db.mark_queue_stale(study_id)


@operation
def close_link(db: Database, study_id: int) -> None:
    with db.write() as cursor:
        if not shifts.study_crowd(cursor, study_id):
            raise EyetoeyeError("This study has no link for a crowd.")
        cursor.execute("UPDATE crowds SET closed = true WHERE study_id = ?", [study_id])


def passes(criterion: Criterion, value: str, gold: str) -> bool:
    """As for accuracy on gold: equal, or on a continuous scale within a tenth of it."""
    if criterion.scale != "continuous":
        return value == gold
    low, high = criterion.bounds
    return round(abs(float(value) - float(gold)) / (high - low), 9) <= 0.1


@operation
def worker_rows(db: Database, study_id: int) -> list[WorkerRow]:
    with db.read() as cursor:
        if not (workers := workers_of(cursor, study_id)):
            return []
        task, checks = study_row(cursor, study_id).task, shifts.load(cursor, study_id).checks
        gold = gold_answers(cursor, study_id, checks)
        theirs = "study_id = $1 AND rater_id IN (SELECT rater_id FROM workers WHERE study_id = $1)"
        cursor.execute(
            f"""SELECT rater_id, item_key, criterion, value FROM current_labels
            WHERE {theirs} AND status = 'ok' AND item_key IN ({key_list(gold)})""",
            [study_id],
        )
        passed: defaultdict[int, dict[int, bool]] = defaultdict(dict)
        for rater, key, criterion, value in cursor.fetchall():
            if (right := gold[key].choices.get(criterion)) is not None:
                so_far = passed[rater].get(key, True)
                passed[rater][key] = so_far and passes(task.criterion(criterion), value, right)
        cursor.execute(
            f"""SELECT raters.id, excluded, count(item_key),
                percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds)
            FROM raters LEFT JOIN (
                SELECT rater_id, item_key, max(seconds) AS seconds FROM labels
                WHERE {theirs} AND stream IS DISTINCT FROM 'gold' GROUP BY rater_id, item_key
            ) AS given ON rater_id = raters.id WHERE study_id = $1 GROUP BY raters.id, excluded""",
            [study_id],
        )
        work = {rater: rest for rater, *rest in cursor.fetchall()}
    return [
        WorkerRow(
            worker=worker,
            **dict(zip(("excluded", "labelled", "seconds_per_item"), work[rater], strict=True)),
            checks=len(passed[rater]),
            checks_passed=sum(passed[rater].values()),
        )
        for rater, worker in workers.items()
    ]


def _raters(cursor: Cursor, study_id: int, ids: list[str]) -> list[int]:
    """By the platform's id, in any case, or by the rater's name, which no worker can choose."""
    workers = workers_of(cursor, study_id)
    known = {one.worker_id.casefold(): rater for rater, one in workers.items() if one.worker_id}
    known |= {one.rater.casefold(): rater for rater, one in workers.items()}
    if missing := [each for each in ids if each.casefold() not in known]:
        raise EyetoeyeError(f"No worker of this study has the id {', '.join(map(repr, missing))}.")
    return [known[each.casefold()] for each in ids]


@operation
def review(db: Database, study_id: int, ids: list[str], approved: bool) -> None:
    """Approve the workers, or exclude them. Each undoes the other."""
    with db.write(study_id) as cursor:
        raters = key_list(_raters(cursor, study_id, ids))
        cursor.execute(f"UPDATE workers SET approved = ? WHERE rater_id IN ({raters})", [approved])
        cursor.execute(f"UPDATE raters SET excluded = ? WHERE id IN ({raters})", [not approved])
        db.mark_queue_stale(study_id)


@operation
def readmit(db: Database, study_id: int, worker_id: str) -> str:
    """The secret of a personal link for the worker. Their other sign-ins end."""
    with people.changing(db) as cursor:
        cursor.execute(
            "SELECT person FROM workers JOIN memberships USING (study_id, person) WHERE rater_id = ?",
            _raters(cursor, study_id, [worker_id]),
        )
        for (person,) in cursor.fetchall():
            cursor.execute("DELETE FROM credentials WHERE person = ?", [person])
            return people.issue(cursor, "link", person)
        raise EyetoeyeError(f"{worker_id} was revoked, or worked in the study that this one is a copy of.")


@operation
def dismiss(db: Database, study_id: int) -> None:
    """Before a study is deleted: forget the people who exist only as its workers."""
    with people.changing(db) as cursor:
        cursor.execute(
            """SELECT name FROM people WHERE NOT admin
                AND name IN (SELECT person FROM workers WHERE study_id = $1)
                AND name NOT IN (SELECT person FROM memberships WHERE study_id <> $1)""",
            [study_id],
        )
        names = [name for (name,) in cursor.fetchall()]
        for table, column in (("credentials", "person"), ("memberships", "person"), ("people", "name")):
            cursor.execute(f"DELETE FROM {table} WHERE {column} = ANY(?::VARCHAR[])", [names])


@operation
def portable(db: Database, study_id: int) -> Recruitment | None:
    with db.read() as cursor:
        if not (crowd := shifts.study_crowd(cursor, study_id)):
            return None
        return Recruitment(crowd=crowd, workers=tuple(workers_of(cursor, study_id).values()))


@operation
def restore(db: Database, study_id: int, recruitment: Recruitment) -> None:
    """Give a new study its crowd, with a link of its own that is closed."""
    with db.write(study_id) as cursor:
        _insert(cursor, study_id, recruitment.crowd, closed=True)
        for worker in recruitment.workers:
            row = {"study_id": study_id, "rater_id": rater_id(cursor, study_id, worker.rater, "human")}
            row |= worker.model_dump(include=set(_WORKER_COLUMNS))
            cursor.execute(
                f"INSERT INTO workers ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})",
                list(row.values()),
            )
        db.mark_queue_stale(study_id)
