"""Moving staged items and labels into a study, all or nothing: `screening` decides, and `adding` stores.

The slow part, comparing and copying texts, runs outside the write lock, so that annotators wait only
for the labels and the commit. Imports take turns, and nothing else adds items.
files/mapping/staging.py lists the staged columns.
"""

import glob
from pathlib import Path

from duckdb import DuckDBPyConnection as Cursor

from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.figure import counted
from eyetoeye.model.item import storable
from eyetoeye.model.label import Rater
from eyetoeye.model.record import Record
from eyetoeye.model.task import Task
from eyetoeye.model.transfer import MOST_LISTED, BadRow, ImportResult
from eyetoeye.store import database, images
from eyetoeye.store.access import Database, operation
from eyetoeye.store.duckdb import adding, drawn, screening
from eyetoeye.store.duckdb.attaching import literal
from eyetoeye.store.duckdb.bench import Bench, bench_for
from eyetoeye.store.duckdb.quotes import screen_quotes
from eyetoeye.store.labels import study_raters
from eyetoeye.store.studies import study_row

_NAMED_IDS = """SELECT id FROM staged_items UNION SELECT id FROM staged_quotes
    UNION SELECT item_id FROM given_labels"""


class Staged(Record):
    folder: Path
    source: str
    task: Task
    """The task that the rows were checked against."""
    found: ImportResult
    """What reading the file found. The store adds its own findings."""
    raters: list[Rater]
    create_items: bool = False
    skip_bad: bool = False
    verbatim: bool = False
    """Keep every label and rater, as when a whole study is copied."""
    listed: bool = False
    """Enter it among the study's imports, so that it can be undone."""
    drawn: str | None = None
    """How the people's labels were drawn, if the user said."""


@operation
def add_staged(db: Database, study_id: int, staged: Staged) -> ImportResult:
    """Changes nothing in a dry run, or if there are bad rows that are not to be skipped."""
    with db.importing(), bench_for(db, staged.folder) as bench:
        result = _screen(bench, study_id, staged)
        wanted = not result.dry_run and (staged.skip_bad or not result.skipped)
        if wanted and (result.items or result.labels or staged.verbatim):
            with images.arriving(db, study_id, staged.folder):
                _add(db, bench, study_id, staged, result)
        return result


def _screen(bench: Bench, study_id: int, staged: Staged) -> ImportResult:
    cursor = bench.scratch

    def view(name: str, place: str = "file_row_number") -> None:
        path = literal(glob.escape(str(staged.folder / f"{name.partition('_')[2]}.parquet")))
        cursor.execute(
            f"CREATE OR REPLACE TEMP VIEW {name} AS SELECT *, {place} AS n FROM read_parquet({path})"
        )

    for name in ("staged_items", "staged_quotes", "given_labels"):
        view(name)
    cursor.execute("CREATE TEMP VIEW staged_labels AS FROM given_labels")
    bench.fetch(study_id, _NAMED_IDS)
    screening.screen_items(cursor, study_id)
    turned = screen_quotes(cursor, study_id, staged.task)
    # In our own exports the last row counts, whatever times were once imported with them.
    own = staged.verbatim or "saw_judge" in staged.found.columns
    if not own and staged.raters and screening.out_of_order(cursor):
        view("given_labels", "row_number() OVER (ORDER BY created_at NULLS LAST, file_row_number)")
    screening.screen_labels(cursor, study_id, staged.create_items, staged.verbatim, bool(staged.drawn))
    result = _result(cursor, staged.found)
    notes = list(result.notes)
    if turned:
        notes.append(
            f"The sides are swapped in {counted(turned, 'row')}. "
            "Their labels are turned, so that each stays with its response."
        )
    if removed := screening.removed(cursor, study_id):
        notes.append(
            f"Removed from the study, and staying so: {counted(removed, 'item')} of this file. Their labels "
            "are kept, and count once you bring them back (remove --undo)."
        )
    stored = {rater.name: rater.kind for rater in study_raters(cursor, study_id)}
    if staged.drawn:
        drawn.check(staged.drawn, result.raters, stored)
    elif result.labels and not staged.verbatim and "human" in result.raters.values():
        notes += drawn.doubts(bench, study_id, staged.task, result.items)
    replaced = screening.replaced(cursor, study_id) if result.labels and stored.keys() & result.raters else {}
    if replaced:
        notes.append(
            "Replaced labels stay in the history. If the file's raters only share a name with the study's, "
            "give them another (--rater NAME, or in the file)."
        )
    if not staged.verbatim and result.labels > 1 and (overruled := screening.overruled_in_file(cursor)):
        notes.append(
            f"Replaced by a later one for the same item and rater: {counted(overruled, 'label')}. "
            "If they are a judge's two orders, map the order's column to shown_first."
        )
    if result.known_labels and (changed := screening.changed_since(cursor, study_id)):
        notes.append(
            f"Not applied: {counted(changed, 'label')} that the study had before and that changed since. "
            "To apply such a row, give it a new rationale."
        )
    return result.model_copy(update={"notes": tuple(notes), "replaced": replaced})


