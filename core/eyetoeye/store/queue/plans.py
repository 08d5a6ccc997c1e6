"""A study's plan, and how far its people have come."""

import pyarrow as pa

from eyetoeye.model.plan import Plan
from eyetoeye.store.access import Cursor, Database, operation
from eyetoeye.store.studies import study_row


def study_plan(cursor: Cursor, study_id: int) -> Plan:
    rows = cursor.execute("SELECT plan FROM plans WHERE study_id = ?", [study_id]).fetchall()
    return Plan.model_validate_json(rows[0][0]) if rows else Plan()


@operation
def get_plan(db: Database, study_id: int) -> Plan:
    with db.read() as cursor:
        return study_plan(cursor, study_id)


@operation
def set_plan(db: Database, study_id: int, plan: Plan) -> None:
    with db.write(study_id) as cursor:
        study_row(cursor, study_id)
        cursor.execute("DELETE FROM plans WHERE study_id = ?", [study_id])
        cursor.execute("INSERT INTO plans VALUES (?, ?)", [study_id, plan.model_dump_json()])
        db.mark_queue_stale(study_id)


@operation
def work_done(db: Database, study_id: int) -> pa.Table:
    """One row for each person who has labelled, skipped or flagged anything."""
    with db.read() as cursor:
        return cursor.sql(
            """
            WITH labelled AS (
                SELECT rater_id, count(DISTINCT item_key) AS labelled FROM labels
                WHERE study_id = $study AND status = 'ok' GROUP BY rater_id
            ), answered AS (
                SELECT rater_id, countif(skipped) AS skipped, countif(flagged) AS flagged,
                    median(seconds) FILTER (choices IS NOT NULL) AS seconds_per_item,
                    max(changed_at) AS last_active
                FROM current_answers WHERE study_id = $study GROUP BY rater_id
            )
            SELECT name AS person, coalesce(labelled, 0) AS labelled,
                coalesce(skipped, 0)::BIGINT AS skipped, coalesce(flagged, 0)::BIGINT AS flagged,
                seconds_per_item, last_active, excluded
            FROM labelled FULL JOIN answered USING (rater_id) JOIN raters ON raters.id = rater_id
            WHERE kind = 'human' ORDER BY labelled DESC, name
            """,
            params={"study": study_id},
        ).to_arrow_table()
