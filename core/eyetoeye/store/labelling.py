"""Saving people's answers and handing out their next items, many browsers to one transaction."""

import json
from collections import defaultdict
from collections.abc import Collection

from duckdb import DuckDBPyConnection as Cursor

from eyetoeye.assignment import Answer, Assignment, Handout, Opinion, Reply, Seat, Visit, criterion_key
from eyetoeye.errors import EyetoeyeError
from eyetoeye.label import Label
from eyetoeye.store.access import operation
from eyetoeye.store.database import Database, records
from eyetoeye.store.disputes import judge_opinions, people_opinions
from eyetoeye.store.items import items_by_key
from eyetoeye.store.labels import label_rows
from eyetoeye.store.queue import Desk, Queue
from eyetoeye.store.queue_loading import ASSIGNMENT_COLUMNS, desk_for, forget_disputes, queue_for, rater_of
from eyetoeye.store.studies import study_row
from eyetoeye.task import Task

_HISTORY_PAGE = 20


@operation
def exchange(db: Database, visits: list[Visit]) -> list[Reply | str]:
    """A reply for each visit, or the reason why it has none. What a reply calls saved is on disk."""
    with db.writing():
        try:
            with db.read() as cursor:
                batch = _Batch(db, cursor, visits)
                replies = batch.replies()
            db.append(batch.rows)
        except BaseException:
            # The queues have run ahead of what was stored.
            for visit in visits:
                db.mark_queue_stale(visit.seat.study_id)
            raise
    for study_id in batch.changed:
        db.mark_changed(study_id)
    return replies


