"""Storing judges' calls with their labels, and summing them up."""

from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection as Cursor

from eyetoeye.errors import EyetoeyeError
from eyetoeye.judge import Call, Judge, JudgeStatus, Stage, surviving
from eyetoeye.label import Label
from eyetoeye.store.access import operation
from eyetoeye.store.database import Database, records
from eyetoeye.store.jobs import all_due_sql, scope_sql
from eyetoeye.store.judges import Lease, judges_of, leases
from eyetoeye.store.labels import insert_labels, insert_rows
from eyetoeye.store.studies import study_row
from eyetoeye.task import Task

_RATE_SECONDS = 120


@operation
def save_calls(db: Database, judge_id: int, study_id: int, asked: Task, calls: list[Call]) -> None:
    """Store calls with their labels. `asked` is the rubric that the judge was given."""
    rows = _rows(judge_id, study_id, calls, counts=True)
    labels = [label for call in calls for label in _labels(judge_id, call)]
    db.give_way()
    with db.write(study_id) as cursor:
        standing = {criterion.name for criterion in surviving(asked, _task(cursor, judge_id, study_id))}
        insert_rows(cursor, "calls", rows)
        insert_labels(cursor, study_id, [label for label in labels if label.criterion in standing])


@operation
def save_trials(db: Database, judge_id: int, study_id: int, calls: list[Call]) -> None:
    """Store calls that give no labels, so that the judge's cost and budget include them."""
    with db.write() as cursor:
        _task(cursor, judge_id, study_id)
        insert_rows(cursor, "calls", _rows(judge_id, study_id, calls, counts=False))


def _task(cursor: Cursor, judge_id: int, study_id: int) -> Task:
    """The study's task now. Raises if the judge is gone, so that a write leaves no orphans."""
    cursor.execute(
        f"SELECT task FROM studies WHERE id = {int(study_id)} "
        f"AND {int(judge_id)} IN (SELECT rater_id FROM judges)"
    )
    if found := cursor.fetchall():
        return Task.model_validate_json(found[0][0])
    raise EyetoeyeError("This judge has been removed.")


def _rows(judge_id: int, study_id: int, calls: list[Call], *, counts: bool) -> list[dict[str, object]]:
    shared = {"study_id": study_id, "rater_id": judge_id, "counts": counts}
    return [
        {name: value for name, value in vars(call).items() if name not in ("job", "values", "rationale")}
        | {"item_key": call.job.key, "shown_first": call.job.shown_first, "repeat": call.job.repeat}
        | shared
        for call in calls
    ]


def _labels(judge_id: int, call: Call) -> list[Label]:
    return [
        Label(
            item_key=call.job.key,
            rater_id=judge_id,
            criterion=criterion,
            value=value,
            status=call.status if value is None else "ok",
            shown_first=call.job.shown_first,
            repeat=call.job.repeat,
            rationale=call.rationale or call.error,
            seconds=call.seconds,
            cost=None if call.cost is None else call.cost / len(call.values),
            source=call.id,
        )
        for criterion, value in call.values.items()
    ]


def _totals(cursor: Cursor, judge: Judge) -> dict[str, Any]:
    cursor.execute(
        f"""
        SELECT coalesce(sum(input_tokens), 0) AS input_tokens,
            coalesce(sum(output_tokens), 0) AS output_tokens,
            sum(cost) AS cost, max(cost) AS dearest,
            coalesce(sum(input_tokens) FILTER (cost IS NULL), 0) AS unpriced_input,
            coalesce(sum(output_tokens) FILTER (cost IS NULL), 0) AS unpriced_output,
            count(*) FILTER (recent) AS recent,
            max(age + coalesce(seconds, 0)) FILTER (recent) AS recent_seconds
        FROM (
            SELECT *, epoch((now() AT TIME ZONE 'UTC') - created_at) AS age,
                counts AND age < {_RATE_SECONDS} AS recent
            FROM calls WHERE rater_id = {judge.id}
        )
        """
    )
    [totals] = records(cursor)
    read, written, price = totals["unpriced_input"], totals["unpriced_output"], judge.limits.price
    totals["spent"] = totals["cost"] or 0.0
    if price:  # One that was given later covers the calls before it.
        totals["spent"] += (read * price[0] + written * price[1]) / 1e6
    if read:
        totals["cost"] = totals["spent"] if price else None
    return totals


@operation
def spending(db: Database, judge: Judge) -> tuple[float, float | None]:
    """US dollars known to be spent in all, and for the dearest call."""
    with db.read() as cursor:
        totals = _totals(cursor, judge)
        return totals["spent"], totals["dearest"]


