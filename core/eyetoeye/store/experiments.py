"""An experiment's inputs, and the lease that lets one run at a time work on it."""

import json

from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.checking import Question
from eyetoeye.model.experiment import Arm, Document, Experiment, Inputs, Run, RunProgress, Setup
from eyetoeye.store.access import Cursor, Database, insert_rows, operation
from eyetoeye.store.leases import Leases
from eyetoeye.store.studies import study_row

_INTERRUPTED = "The run was interrupted."


def _leases(db: Database) -> Leases[RunProgress]:
    return db.memory("experiment leases", Leases[RunProgress])


def _asked_to_stop(db: Database) -> set[int]:
    return db.memory("experiments to stop", set[int])


@operation
def create(db: Database, study_id: int, setup: Setup, inputs: Inputs) -> None:
    roles: list[tuple[str, Question | Document]] = [
        *(("game" if question.moves else "question", question) for question in inputs.questions),
        *(("example", example) for example in inputs.examples),
        *(("document", document) for document in inputs.documents),
    ]
    rows = [
        {"study_id": study_id, "role": role, "position": position, "body": record.model_dump_json()}
        for position, (role, record) in enumerate(roles)
    ]
    with db.write(study_id) as cursor:
        study_row(cursor, study_id)
        experiment = {"study_id": study_id, "setup": setup.model_dump_json()}
        insert_rows(cursor, {"experiments": [experiment], "experiment_inputs": rows})


@operation
def find(db: Database, study_id: int) -> Experiment | None:
    # First, so that a run that ends meanwhile does not seem interrupted.
    progress = _leases(db).progress(study_id)
    with db.read() as cursor:
        cursor.execute("SELECT setup, arms, run, stopped FROM experiments WHERE study_id = ?", [study_id])
        if not (rows := cursor.fetchall()):
            return None
        cursor.execute(
            "SELECT role, count(*) FROM experiment_inputs WHERE study_id = ? GROUP BY 1", [study_id]
        )
        sizes = dict(cursor.fetchall())
        attempted = cursor.execute(
            "SELECT 1 FROM generations WHERE study_id = ? LIMIT 1", [study_id]
        ).fetchall()
    [(setup, arms, run, stopped)] = rows
    return Experiment(
        setup=json.loads(setup),
        arms=json.loads(arms),
        attempted=bool(attempted),
        run=run and json.loads(run),
        progress=progress,
        stopped=None if progress else stopped,
        **{f"{role}s": sizes.get(role, 0) for role in ("question", "game", "example", "document")},
    )


@operation
def inputs(db: Database, study_id: int) -> Inputs:
    with db.read() as cursor:
        cursor.execute(
            "SELECT role, body FROM experiment_inputs WHERE study_id = ? ORDER BY position", [study_id]
        )
        rows = cursor.fetchall()

    def bodies(*roles: str) -> list[str]:
        return [body for role, body in rows if role in roles]

    return Inputs(
        questions=list(map(Question.model_validate_json, bodies("question", "game"))),
        examples=list(map(Question.model_validate_json, bodies("example"))),
        documents=list(map(Document.model_validate_json, bodies("document"))),
    )


@operation
def set_arms(db: Database, study_id: int, arms: list[Arm]) -> None:
    with db.write() as cursor:
        stored = json.dumps([arm.model_dump() for arm in arms])
        cursor.execute("UPDATE experiments SET arms = ? WHERE study_id = ?", [stored, study_id])


@operation
def created_at(db: Database, study_id: int) -> str:
    """When the study was created, in digits down to the microsecond."""
    with db.read() as cursor:
        study_row(cursor, study_id)
        [(created,)] = cursor.execute("SELECT created_at FROM studies WHERE id = ?", [study_id]).fetchall()
    return f"{created:%Y%m%d%H%M%S%f}"


@operation
def take_lease(db: Database, study_id: int, token: str) -> None:
    with db.write_lock:
        if not _leases(db).take(study_id, token, RunProgress()):
            raise EyetoeyeError("This experiment is already running. Wait for that run, or stop it.")
        _asked_to_stop(db).discard(study_id)


@operation
def release_lease(db: Database, study_id: int, token: str) -> None:
    _leases(db).release(study_id, token)


@operation
def begin_run(db: Database, study_id: int, run: Run) -> None:
    """Store the run and its arms, for the lease's holder. It counts as interrupted until `end_run`."""
    with db.write() as cursor:
        arms = json.dumps([arm.model_dump() for arm in _arms_with(cursor, study_id, run.arms)])
        cursor.execute(
            "UPDATE experiments SET arms = ?, run = ?, stopped = ? WHERE study_id = ?",
            [arms, run.model_dump_json(), _INTERRUPTED, study_id],
        )


def _arms_with(cursor: Cursor, study_id: int, added: list[Arm]) -> list[Arm]:
    """The stored arms and `added`. Raises if that would change the settings of one with a response."""
    study_row(cursor, study_id)
    [(stored,)] = cursor.execute("SELECT arms FROM experiments WHERE study_id = ?", [study_id]).fetchall()
    arms = {arm.name: arm for arm in map(Arm.model_validate, json.loads(stored))}
    cursor.execute(
        "SELECT DISTINCT arm FROM generations WHERE study_id = ? AND status != 'failed'", [study_id]
    )
    begun = {name for (name,) in cursor.fetchall()}
    for arm in added:
        old = arms.get(arm.name, arm)
        if arm.name in begun and old != arm:
            changed = ", ".join(
                f"{name.replace('_', ' ')} {'unset' if value is None else value}"
                for name, value in old
                if value != getattr(arm, name)
            )
            raise EyetoeyeError(
                f"{arm.name} already has responses made with {changed}. "
                "Use the same settings to go on, or a new study to try others."
            )
        arms[arm.name] = arm
    return list(arms.values())


@operation
def renew_run(db: Database, study_id: int, token: str, progress: RunProgress) -> bool:
    """Renew or retake the lease. False if another run has it, or this one was asked to stop."""
    return _leases(db).take(study_id, token, progress) and study_id not in _asked_to_stop(db)


@operation
def stop_run(db: Database, study_id: int) -> None:
    _asked_to_stop(db).add(study_id)


@operation
def end_run(db: Database, study_id: int, token: str, stopped: str | None) -> None:
    with db.write_lock:
        if _leases(db).open_to(study_id, token):
            with db.write(study_id) as cursor:
                cursor.execute("UPDATE experiments SET stopped = ? WHERE study_id = ?", [stopped, study_id])
            _leases(db).release(study_id, token)
