"""Storing judges' calls with their labels, and reading them back."""

from collections.abc import Container

import pyarrow as pa

from eyetoeye.model.judge import Call, surviving
from eyetoeye.model.label import Label
from eyetoeye.model.task import Task
from eyetoeye.store.access import Cursor, Database, operation
from eyetoeye.store.items import key_list
from eyetoeye.store.judges import judge_row
from eyetoeye.store.labels import label_rows
from eyetoeye.store.studies import study_row

_OF_LABELS = ("job", "values", "rationale", "confidences")


@operation
def save_calls(db: Database, judge_id: int, study_id: int, asked: Task, calls: list[Call]) -> None:
    """Store calls with their labels. `asked` is the rubric that the judge was given."""
    labels = [label for call in calls for label in _labels(judge_id, call)]
    if len(asked.criteria) > 1:
        labels = _without_lost_answers(db, judge_id, labels)
    with db.writing():
        standing = {criterion.name for criterion in surviving(asked, _task(db, judge_id, study_id))}
        there = _with_texts(db, {call.job.key for call in calls})
        kept = label_rows(
            study_id, (one for one in labels if one.criterion in standing and one.item_key in there)
        )
        rows = _rows(judge_id, study_id, calls, counting=there)
        db.append({"calls": rows, "labels": kept}, study_id)
    db.stored_text(sum(len(call.prompt or "") + len(call.reply or "") for call in calls))


@operation
def save_trials(db: Database, judge_id: int, study_id: int, calls: list[Call]) -> None:
    """Store calls that give no labels, so that the judge's cost and budget include them."""
    with db.writing():
        _task(db, judge_id, study_id)
        db.append({"calls": _rows(judge_id, study_id, calls, counting=())}, study_id)


@operation
def stored_ids(db: Database, judge_id: int, ids: list[str]) -> set[str]:
    with db.read() as cursor:
        cursor.execute("SELECT id FROM calls WHERE rater_id = ? AND id = ANY(?)", [judge_id, ids])
        return {call_id for (call_id,) in cursor.fetchall()}


def _with_texts(db: Database, keys: set[int]) -> set[int]:
    """A reply that waited in a spool may be about an item whose import has been undone since."""
    with db.read() as cursor:
        cursor.execute(f"SELECT key, length_a FROM items WHERE key IN ({key_list(keys)})")
        return {key for key, length in cursor.fetchall() if length is not None}


def _without_lost_answers(db: Database, judge_id: int, labels: list[Label]) -> list[Label]:
    """`labels` without the failures of a retry on criteria that the first call did label."""
    keys = {label.item_key for label in labels if label.value is None}
    if not keys:
        return labels
    scope = f"rater_id = {int(judge_id)} AND item_key IN ({key_list(keys)})"
    with db.read() as cursor:
        cursor.execute(
            f"""SELECT item_key, criterion, shown_first, repeat FROM labels WHERE {scope} AND status = 'ok'
            AND source IN (SELECT id FROM calls WHERE {scope} AND NOT counts)"""
        )
        answered = set(cursor.fetchall())
    return [
        label
        for label in labels
        if label.value is not None
        or (label.item_key, label.criterion, label.shown_first, label.repeat) not in answered
    ]


def _task(db: Database, judge_id: int, study_id: int) -> Task:
    """The study's task now. Raises if the judge is gone, so that a write leaves no orphans."""

    def find(cursor: Cursor) -> Task:
        judge_row(cursor, judge_id)
        return study_row(cursor, study_id).whole_task

    return db.cached(("task of judge", judge_id), find)


def _rows(
    judge_id: int, study_id: int, calls: list[Call], *, counting: Container[int]
) -> list[dict[str, object]]:
    shared = {"study_id": study_id, "rater_id": judge_id}
    return [
        {name: value for name, value in vars(call).items() if name not in _OF_LABELS}
        | {"item_key": call.job.key, "shown_first": call.job.shown_first, "repeat": call.job.repeat}
        | {"counts": call.job.key in counting}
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
            confidence=None if value is None else call.confidences.get(criterion),
        )
        for criterion, value in call.values.items()
    ]


@operation
def call_table(
    db: Database, judge_id: int, failed_only: bool, limit: int | None, retried: bool = True
) -> pa.Table:
    """The judge's calls, newest first. `retried` keeps the failures that no longer count."""
    with db.read() as cursor:
        # Narrow columns choose the rows, so that only their texts are read.
        chosen = f"""SELECT rowid FROM calls WHERE rater_id = {int(judge_id)}
            {"AND counts AND status != 'ok'" if failed_only else ""}
            {"" if retried else "AND (counts OR status = 'ok')"}
            {f"ORDER BY rowid DESC LIMIT {int(limit)}" if limit else ""}"""
        return cursor.sql(
            f"""
            SELECT items.id AS item_id, shown_first, repeat, status, cause, error, calls.prompt, reply,
                input_tokens, output_tokens, cost, seconds, created_at, counts
            FROM calls LEFT JOIN items ON key = item_key
            WHERE calls.rowid IN ({chosen}) ORDER BY calls.rowid DESC
            """
        ).to_arrow_table()
