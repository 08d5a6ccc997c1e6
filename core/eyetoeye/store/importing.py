"""Moving staged items and labels into a study, all or nothing. files/staging.py lists their columns."""

from pathlib import Path

from duckdb import DuckDBPyConnection as Cursor

from eyetoeye.label import RaterKind
from eyetoeye.store.access import operation
from eyetoeye.store.database import Database
from eyetoeye.store.labels import rater_id
from eyetoeye.store.studies import study_row
from eyetoeye.transfer import ImportResult

_COPIED = """prompt, response_a, response_b, reference, context, prompt_is_chat, response_a_is_chat,
    response_b_is_chat, reference_is_chat, tools, model_a, model_b, metadata"""


def _derived(side: str) -> str:
    text = f"coalesce(spoken_{side}, response_{side})"
    return rf"""length({text}) AS length_{side},
        regexp_matches({text}, '(?m)^[ \t]*([-*+•]|\d+[.)])[ \t]+\S')::INT
        + 2 * regexp_matches({text}, '(?m)^#{{1,6}}[ \t]+\S')::INT
        + 4 * regexp_matches({text}, '\*\*[^*\s][^*\n]*\*\*')::INT AS formatting_{side}"""


@operation
def add_staged(
    db: Database, study_id: int, folder: Path, raters: dict[str, RaterKind], create_items: bool
) -> ImportResult:
    with db.write(study_id) as cursor:
        seed = study_row(cursor, study_id).seed
        cursor.read_parquet(str(folder / "items.parquet")).create_view("staged_items")
        cursor.read_parquet(str(folder / "labels.parquet")).create_view("staged_labels")
        for name, kind in raters.items():
            rater_id(cursor, study_id, name, kind)
        items = _count(
            cursor,
            f"""INSERT INTO items BY NAME SELECT {study_id} AS study_id, id, {_COPIED},
            md5_number_lower('{seed}:' || id) AS position, md5_number_lower(prompt) AS cluster,
            {_derived("a")}, {_derived("b")}
            FROM staged_items WHERE id NOT IN (SELECT id FROM items WHERE study_id = {study_id})""",
        )
        if create_items:
            items += _count(
                cursor,
                f"""INSERT INTO items BY NAME SELECT {study_id} AS study_id, item_id AS id,
                md5_number_lower('{seed}:' || item_id) AS position, md5_number_lower(item_id) AS cluster
                FROM staged_labels WHERE item_id NOT IN (SELECT id FROM items WHERE study_id = {study_id})
                GROUP BY item_id ORDER BY min(row)""",
            )
        labels = _count(
            cursor,
            f"""INSERT INTO labels BY NAME SELECT {study_id} AS study_id, key AS item_key,
            raters.id AS rater_id, new.* EXCLUDE (row, item_id, rater, created_at) FROM staged_labels new
            JOIN items ON items.study_id = {study_id} AND items.id = item_id
            JOIN raters ON raters.study_id = {study_id} AND name = rater ORDER BY row""",
        )
        cursor.execute("DROP VIEW staged_items; DROP VIEW staged_labels")
        db.mark_queue_stale(study_id)
    return ImportResult(items=items, labels=labels, raters=raters)


def _count(cursor: Cursor, query: str) -> int:
    return int(cursor.execute(query).fetchall()[0][0])
