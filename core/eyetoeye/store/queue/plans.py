"""A study's plan, and how far its people have come."""

import pyarrow as pa

from eyetoeye.errors import EyetoeyeError, unknown
from eyetoeye.model.person import OWNER
from eyetoeye.model.plan import Completion, Plan
from eyetoeye.model.ranking import FEWEST_RESPONSES, MOST_RESPONSES, unrankable
from eyetoeye.store.access import Cursor, Database, operation
from eyetoeye.store.items import IS_ASKED
from eyetoeye.store.labels import present_name, study_raters
from eyetoeye.store.queue import rankings
from eyetoeye.store.studies import study_row


def study_plan(cursor: Cursor, study_id: int) -> Plan:
    rows = cursor.execute("SELECT plan FROM plans WHERE study_id = ?", [study_id]).fetchall()
    return Plan.model_validate_json(rows[0][0]) if rows else Plan()


@operation
def get_plan(db: Database, study_id: int) -> Plan:
    with db.read() as cursor:
        return study_plan(cursor, study_id)


def _store_plan(cursor: Cursor, study_id: int, plan: Plan) -> None:
    study_row(cursor, study_id)
    cursor.execute("DELETE FROM plans WHERE study_id = ?", [study_id])
    cursor.execute("INSERT INTO plans VALUES (?, ?)", [study_id, plan.model_dump_json()])


@operation
def set_plan(db: Database, study_id: int, plan: Plan) -> None:
    with db.write(study_id) as cursor:
        _store_plan(cursor, study_id, plan)
        db.mark_queue_stale(study_id)


@operation
def change_plan(db: Database, study_id: int, wanted: Plan, fields: list[str]) -> Plan:
    """Take only `fields` from `wanted`, so that someone else's change to another field stands."""
    with db.write(study_id) as cursor:
        changes = wanted.model_dump(include=set(fields))
        plan = Plan.checked(study_plan(cursor, study_id).model_dump() | changes, "The plan")
        judges = [rater.name for rater in study_raters(cursor, study_id) if rater.kind == "judge"]
        if changes.get("draw_by") not in (None, *judges):
            raise unknown("judge", changes["draw_by"], judges)
        if changes.get("draw_criterion") is not None:
            study_row(cursor, study_id).task.criterion(changes["draw_criterion"])
        if changes.get("ask", "pairs") != "pairs":
            _check_rankable(cursor, study_id)
        _store_plan(cursor, study_id, plan)
        db.mark_queue_stale(study_id)
    return plan


def _check_rankable(cursor: Cursor, study_id: int) -> None:
    if names := unrankable(study_row(cursor, study_id).task):
        raise EyetoeyeError(
            f"A ranking answers only preferences between responses, and {names[0]!r} is not one."
        )
    if rankings.lacks_cards(cursor, study_id):
        raise EyetoeyeError(
            f"No prompt here has pairs among {FEWEST_RESPONSES} to {MOST_RESPONSES} different responses, "
            "so there is nothing to rank."
        )


def _admins(cursor: Cursor, study_id: int) -> set[str]:
    """By the names that they label under in this study."""
    names = [name for (name,) in cursor.execute("SELECT name FROM people WHERE admin").fetchall()]
    return {present_name(cursor, study_id, name) for name in (OWNER.name, *names)}


@operation
def names_for_quotas(db: Database, study_id: int) -> list[str]:
    """The study's people, and the admins, who may label anywhere."""
    with db.read() as cursor:
        people = {rater.name for rater in study_raters(cursor, study_id) if rater.kind == "human"}
        return sorted(people | _admins(cursor, study_id))