@operation
def usual_output(db: Database, judge_id: int) -> float | None:
    """The mean length of the judge's replies so far, in tokens."""
    with db.read() as cursor:
        [(mean,)] = cursor.execute(
            "SELECT avg(output_tokens) FROM calls WHERE rater_id = ?", [judge_id]
        ).fetchall()
        return None if mean is None else float(mean)


@operation
def statuses(db: Database, study_id: int, only: int | None = None) -> list[JudgeStatus]:
    with db.read() as cursor:
        task = study_row(cursor, study_id).task
        return [
            _status(cursor, judge, task, leases(db).current(judge.id))
            for judge in judges_of(cursor, study_id)
            if only in (None, judge.id)
        ]


def _progress(cursor: Cursor, judge: Judge) -> tuple[int, int, dict[str, int]]:
    """Calls done, calls in all, and failures by cause, within the judge's limits."""
    limits, scope = judge.limits, scope_sql(judge)
    [(items,)] = cursor.execute(f"SELECT count(*) FROM ({scope})").fetchall()
    total = items * limits.repeats * (2 if judge.settings.orders == "both" else 1)
    made = f"FROM calls WHERE rater_id = {judge.id} AND counts AND repeat < {limits.repeats}"
    if limits.labelled_only or limits.sample:
        made += f" AND item_key IN (SELECT key FROM ({scope}))"
    if judge.settings.members:  # A panel votes again when a member's label changes.
        made = f"""FROM (SELECT item_key, arg_max_null(cause, created_at) AS cause {made} GROUP BY 1)
            WHERE item_key NOT IN (SELECT key FROM ({all_due_sql(cursor, judge)}))"""
    by_cause = dict(cursor.execute(f"SELECT cause, count(*) {made} GROUP BY 1 ORDER BY 2 DESC, 1").fetchall())
    done = min(total, sum(by_cause.values()))
    return done, total, {cause: count for cause, count in by_cause.items() if cause}


def _stage(judge: Judge, *, finished: bool, busy: bool) -> Stage:
    if finished:
        return "done"
    if judge.state == "paused" or judge.state == "stopped":
        return judge.state
    return "running" if busy else "queued" if judge.state == "active" else "paused"


def _status(cursor: Cursor, judge: Judge, task: Task, lease: Lease | None) -> JudgeStatus:
    done, total, failures = _progress(cursor, judge)
    totals = _totals(cursor, judge)
    rate = totals["recent"] / totals["recent_seconds"] if lease and totals["recent_seconds"] else None
    state = _stage(judge, finished=done == total > 0, busy=lease is not None)
    return JudgeStatus(
        name=judge.name,
        model=judge.settings.model,
        state=state,
        problem=judge.problem if state == "stopped" else None,
        done=done,
        total=total,
        failures=failures,
        input_tokens=totals["input_tokens"],
        output_tokens=totals["output_tokens"],
        cost=totals["cost"],
        calls_per_second=rate,
        seconds_left=(total - done) / rate if rate else None,
        activity=lease.activity if lease else None,
        activity_share=lease.share if lease else None,
        rubric_changed=task != judge.settings.task,
    )


@operation
def call_table(db: Database, judge_id: int, failed_only: bool, limit: int | None) -> pa.Table:
    """The judge's calls, newest first."""
    with db.read() as cursor:
        # Narrow columns choose the rows, so that only their texts are read.
        chosen = f"""SELECT rowid FROM calls WHERE rater_id = {int(judge_id)}
            {"AND counts AND status != 'ok'" if failed_only else ""}
            {f"ORDER BY rowid DESC LIMIT {int(limit)}" if limit else ""}"""
        return cursor.sql(
            f"""
            SELECT items.id AS item_id, shown_first, repeat, status, cause, error, calls.prompt, reply,
                input_tokens, output_tokens, cost, seconds, created_at, counts
            FROM calls LEFT JOIN items ON key = item_key
            WHERE calls.rowid IN ({chosen}) ORDER BY calls.rowid DESC
            """
        ).to_arrow_table()


@operation
def repeat_agreement(db: Database, judge_id: int) -> pa.Table:
    """By criterion and prompt: how many pairs of runs answered the very same question, and how many alike."""
    with db.read() as cursor:
        return cursor.sql(
            f"""
            WITH answers AS (
                SELECT item_key, criterion, coalesce(shown_first, '') AS side, repeat,
                    arg_max_null(value, id) AS value
                FROM labels WHERE rater_id = {int(judge_id)} GROUP BY ALL
            )
            SELECT criterion, cluster, count(*) AS pairs, count(*) FILTER (one.value = other.value) AS alike
            FROM answers AS one JOIN answers AS other USING (item_key, criterion, side)
            JOIN items ON key = item_key
            WHERE one.repeat < other.repeat AND one.value IS NOT NULL AND other.value IS NOT NULL GROUP BY ALL
            """
        ).to_arrow_table()
