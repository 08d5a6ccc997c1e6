"""Saving people's answers and handing out their next items, many browsers to one transaction."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.assignment import (
    Annotator,
    Answer,
    Assignment,
    Handout,
    Opinion,
    Remark,
    SyncReply,
    SyncRequest,
    criterion_key,
)
from eyetoeye.model.label import Label
from eyetoeye.model.task import Task
from eyetoeye.store.access import Cursor, Database, operation, records
from eyetoeye.store.items import items_by_key, key_list
from eyetoeye.store.labels import label_rows
from eyetoeye.store.people import check_not_erased
from eyetoeye.store.queue import rankings, revisits
from eyetoeye.store.queue.disagreements import judge_opinions, people_opinions, settled
from eyetoeye.store.queue.loading import (
    ASSIGNMENT_COLUMNS,
    find_new_disputes,
    queue_for,
    rater_of,
    workload_for,
)
from eyetoeye.store.queue.queue import Queue, Workload
from eyetoeye.store.queue.replicas import in_step
from eyetoeye.store.queue.sent import put_first
from eyetoeye.store.studies import StudyRow, study_row

_HISTORY_PAGE = 20
_NO_REMARK = Remark()


@operation
def exchange(db: Database, syncs: list[SyncRequest]) -> list[SyncReply | str]:
    """A reply for each sync, or the reason why it has none. What a reply calls saved is on disk."""
    with db.write_lock:
        try:
            with db.writing(), in_step(db, (sync.annotator for sync in syncs)):
                with db.read() as cursor:
                    batch = _Batch(db, cursor, syncs)
                    replies = batch.replies()
                if batch.away:
                    with db.write() as cursor:
                        for rater, away in batch.away.items():
                            cursor.execute("UPDATE raters SET away = ? WHERE id = ?", [away, rater])
                db.append(batch.rows)
                for study_id in batch.changed:
                    db.mark_changed(study_id)
                for study_id in batch.outdated:
                    db.mark_queue_stale(study_id)
        except BaseException:
            # The queues have run ahead of what was stored.
            db.stale_queues.update(sync.annotator.study_id for sync in syncs)
            raise
    return replies


class _Batch:
    """Rows are gathered over all syncs, since a statement costs far more than a row."""

    def __init__(self, db: Database, cursor: Cursor, syncs: list[SyncRequest]) -> None:
        self.changed: set[int] = set()
        self.away: dict[int, bool] = {}
        """By rater, those who have just left or come back."""
        self.outdated: set[int] = set()
        """The studies whose queues must be loaded again."""
        self._db, self._cursor, self._syncs = db, cursor, syncs
        self.rows: defaultdict[str, list[dict[str, object]]] = defaultdict(list)
        self._stored = _stored_tokens(cursor, [answer.id for sync in syncs for answer in sync.answers])

    def replies(self) -> list[SyncReply | str]:
        for sync in self._syncs:
            if sync.annotator.adjudicating:
                # A deleted study is refused below.
                with suppress(EyetoeyeError):
                    find_new_disputes(self._db, self._cursor, sync)
        # Finding a workload may read the tables, so all of it comes before any row is held back.
        annotators = [self._workload(sync.annotator) for sync in self._syncs]
        served = [
            annotator if isinstance(annotator, str) else self._serve(sync, *annotator)
            for sync, annotator in zip(self._syncs, annotators, strict=True)
        ]
        unsent = [one for entry in served if not isinstance(entry, str) for one, _ in entry[1]]
        items = items_by_key(self._cursor, rankings.item_keys(unsent))
        replies: list[SyncReply | str] = []
        for sync, entry in zip(self._syncs, served, strict=True):
            if isinstance(entry, str):
                replies.append(entry)
                continue
            reply, cards = entry
            handouts = [
                Handout(assignment=one, item=rankings.shown_item(one, items), own=own) for one, own in cards
            ]
            handouts = _with_others(self._cursor, sync.annotator, handouts)
            replies.append(reply.model_copy(update={"handouts": handouts}))
        return replies

    def _workload(self, annotator: Annotator) -> tuple[Queue, Workload] | str:
        try:
            check_not_erased(self._db, annotator.person)
            queue = queue_for(self._db, self._cursor, annotator)
            return queue, workload_for(self._cursor, queue, annotator)
        except EyetoeyeError as error:
            return str(error)

    def _serve(
        self, sync: SyncRequest, queue: Queue, workload: Workload
    ) -> tuple[SyncReply, list[tuple[Assignment, Opinion]]]:
        """The reply, and the assignments whose texts it needs, each with the flag and note left on it."""
        refused, judge_labels = {}, []
        saw_judge = workload.saw_judge
        for answer in sync.answers:
            if self._stored.get(answer.id) == answer.token:
                continue
            try:
                if answer.id in self._stored:
                    raise EyetoeyeError("Its id belongs to another answer, so the item will come again.")
                assignment = self._assignment(workload, answer.token)
                if answer.skipped and queue.is_worker(workload):
                    raise EyetoeyeError("Every item needs an answer, so this one will come again.")
                choices = _stored_choices(queue.study.whole_task, assignment, answer)
                if choices and assignment.ranking and not rankings.is_whole(self._cursor, assignment.ranking):
                    raise EyetoeyeError("Some of this card's items were taken out of the study.")
                if choices and sync.annotator.adjudicating:
                    _check_undecided(workload, assignment, answer)
                    choices = _unsettled(self._cursor, queue.study, assignment, choices)
            except EyetoeyeError as error:
                refused[answer.id] = str(error)
                continue
            reveal = choices and queue.plan.show_judge and not assignment.ranking
            shown = judge_opinions(self._cursor, queue.study, assignment.item_key) if reveal else []
            if shown:
                judge_labels.append((assignment, shown))
                workload.saw_judge = True
            before = workload.remarks.get(answer.token, _NO_REMARK)
            remark = answer.applied_to(before)
            if remark != before:
                workload.remarks[answer.token] = remark
            whole = answer.model_copy(update=vars(remark))
            new = revisits.record(queue.study.task, workload, assignment, answer, choices)
            self._keep_labels(queue.study.id, assignment, whole, new, saw_judge=saw_judge)
            self._keep(sync.annotator, assignment, whole, choices, judge_shown=bool(shown))
            some_stand = not choices or new != choices
            if remark.note != before.note and some_stand and assignment.item_key in workload.labelled:
                self._change_note(sync.annotator.study_id, assignment, whole)
            if not queue.cards.fits(assignment):
                # Its card has changed, so only the tables can tell what this answer completes.
                self.outdated.add(queue.study.id)
            elif choices or answer.skipped:
                queue.record(workload, assignment, labelled=bool(choices))
        if workload.away != sync.leaving:
            self.away[workload.rater.id] = sync.leaving
        queue.hear_from(workload, leaving=sync.leaving)
        queue.expire_leases()
        if not sync.leaving:
            queue.resume(workload, sync.have)
        for created in [] if sync.leaving else put_first(queue, workload) + queue.top_up(workload):
            ranking = created.ranking and created.ranking.model_dump_json()
            self.rows["assignments"].append({"study_id": queue.study.id, **vars(created), "ranking": ranking})
        cards = [] if sync.leaving else revisits.next_cards(workload)
        leased = [] if sync.leaving else list(workload.leased.values())
        reply = SyncReply(
            task=queue.study.task,
            saved=[answer.id for answer in sync.answers if answer.id not in refused],
            refused=refused,
            queue=[one.token for one, _ in cards] + [one.token for one in leased],
            revisits=len(workload.revisits),
            withdrawn=queue.withdrawn(workload, sync.have),
            filled=queue.filled(workload),
            progress=queue.progress(workload),
            judge_labels=judge_labels,
        )
        unsent = [assignment for assignment in leased if assignment.token not in sync.have]
        cards = [(one, own) for one, own in cards if one.token not in sync.have]
        cards += [(one, Opinion(**vars(workload.remarks.get(one.token, _NO_REMARK)))) for one in unsent]
        return reply, cards

    def _assignment(self, workload: Workload, token: str) -> Assignment:
        for assignment in workload.leased.values():
            if assignment.token == token:
                return assignment
        self._cursor.execute(f"SELECT {ASSIGNMENT_COLUMNS} FROM assignments WHERE token = ?", [token])
        for row in records(self._cursor):
            if row["rater_id"] == workload.rater.id:
                return Assignment(**row)
        raise EyetoeyeError("This database has no record of giving you that item.")

    def _keep(
        self,
        annotator: Annotator,
        assignment: Assignment,
        answer: Answer,
        choices: dict[str, str],
        *,
        judge_shown: bool,
    ) -> None:
        self._stored[answer.id] = answer.token
        self.changed.add(annotator.study_id)
        self.rows["answers"].append(
            answer.model_dump(exclude={"revising", "note_before"})
            | {
                "study_id": annotator.study_id,
                "item_key": assignment.item_key,
                "rater_id": assignment.rater_id,
                "person": annotator.person,
                "choices": json.dumps(choices) if choices else None,
                "judge_shown": judge_shown,
            }
        )

    def _keep_labels(
        self,
        study_id: int,
        assignment: Assignment,
        answer: Answer,
        choices: dict[str, str],
        *,
        saw_judge: bool,
    ) -> None:
        shared = assignment.model_dump(exclude={"token", "ranking"}) | {
            "rationale": answer.note or None,
            "saw_judge": saw_judge,
            "seconds": answer.seconds,
            "source": answer.id,
        }
        own: Iterable[dict[str, object]] = (
            {"criterion": name, "value": value} for name, value in choices.items()
        )
        if assignment.ranking and choices:
            earlier = rankings.earlier_choices(self._cursor, assignment.token, self.rows.get("answers", []))
            own = rankings.label_fields(assignment, choices, earlier, answer.seconds)
        for fields in own:
            self.rows["labels"] += label_rows(study_id, [Label.model_validate(shared | fields)])

    def _change_note(self, study_id: int, assignment: Assignment, answer: Answer) -> None:
        """A label carries its note, so the latest is stored again, otherwise as it stands."""
        keys = rankings.item_keys([assignment])
        whose = {"study_id": study_id, "rater_id": assignment.rater_id}
        self._cursor.execute(
            f"""SELECT study_id, {", ".join(Label.model_fields)} FROM current_labels
            WHERE study_id = $study_id AND item_key IN ({key_list(keys)}) AND rater_id = $rater_id
            ORDER BY id""",
            whose,
        )
        held_back = [row for row in self.rows.get("labels", []) if whose.items() <= row.items()]
        latest = {(row["item_key"], row["criterion"]): row for row in records(self._cursor) + held_back}
        for (key, _), row in latest.items():
            if key in keys:
                self.rows["labels"].append(row | {"rationale": answer.note or None, "source": answer.id})


def _stored_tokens(cursor: Cursor, ids: Collection[str]) -> dict[str, str]:
    """For each of these answers' ids that is in use, the token of the assignment that it answered."""
    if not ids:
        return {}
    # Literals let DuckDB use its index. `Token` admits no character that would need escaping.
    quoted = ", ".join(f"'{answer_id}'" for answer_id in ids)
    return dict(cursor.execute(f"SELECT id, token FROM answers WHERE id IN ({quoted})").fetchall())


