"""People's labels, split by prompt into a development set and a sealed test set."""

from typing import Literal

from pydantic import TypeAdapter

from eyetoeye.model.tuning import Improvement, Labelled, Split, StrategyComparison
from eyetoeye.store.access import Database, operation

# A cluster is a hash of the item's texts, so its side does not depend on what is labelled. It changes when
# a prompt turns out to be an instruction, and what a judge was tuned on must not then enter the test set.
# The test set takes only labels that were drawn at random and given unaided.
_LABELS = """(
    SELECT * FROM (
        SELECT key, cluster, position, given.id, criterion, value, rationale, stream, saw_judge,
            CASE WHEN cluster % 2 = 0 OR cluster IN (
                SELECT cluster FROM items
                WHERE key IN (SELECT item_key FROM tuned_items WHERE study_id = $study)
            ) THEN 'development' ELSE 'test' END AS side
        FROM (SELECT * FROM current_labels WHERE study_id = $study AND kind = 'human') AS given
        JOIN current_items ON key = item_key
        WHERE NOT excluded AND status = 'ok' AND length_a IS NOT NULL
    ) AS placed
    WHERE side = 'development'
        OR (coalesce(stream, 'imported') IN ('random', 'imported', 'ranking', 'best-worst') AND NOT saw_judge)
) AS usable"""


@operation
def split(db: Database, study_id: int) -> Split:
    with db.read() as cursor:
        cursor.execute(f"SELECT side, count(DISTINCT key) FROM {_LABELS} GROUP BY 1", {"study": study_id})
        return Split(**{"development": 0, "test": 0} | dict(cursor.fetchall()))


@operation
def labelled(
    db: Database,
    study_id: int,
    side: Literal["development", "test"],
    most: int,
    criteria: list[str] | None = None,
) -> list[Labelled]:
    """The first `most` items of one side, in the seeded order, with their labels on `criteria` or on all."""
    with db.read() as cursor:
        cursor.execute(
            f"""
            SELECT key, cluster, criteria, votes, reasons, written FROM (
                SELECT key, cluster, position, array_agg(criterion ORDER BY id) AS criteria,
                    array_agg(value ORDER BY id) AS votes, array_agg(rationale) AS reasons
                FROM {_LABELS} WHERE side = $side AND ($every OR criterion = ANY($criteria::TEXT[]))
                GROUP BY key, cluster, position
            ) AS voted LEFT JOIN (
                SELECT item_key AS key, array_agg(note) AS written FROM current_answers
                WHERE study_id = $study AND note != ''
                    AND rater_id IN (SELECT id FROM raters WHERE NOT excluded)
                GROUP BY 1
            ) AS noted USING (key)
            ORDER BY position LIMIT $most
            """,
            {
                "study": study_id,
                "side": side,
                "most": most,
                "every": not criteria,
                "criteria": criteria or [],
            },
        )
        found = []
        for key, cluster, asked, votes, reasons, written in cursor.fetchall():
            values: dict[str, list[str]] = {}
            for criterion, vote in zip(asked, votes, strict=True):
                values.setdefault(criterion, []).append(vote)
            notes = sorted(set(filter(None, [*reasons, *(written or [])])))
            found.append(Labelled(key=key, cluster=cluster, values=values, notes=notes))
        return found


@operation
def looks(db: Database, study_id: int) -> list[Improvement | StrategyComparison]:
    """Newest first."""
    adapter: TypeAdapter[Improvement | StrategyComparison] = TypeAdapter(Improvement | StrategyComparison)
    with db.read() as cursor:
        cursor.execute(
            "SELECT result FROM test_looks WHERE study_id = ? ORDER BY created_at DESC", [study_id]
        )
        return [adapter.validate_json(result) for (result,) in cursor.fetchall()]


@operation
def development_items(db: Database, study_id: int) -> dict[str, int]:
    """The key of each labelled item of the development set, by its id."""
    with db.read() as cursor:
        cursor.execute(
            f"""SELECT id, key FROM items
            WHERE key IN (SELECT key FROM {_LABELS} WHERE side = 'development')""",
            {"study": study_id},
        )
        return dict(cursor.fetchall())
