"""How people's labels came about, and what was left out: for the methods paragraph."""

from eyetoeye.model.record import Record
from eyetoeye.store.access import Database, operation, records


class Effort(Record):
    served: int
    """Labels that were given on the labelling page."""
    timed: int
    median_seconds: float | None


class Omissions(Record):
    excluded: int
    """Excluded people's labels."""
    skips: int
    removed: int
    removed_labelled: int


@operation
def of_labels(db: Database, study_id: int, ids: list[int]) -> Effort:
    with db.read() as cursor:
        cursor.execute(
            """
            SELECT count(answers.id) AS served, count(*) FILTER (WHERE labels.seconds > 0) AS timed,
                percentile_cont(0.5) WITHIN GROUP (ORDER BY nullif(labels.seconds, 0)) AS median_seconds
            FROM labels LEFT JOIN answers ON answers.id = labels.source AND answers.study_id = labels.study_id
            WHERE labels.study_id = ?
                AND labels.id IN (SELECT CAST(unnest(string_to_array(?, ',')) AS BIGINT))
            """,
            # A list of a million is bound far more slowly than its text.
            [study_id, ",".join(map(str, ids))],
        )
        return Effort(**records(cursor)[0])


@operation
def omissions(db: Database, study_id: int) -> Omissions:
    with db.read() as cursor:
        cursor.execute(
            """
            WITH people AS (SELECT id, excluded FROM raters WHERE study_id = $1 AND kind = 'human'),
                removed AS (SELECT key FROM items WHERE study_id = $1 AND removed_at IS NOT NULL)
            SELECT
                (SELECT count(*) FROM (
                    SELECT DISTINCT item_key, rater_id, criterion FROM labels
                    WHERE study_id = $1 AND rater_id IN (SELECT id FROM people WHERE excluded)
                        AND item_key NOT IN (SELECT key FROM removed)
                        AND criterion NOT IN (SELECT criterion FROM retired_criteria WHERE study_id = $1)
                ) AS given) AS excluded,
                (SELECT count(*) FROM current_answers
                    WHERE study_id = $1 AND skipped AND rater_id IN (SELECT id FROM people WHERE NOT excluded)
                        AND item_key NOT IN (SELECT key FROM removed)) AS skips,
                (SELECT count(*) FROM removed) AS removed,
                (SELECT count(DISTINCT item_key) FROM labels
                    WHERE study_id = $1 AND item_key IN (SELECT key FROM removed)
                        AND rater_id IN (SELECT id FROM people)) AS removed_labelled
            """,
            [study_id],
        )
        return Omissions(**records(cursor)[0])
