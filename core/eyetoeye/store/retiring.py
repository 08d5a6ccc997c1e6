"""Retiring a criterion, and bringing it back."""

from eyetoeye.errors import EyetoeyeError
from eyetoeye.store.access import Database, operation
from eyetoeye.store.judges import judges_of
from eyetoeye.store.studies import study_row

RETIRED = "retired"
"""The cause with which a judge stops whose criteria are all retired."""


@operation
def set_retired(db: Database, study_id: int, name: str, retired: bool) -> bool:
    """Gives whether anything changed."""
    with db.write(study_id) as cursor:
        study = study_row(cursor, study_id)
        criterion = study.whole_task.criterion(name)
        if (name in study.retired) == retired:
            return False
        asking = [judge for judge in judges_of(cursor, study_id) if name in judge.settings.criteria]
        if retired:
            if study.task.criteria == (criterion,):
                raise EyetoeyeError(f"{name!r} is the only criterion in use. Add another first.")
            batched = cursor.execute("SELECT rater_id FROM batches WHERE study_id = ?", [study_id]).fetchall()
            idle = [judge for judge in asking if set(judge.settings.criteria) <= {name, *study.retired}]
            if busy := [judge.name for judge in idle if (judge.id,) in batched]:
                raise EyetoeyeError(f"{busy[0]!r} has batches under way. Collect them first (judge run).")
            cursor.execute("INSERT INTO retired_criteria VALUES (?, ?)", [study_id, name])
        else:
            cursor.execute(
                "DELETE FROM retired_criteria WHERE study_id = ? AND criterion = ?", [study_id, name]
            )
        # A new version makes a running judge look at the rubric again.
        for judge in asking:
            cursor.execute("UPDATE judges SET version = version + 1 WHERE rater_id = ?", [judge.id])
            if not retired and (judge.state, judge.cause) == ("stopped", RETIRED):
                cursor.execute(
                    "UPDATE judges SET state = 'active', cause = NULL, problem = NULL WHERE rater_id = ?",
                    [judge.id],
                )
        db.mark_queue_stale(study_id)
    return True