class _Batch:
    """Rows are gathered over all visits, since a statement costs far more than a row."""

    def __init__(self, db: Database, cursor: Cursor, visits: list[Visit]) -> None:
        self.changed: set[int] = set()
        self._db, self._cursor, self._visits = db, cursor, visits
        self.rows: defaultdict[str, list[dict[str, object]]] = defaultdict(list)
        self._stored: set[str] = set()

    def replies(self) -> list[Reply | str]:
        for visit in self._visits:
            if visit.opening and visit.seat.adjudicating:
                forget_disputes(self._db, visit.seat.study_id)
        # Seating may read the tables, so all of it comes before any row is held back.
        seats = [self._seat(visit.seat) for visit in self._visits]
        for visit, seat in zip(self._visits, seats, strict=True):
            if not isinstance(seat, str):
                self._look_for_resent(visit.answers, seat[1])
        served = [
            seat if isinstance(seat, str) else self._serve(visit, *seat)
            for visit, seat in zip(self._visits, seats, strict=True)
        ]
        unsent = [one for entry in served if not isinstance(entry, str) for one in entry[1]]
        items = items_by_key(self._cursor, {assignment.item_key for assignment in unsent})
        replies: list[Reply | str] = []
        for visit, entry in zip(self._visits, served, strict=True):
            if isinstance(entry, str):
                replies.append(entry)
                continue
            reply, assignments = entry
            handouts = [Handout(assignment=one, item=items[one.item_key]) for one in assignments]
            replies.append(reply.model_copy(update={"handouts": _complete(self._cursor, visit, handouts)}))
        return replies

    def _seat(self, seat: Seat) -> tuple[Queue, Desk] | str:
        try:
            queue = queue_for(self._db, self._cursor, seat)
            return queue, desk_for(self._cursor, queue, seat)
        except EyetoeyeError as error:
            return str(error)

    def _look_for_resent(self, answers: list[Answer], desk: Desk) -> None:
        """A stored label ends its lease, so the usual answer, a label on a leased item, must be new."""
        leased = {assignment.token for assignment in desk.leased.values()}
        if ids := _quoted([one.id for one in answers if not (one.choices and one.token in leased)]):
            known = self._cursor.execute(f"SELECT id FROM answers WHERE id IN ({ids})").fetchall()
            self._stored.update(answer_id for (answer_id,) in known)

    def _serve(self, visit: Visit, queue: Queue, desk: Desk) -> tuple[Reply, list[Assignment]]:
        refused, verdicts = {}, []
        saw_judge = desk.saw_judge
        for answer in visit.answers:
            if answer.id in self._stored:
                continue
            try:
                assignment = self._assignment(desk, answer.token)
                choices = _stored_choices(queue.study.task, assignment, answer)
                if choices and visit.seat.adjudicating:
                    _check_undecided(desk, assignment, answer)
            except EyetoeyeError as error:
                refused[answer.id] = str(error)
                continue
            reveal = choices and queue.plan.show_judge
            shown = judge_opinions(self._cursor, queue.study, assignment.item_key) if reveal else []
            if shown:
                verdicts.append((assignment, shown))
                desk.saw_judge = True
            self._keep(visit.seat, assignment, answer, choices, saw_judge=saw_judge, judge_shown=bool(shown))
            if answer.revising and not choices:
                self._change_note(visit.seat.study_id, assignment, answer)
            if choices or answer.skipped:
                queue.settle(desk, assignment, labelled=bool(choices))
        queue.renew(desk, leaving=visit.leaving)
        queue.expire_leases()
        for created in [] if visit.leaving else queue.top_up(desk):
            self.rows["assignments"].append({"study_id": queue.study.id, **vars(created)})
        leased = [] if visit.leaving else list(desk.leased.values())
        reply = Reply(
            task=queue.study.task,
            saved=[answer.id for answer in visit.answers if answer.id in self._stored],
            refused=refused,
            queue=[assignment.token for assignment in leased],
            progress=queue.progress(desk),
            verdicts=verdicts,
        )
        return reply, [assignment for assignment in leased if assignment.token not in visit.have]

    def _assignment(self, desk: Desk, token: str) -> Assignment:
        for assignment in desk.leased.values():
            if assignment.token == token:
                return assignment
        self._cursor.execute(f"SELECT {ASSIGNMENT_COLUMNS} FROM assignments WHERE token = ?", [token])
        for row in records(self._cursor):
            if row["rater_id"] == desk.rater.id:
                return Assignment(**row)
        raise EyetoeyeError("This database has no record of giving you that item.")

    def _keep(
        self,
        seat: Seat,
        assignment: Assignment,
        answer: Answer,
        choices: dict[str, str],
        *,
        saw_judge: bool,
        judge_shown: bool,
    ) -> None:
        self._stored.add(answer.id)
        self.changed.add(seat.study_id)
        self.rows["answers"].append(
            answer.model_dump(exclude={"revising"})
            | {
                "study_id": seat.study_id,
                "item_key": assignment.item_key,
                "rater_id": assignment.rater_id,
                "person": seat.person,
                "choices": json.dumps(choices) if choices else None,
                "judge_shown": judge_shown,
            }
        )
        for criterion, value in choices.items():
            label = Label(
                **assignment.model_dump(exclude={"token"}),
                criterion=criterion,
                value=value,
                rationale=answer.note or None,
                saw_judge=saw_judge,
                seconds=answer.seconds,
                source=answer.id,
            )
            self.rows["labels"] += label_rows(seat.study_id, [label])

    def _change_note(self, study_id: int, assignment: Assignment, answer: Answer) -> None:
        """A label carries its note, so the latest is stored again, otherwise as it stands."""
        whose = {"study_id": study_id, "item_key": assignment.item_key, "rater_id": assignment.rater_id}
        self._cursor.execute(
            f"""SELECT study_id, {", ".join(Label.model_fields)} FROM current_labels
            WHERE study_id = $study_id AND item_key = $item_key AND rater_id = $rater_id""",
            whose,
        )
        held_back = [row for row in self.rows.get("labels", []) if whose.items() <= row.items()]
        for row in {row["criterion"]: row for row in records(self._cursor) + held_back}.values():
            self.rows["labels"].append(row | {"rationale": answer.note or None, "source": answer.id})


