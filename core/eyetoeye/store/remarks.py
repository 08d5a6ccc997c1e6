"""People's flags, skips and notes, taken out of a study and put into its copy."""

import secrets

from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.assignment import PortableRemark
from eyetoeye.store.access import Database, insert_rows, operation, records
from eyetoeye.store.labels import study_raters
from eyetoeye.store.studies import study_row


@operation
def portable(db: Database, study_id: int) -> list[PortableRemark]:
    """Oldest first."""
    with db.read() as cursor:
        cursor.execute(
            """SELECT items.id AS item_id, raters.name AS rater, flagged, skipped, note, shown_first, stream,
                changed_at
            FROM current_answers JOIN assignments USING (study_id, token, item_key, rater_id)
            JOIN items ON items.key = item_key JOIN raters ON raters.id = rater_id
            WHERE current_answers.study_id = ? AND (flagged OR skipped OR note <> '') ORDER BY number""",
            [study_id],
        )
        return [PortableRemark(**row) for row in records(cursor)]


@operation
def add(db: Database, study_id: int, remarks: list[PortableRemark]) -> None:
    """Each becomes an assignment, and an answer to it without labels."""
    with db.write(study_id) as cursor:
        study_row(cursor, study_id)
        keys = dict(cursor.execute("SELECT id, key FROM items WHERE study_id = ?", [study_id]).fetchall())
        raters = {rater.name: rater.id for rater in study_raters(cursor, study_id)}
        assignments, answers = [], []
        for remark in remarks:
            if remark.item_id not in keys or remark.rater not in raters:
                raise EyetoeyeError(f"A flag by {remark.rater!r} on {remark.item_id!r} has no item or rater.")
            token = secrets.token_urlsafe(12)
            both = {"study_id": study_id, "token": token, "created_at": remark.changed_at}
            both |= {"item_key": keys[remark.item_id], "rater_id": raters[remark.rater]}
            assignments.append(both | remark.model_dump(include={"shown_first", "stream"}))
            answers.append(
                both
                | remark.model_dump(include={"flagged", "skipped", "note"})
                | {"id": token, "person": remark.rater, "seconds": 0.0, "judge_shown": False}
            )
        insert_rows(cursor, {"assignments": assignments, "answers": answers})
        db.mark_queue_stale(study_id)
