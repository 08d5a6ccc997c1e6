"""Moving staged items and labels into a study, all or nothing. files/mapping/staging.py lists their columns.

The slow part, comparing and copying texts, runs outside the write lock, so that annotators wait only
for the labels and the commit. Imports take turns, and nothing else adds items.
"""

import glob
import json
from pathlib import Path

from duckdb import DuckDBPyConnection as Cursor

from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.figure import counted
from eyetoeye.model.label import Rater, check_kind
from eyetoeye.model.record import Record
from eyetoeye.model.task import Task
from eyetoeye.model.transfer import MOST_LISTED, BadRow, ImportResult
from eyetoeye.store import database, images
from eyetoeye.store.access import Database, operation
from eyetoeye.store.duckdb import drawn, screening
from eyetoeye.store.duckdb.attaching import literal
from eyetoeye.store.duckdb.bench import Bench, bench_for
from eyetoeye.store.duckdb.quotes import screen_quotes
from eyetoeye.store.items import key_list
from eyetoeye.store.labels import rater_id, study_raters
from eyetoeye.store.studies import study_row

_COPIED = (*screening.CONTENT, "metadata")
_SPARE_CONTEXTS = 5
_NAMED_IDS = """SELECT id FROM staged_items UNION SELECT id FROM staged_quotes
    UNION SELECT item_id FROM given_labels"""
# A list, a heading and bold. Each pattern is tried only on texts that pass a much quicker test.
_FORMATTING = (
    (1, "contains({0}, chr(10)) OR {0} < 'A' OR prefix({0}, '•')", r"(?m)^[ \t]*([-*+•]|\d+[.)])[ \t]+\S"),
    (2, "contains({0}, '#')", r"(?m)^#{1,6}[ \t]+\S"),
    (4, "contains({0}, '**')", r"\*\*[^*\s][^*\n]*\*\*"),
)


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
    _add_items(bench, study_id, study_row(cursor, study_id).seed, import_id)
    voted = _key_labels(bench.scratch, study_id) if staged.raters else set()
    raters = [rater for rater in staged.raters if staged.verbatim or rater.name in voted]
    with db.writing(), db.read() as fresh:
        if study_row(fresh, study_id).task != staged.task:
            raise EyetoeyeError("The rubric changed while the file was being read. Import it again.")
        if raters:
            ids = _rater_ids(cursor, study_id, raters, study_raters(fresh, study_id), import_id)
            _add_labels(bench, study_id, ids, import_id)
        db.commit(cursor)
        db.mark_imported()
        db.mark_queue_stale(study_id)
        db.mark_changed(study_id)