def _unsettled(
    cursor: Cursor, study: StudyRow, assignment: Assignment, choices: dict[str, str]
) -> dict[str, str]:
    [gold] = settled(cursor, study, assignment.rater_id, [assignment.item_key]).values()
    return {criterion: value for criterion, value in choices.items() if criterion not in gold}


def _check_undecided(workload: Workload, assignment: Assignment, answer: Answer) -> None:
    """Adjudicators share one queue, and none may overrule a decision without having seen it."""
    if assignment.item_key in workload.labelled and not answer.revising:
        raise EyetoeyeError(
            "Someone else adjudicated this item first. To change that, reload and open History."
        )


def _stored_choices(task: Task, assignment: Assignment, answer: Answer) -> dict[str, str]:
    criteria = {criterion_key(criterion): criterion for criterion in assignment.asks(task)}
    choices = {}
    for key, seen in (answer.choices or {}).items():
        if key not in criteria:
            raise EyetoeyeError(
                "The rubric's scale changed after this item was shown, so it will come again."
            )
        criterion = criteria[key]
        if assignment.ranking:
            choices[criterion.name] = assignment.ranking.read(seen)
        else:
            choices[criterion.name] = criterion.turned(criterion.read(seen), assignment.shown_first)
    return choices


def _with_others(cursor: Cursor, annotator: Annotator, handouts: list[Handout]) -> list[Handout]:
    """For an adjudicator, add what people said and the gold that stands."""
    if not annotator.adjudicating or not handouts:
        return handouts
    keys = [one.assignment.item_key for one in handouts]
    others = people_opinions(cursor, annotator.study_id, keys)
    gold = settled(cursor, study_row(cursor, annotator.study_id), handouts[0].assignment.rater_id, keys)
    return [
        one.model_copy(update={"others": others[key], "settled": gold[key]})
        for one, key in zip(handouts, keys, strict=True)
    ]