@operation
def completion(db: Database, study_id: int) -> Completion:
    """Where the plan says "everyone", that is whoever is invited, and the admins who have taken part."""
    with db.read() as cursor:
        plan = study_plan(cursor, study_id)
        # A crowd's workers label only their shift, so they are no part of "everyone".
        cursor.execute(
            """SELECT person FROM memberships WHERE study_id = $1
            EXCEPT SELECT person FROM workers WHERE study_id = $1""",
            [study_id],
        )
        invited = {present_name(cursor, study_id, person) for (person,) in cursor.fetchall()}
        cursor.execute(
            """SELECT name FROM raters WHERE id IN (
                SELECT rater_id FROM answers WHERE study_id = $1
                UNION SELECT rater_id FROM labels WHERE study_id = $1)""",
            [study_id],
        )
        started = {name for (name,) in cursor.fetchall()}
        present = invited | (_admins(cursor, study_id) & started)
        people = [r for r in study_raters(cursor, study_id) if r.kind == "human" and not r.excluded]
        team = [] if plan.labels_per_item else [rater.id for rater in people if rater.name in present]
        queued = f"current_items WHERE study_id = $study AND {IS_ASKED}"
        [(items,)] = cursor.execute(f"SELECT count(*) FROM {queued}", {"study": study_id}).fetchall()
        cards = rankings.load(cursor, study_row(cursor, study_id), plan)
        items -= len(cards.hidden)
        done = [(rater, key) for rater, keys in cards.done.items() for key in keys]
        # The overlapping items are those that `Queue` chooses.
        cursor.execute(
            f"""WITH queued AS (
                SELECT key, row_number() OVER (ORDER BY position % 4294967296) <= $overlapping AS shared
                FROM {queued} AND key NOT IN (SELECT unnest($hidden::BIGINT[]))
            ), answered AS (
                SELECT item_key, rater_id, stream FROM labels WHERE study_id = $study AND status = 'ok'
                    AND item_key NOT IN (SELECT unnest($leads::BIGINT[]))
                UNION ALL SELECT unnest($done::BIGINT[]), unnest($done_by::INTEGER[]), NULL::VARCHAR
            ), places AS (
                SELECT CASE WHEN shared THEN $wanted ELSE 1 END AS wanted, count(DISTINCT rater_id) FILTER (
                    WHERE CASE WHEN shared AND $everyone THEN rater_id = ANY($team::INTEGER[])
                        ELSE stream IS DISTINCT FROM 'gold' END) AS filled
                FROM queued LEFT JOIN answered ON item_key = key AND rater_id = ANY($people::INTEGER[])
                GROUP BY key, shared
            )
            SELECT count(*) FILTER (WHERE filled >= wanted), coalesce(sum(wanted), 0),
                coalesce(sum(least(filled, wanted)), 0) FROM places""",
            {
                "study": study_id,
                "overlapping": round(plan.overlap * items),
                "wanted": plan.labels_per_item or len(team) or 1,
                "everyone": bool(team),
                "team": team,
                "hidden": list(cards.hidden),
                "leads": list(cards.by_lead),
                "done": [key for _, key in done],
                "done_by": [rater for rater, _ in done],
                "people": [rater.id for rater in people],
            },
        )
        [(items_done, labels, labels_done)] = cursor.fetchall()
    return Completion(
        items=items,
        items_done=items_done,
        labels=labels,
        labels_done=labels_done,
        not_started=tuple(sorted(invited - started)),
    )


@operation
def work_done(db: Database, study_id: int) -> pa.Table:
    """One row for each person who has labelled, skipped or flagged anything."""
    with db.read() as cursor:
        # Judges are left out before the counting too, since half of its time would go to their labels.
        return cursor.sql(
            """
            WITH labelled AS (
                SELECT rater_id, count(DISTINCT item_key) AS labelled FROM labels
                WHERE study_id = $study AND status = 'ok'
                    AND rater_id IN (SELECT id FROM raters WHERE study_id = $study AND kind = 'human')
                GROUP BY rater_id
            ), answered AS (
                SELECT rater_id, count(*) FILTER (WHERE skipped) AS skipped,
                    count(*) FILTER (WHERE flagged) AS flagged,
                    percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds)
                        FILTER (WHERE choices IS NOT NULL) AS seconds_per_item,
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