def _quoted(tokens: Collection[str]) -> str:
    """Literals let DuckDB use its index. `Token` admits no character that would need escaping."""
    return ", ".join(f"'{token}'" for token in tokens)


def _check_undecided(desk: Desk, assignment: Assignment, answer: Answer) -> None:
    """Adjudicators share one queue, and none may overrule a decision without having seen it."""
    if assignment.item_key in desk.labelled and not answer.revising:
        raise EyetoeyeError(
            "Someone else adjudicated this item first. To change that, reload and open History."
        )


def _stored_choices(task: Task, assignment: Assignment, answer: Answer) -> dict[str, str]:
    criteria = {criterion_key(criterion): criterion for criterion in task.criteria}
    choices = {}
    for key, seen in (answer.choices or {}).items():
        if key not in criteria:
            raise EyetoeyeError(
                "The rubric's scale changed after this item was shown, so it will come again."
            )
        criterion = criteria[key]
        choices[criterion.name] = criterion.turned(criterion.read(seen), assignment.shown_first)
    return choices


def _complete(cursor: Cursor, visit: Visit, handouts: list[Handout]) -> list[Handout]:
    """Add a note or flag that was left before a reload, and for an adjudicator what people said."""
    if visit.opening and handouts:
        tokens = _quoted([handout.assignment.token for handout in handouts])
        cursor.execute(f"SELECT token, flagged, note FROM current_answers WHERE token IN ({tokens})")
        left = {token: Opinion(flagged=flagged, note=note) for token, flagged, note in cursor.fetchall()}
        handouts = [
            one.model_copy(update={"own": left.get(one.assignment.token, one.own)}) for one in handouts
        ]
    return _with_others(cursor, visit.seat, handouts)


def _with_others(cursor: Cursor, seat: Seat, handouts: list[Handout]) -> list[Handout]:
    if not seat.adjudicating:
        return handouts
    others = people_opinions(cursor, seat.study_id, [one.assignment.item_key for one in handouts])
    return [one.model_copy(update={"others": others[one.assignment.item_key]}) for one in handouts]


@operation
def history(db: Database, seat: Seat, before: int | None, skipped_only: bool) -> tuple[Task, list[Handout]]:
    """A page of the rater's own labels and skips, newest first."""
    with db.read() as cursor:
        task = study_row(cursor, seat.study_id).task
        cursor.execute(
            f"""
            SELECT {ASSIGNMENT_COLUMNS}, number, choices, skipped, flagged, note, seconds
            FROM current_answers JOIN assignments USING (study_id, token, item_key, rater_id)
            WHERE study_id = $study AND (skipped OR (choices IS NOT NULL AND NOT $skipped_only))
                AND rater_id = (SELECT id FROM raters WHERE study_id = $study AND [name, kind] = $rater)
                AND number < coalesce($before, number + 1)
            ORDER BY number DESC LIMIT {_HISTORY_PAGE}
            """,
            {"study": seat.study_id, "rater": rater_of(seat), "before": before, "skipped_only": skipped_only},
        )
        rows = records(cursor)
        items = items_by_key(cursor, [row["item_key"] for row in rows])
        handouts = [
            Handout(
                assignment=Assignment(**{name: row.pop(name) for name in Assignment.model_fields}),
                item=item,
                number=row.pop("number"),
                own=Opinion(**row | {"choices": json.loads(row["choices"] or "{}")}),
            )
            for row, item in [(row, items[row["item_key"]]) for row in rows]
        ]
        return task, _with_others(cursor, seat, handouts)


@operation
def has_texts(db: Database, study_id: int) -> bool:
    """Whether any item can be labelled here. Far quicker than counting them."""
    with db.read() as cursor:
        cursor.execute("SELECT 1 FROM items WHERE study_id = ? AND length_a IS NOT NULL LIMIT 1", [study_id])
        return bool(cursor.fetchall())