@operation
def history(
    db: Database, annotator: Annotator, before: int | None, skipped_only: bool
) -> tuple[Task, list[Handout]]:
    """A page of the rater's own labels and skips, newest first."""
    with db.read() as cursor:
        task = study_row(cursor, annotator.study_id).task
        name, kind = rater_of(cursor, annotator)
        cursor.execute(
            f"""
            SELECT {ASSIGNMENT_COLUMNS}, number, choices, skipped, flagged, note, seconds
            FROM current_answers JOIN assignments USING (study_id, token, item_key, rater_id)
            WHERE study_id = $study AND (skipped OR (choices IS NOT NULL AND NOT $skipped_only))
                AND rater_id = (
                    SELECT id FROM raters WHERE study_id = $study AND name = $name AND kind = $kind)
                AND number < coalesce($before, number + 1)
            ORDER BY number DESC LIMIT {_HISTORY_PAGE}
            """,
            {
                "study": annotator.study_id,
                "name": name,
                "kind": kind,
                "before": before,
                "skipped_only": skipped_only,
            },
        )
        rows = records(cursor)
        given = [Assignment(**{name: row.pop(name) for name in Assignment.model_fields}) for row in rows]
        items = items_by_key(cursor, rankings.item_keys(given))
        handouts = [
            Handout(
                assignment=one,
                item=rankings.shown_item(one, items),
                number=row.pop("number"),
                own=Opinion(**row | {"choices": json.loads(row["choices"] or "{}")}),
            )
            for one, row in zip(given, rows, strict=True)
            if one.asks(task) and rankings.item_keys([one]) <= items.keys()
        ]
        return task, _with_others(cursor, annotator, handouts)


@operation
def has_texts(db: Database, study_id: int) -> bool:
    """Whether any item can be labelled here. Far quicker than counting them."""
    with db.read() as cursor:
        cursor.execute(
            "SELECT 1 FROM current_items WHERE study_id = ? AND length_a IS NOT NULL LIMIT 1", [study_id]
        )
        return bool(cursor.fetchall())