def _enter(cursor: database.Cursor, study_id: int, source: str, result: ImportResult) -> str:
    """Gives the new import's id, as SQL."""
    cursor.execute(
        "INSERT INTO imports (study_id, source, items, labels) VALUES (?, ?, ?, ?) RETURNING id",
        # A file's name need not be valid text.
        [study_id, source.encode(errors="replace").decode(), result.items, result.labels],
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


def _with_spoken_texts() -> str:
    """The staged items with what each response says: `lines_*` keeps a conversation's turns apart."""
    texts = (
        f"if(response_{x}_is_chat, array_to_string(spoken_{x}, {gap}), response_{x}) AS {name}_{x}"
        for x in "ab"
        for name, gap in (("lines", "chr(10)"), ("words", "''"))
    )
    return f"(SELECT *, {', '.join(texts)} FROM staged_items)"


def _derived() -> dict[str, str]:
    columns = {"cluster": "md5_number_lower(coalesce(nullif(new.prompt, ''), new.id))"}
    for side in "ab":
        text, words = f"new.lines_{side}", f"new.words_{side}"
        marks = (
            f"{bit} * if({quick.format(text)}, regexp_matches({text}, '{pattern}')::INT, 0 * strlen({text}))"
            for bit, quick, pattern in _FORMATTING
        )
        columns |= {f"length_{side}": f"length({words})", f"formatting_{side}": " + ".join(marks)}
    return columns


def _add_items(bench: Bench, study_id: int, seed: int, import_id: str) -> None:
    cursor = bench.scratch
    columns = {name: f"new.{name}" for name in _COPIED} | _derived()
    placed = f"{study_id} AS study_id, id, md5_number_lower('{seed}:' || id) AS position"
    placed += f", {import_id} AS import_id"
    if first := bench.reserve("item_keys", "staged_items"):
        cursor.execute(
            f"""INSERT INTO items BY NAME SELECT {first} + n AS key, {placed},
                {", ".join(f"{value} AS {name}" for name, value in columns.items())}
            FROM {_with_spoken_texts()} new WHERE n NOT IN (SELECT n FROM item_fates)"""
        )
        bench.carry("items", f"key >= {first}")
    if first := bench.reserve("item_keys", "bare_items"):
        cursor.execute(
            f"""INSERT INTO items BY NAME SELECT {first} + n AS key, {placed}, md5_number_lower(id) AS cluster
            FROM bare_items ORDER BY n"""
        )
        bench.carry("items", f"key >= {first}")
    if not screening.is_empty(cursor, "item_fates WHERE fate = 'fill'"):
        cursor.execute(
            f"""UPDATE items SET {", ".join(f"{name} = {value}" for name, value in columns.items())},
                filled_by = {import_id}
            FROM {_with_spoken_texts()} new JOIN item_fates USING (n)
            WHERE fate = 'fill' AND items.key = item_fates.key"""
        )
        bench.carry_changes([*columns, "filled_by"], "SELECT key FROM item_fates WHERE fate = 'fill'")
    if not screening.is_empty(cursor, "staged_items WHERE context IS NOT NULL"):
        prompts = bench.lend("SELECT md5(prompt) AS prompt FROM staged_items WHERE context IS NOT NULL")
        cluster_by_context(bench.stored, study_id, prompts)


def empty_items(cursor: database.Cursor, keys: str) -> None:
    """Makes the items that this query gives known from labels alone, as before they were filled."""
    blank = {name: "false" if name.endswith("_is_chat") else "NULL" for name in (*_COPIED, *_derived())}
    blank |= {"metadata": "'{}'", "cluster": "md5_number_lower(id)", "filled_by": "NULL"}
    changes = ", ".join(f"{name} = {value}" for name, value in blank.items())
    cursor.execute(f"UPDATE items SET {changes} WHERE key IN ({keys})")


def cluster_by_context(cursor: database.Cursor, study_id: int, prompts: str) -> None:
    """Makes each context of an instruction a cluster of its own. The query `prompts` gives their MD5s.

    An instruction is a prompt with clearly more contexts than models. Any other is one question, and its
    answers are alike even if each model retrieved its own context.
    """
    cursor.execute(
        f"""UPDATE items SET cluster = due.cluster FROM (
            WITH given AS (
                SELECT key, md5(prompt) AS prompt, md5(context) AS context, model_a, model_b,
                    md5_number_lower(prompt) AS whole, md5_number_lower(md5(prompt) || context) AS part
                FROM items WHERE study_id = {study_id} AND context IS NOT NULL AND prompt <> ''
                    AND md5(prompt) IN ({prompts})
            ), instructions AS (
                SELECT prompt
                FROM (SELECT prompt, context, unnest(ARRAY[model_a, model_b]) AS model FROM given) AS sides
                GROUP BY prompt HAVING count(DISTINCT context) >= count(DISTINCT model) + {_SPARE_CONTEXTS}
            )
            SELECT key,
                CASE WHEN prompt IN (SELECT prompt FROM instructions) THEN part ELSE whole END AS cluster
            FROM given
        ) AS due WHERE items.key = due.key AND items.cluster <> due.cluster"""
    )


def _key_labels(cursor: Cursor, study_id: int) -> set[str]:
    """Gives the raters who have new labels."""
    cursor.execute(
        f"""CREATE TEMP TABLE keyed_labels AS
        SELECT row_number() OVER (ORDER BY n) - 1 AS place, key AS item_key,
            staged_labels.* EXCLUDE (n, row, item_id, is_judge)
        FROM staged_labels SEMI JOIN new_labels USING (n)
        JOIN items ON items.study_id = {study_id} AND items.id = item_id
        ORDER BY place"""
    )
    return {name for (name,) in cursor.execute("SELECT DISTINCT rater FROM keyed_labels").fetchall()}


def _rater_ids(
    cursor: database.Cursor, study_id: int, wanted: list[Rater], stored: list[Rater], import_id: str
) -> dict[str, int]:
    """`stored` are the raters as they stand now, which this long transaction may not all see."""
    known = {rater.name: rater for rater in stored}
    ids = {}
    for rater in wanted:
        if old := known.get(rater.name):
            check_kind(old.name, old.kind, rater.kind)
            ids[old.name] = old.id
            continue
        ids[rater.name] = rater_id(cursor, study_id, rater.name, rater.kind, json.dumps(rater.settings))
        if rater.excluded or rater.family:
            cursor.execute(
                "UPDATE raters SET excluded = ?, family = ? WHERE id = ?",
                [rater.excluded, list(rater.family), ids[rater.name]],
            )
    created = key_list([ids[name] for name in ids.keys() - known.keys()])
    cursor.execute(f"UPDATE raters SET import_id = {import_id} WHERE id IN ({created})")
    return ids


def _add_labels(bench: Bench, study_id: int, rater_ids: dict[str, int], import_id: str) -> None:
    cursor, first = bench.scratch, bench.reserve("label_ids", "keyed_labels")
    rows = (
        "keyed_labels JOIN (SELECT unnest(?::VARCHAR[]) AS rater, unnest(?::INT[]) AS rater_id) USING (rater)"
    )
    raters = [list(rater_ids), list(rater_ids.values())]
    cursor.execute(
        f"""INSERT INTO labels BY NAME
        SELECT {first} + place AS id, {study_id} AS study_id,
            coalesce(created_at, now() AT TIME ZONE 'UTC') AS created_at, {import_id} AS import_id,
            * EXCLUDE (place, rater, created_at, tuned_on)
        FROM {rows}""",
        raters,
    )
    cursor.execute(
        f"""INSERT INTO tuning_items (study_id, rater_id, item_key, import_id)
        SELECT DISTINCT {study_id}, rater_id, item_key, {import_id} FROM {rows} WHERE tuned_on""",
        raters,
    )
    if first:
        bench.carry("labels", f"id >= {first}")
        bench.carry("tuning_items")


@operation
def set_about(db: Database, study_id: int, about: str) -> None:
    with db.write(study_id) as cursor:
        cursor.execute("UPDATE studies SET about = ? WHERE id = ?", [about, study_id])