def _add(db: Database, bench: Bench, study_id: int, staged: Staged, result: ImportResult) -> None:
    cursor = bench.stored
    cursor.begin()
    import_id = _enter(cursor, study_id, staged.source, result) if staged.listed else "NULL"
    if staged.listed:
        screening.note_given_again(bench.scratch, study_id, import_id, result, staged.create_items)
        bench.carry("given_again")
    adding.add_items(bench, study_id, study_row(cursor, study_id).seed, import_id)
    voted = adding.key_labels(bench.scratch, study_id) if staged.raters else set()
    raters = [rater for rater in staged.raters if staged.verbatim or rater.name in voted]
    with db.writing(), db.read() as fresh:
        if study_row(fresh, study_id).task != staged.task:
            raise EyetoeyeError("The rubric changed while the file was being read. Import it again.")
        if raters:
            ids = adding.rater_ids(cursor, study_id, raters, study_raters(fresh, study_id), import_id)
            adding.add_labels(bench, study_id, ids, import_id)
        db.commit(cursor)
        db.mark_imported()
        db.mark_queue_stale(study_id)
        db.mark_changed(study_id)


def _enter(cursor: database.Cursor, study_id: int, source: str, result: ImportResult) -> str:
    """Gives the new import's id, as SQL."""
    cursor.execute(
        "INSERT INTO imports (study_id, source, items, labels) VALUES (?, ?, ?, ?) RETURNING id",
        # A file's name need not be valid text.
        [study_id, storable(source), result.items, result.labels],
    )
    return str(cursor.fetchall()[0][0])


def _result(cursor: Cursor, found: ImportResult) -> ImportResult:
    [(staged, not_new, known, bare, labels, good_labels, bad)] = cursor.execute(
        """FROM (SELECT count(*) FROM staged_items),
            (SELECT count(*) FILTER (fate <> 'fill'), count(*) FILTER (fate = 'known') FROM item_fates),
            (SELECT count(*) FROM bare_items), (SELECT count(*) FROM new_labels),
            (SELECT count(*) FROM staged_labels ANTI JOIN bad_rows USING (row)),
            (SELECT count(*) FROM bad_rows)"""
    ).fetchall()
    listed = cursor.execute(f"SELECT row, cause FROM bad_rows ORDER BY row LIMIT {MOST_LISTED}").fetchall()
    bad_rows = [*found.bad_rows, *(BadRow(row=row, cause=cause) for row, cause in listed)]
    findings = {
        "items": staged - not_new + bare,
        "labels": labels,
        "known_items": known,
        "known_labels": good_labels - labels,
        "labels_by_rater": screening.labels_by_rater(cursor) if good_labels else {},
        "skipped": found.skipped + bad,
        "bad_rows": tuple(sorted(bad_rows, key=lambda each: each.row)[:MOST_LISTED]),
    }
    return found.model_copy(update=findings)
