"""Reading a study out: first the keys of what is wanted, then the rows a page at a time."""

import pyarrow as pa

from eyetoeye.model.record import Record
from eyetoeye.store.access import Cursor, Database, operation
from eyetoeye.store.items import ITEM_COLUMNS, on_current_items
from eyetoeye.store.studies import on_criteria_in_use


class Shape(Record):
    """What typed columns must be able to hold."""

    chats: set[str]
    """The texts that are messages in some item."""
    metadata: dict[str, set[str]]
    """Each field's JSON types."""


def _table(db: Database, query: str, *parameters: object) -> pa.Table:
    with db.read() as cursor:
        return cursor.sql(query, params=list(parameters)).to_arrow_table()


def _among(cursor: Cursor, column: str, page: pa.Table) -> str:
    """`page` holds ascending ids. Its ends let DuckDB pass over the rest of the table."""
    cursor.register("page", page.select(["id"]))
    ids = page["id"]
    first, last = int(ids[0].as_py()), int(ids[-1].as_py())
    return f"{column} BETWEEN {first} AND {last} AND {column} IN (SELECT id FROM page)"


@operation
def item_keys(db: Database, study_id: int, with_removed: bool = False) -> pa.Table:
    items = "items" if with_removed else "current_items"
    return _table(db, f"SELECT key FROM {items} WHERE study_id = ? ORDER BY key", study_id)


@operation
def item_page(db: Database, page: pa.Table) -> pa.Table:
    with db.read() as cursor:
        query = f"SELECT {ITEM_COLUMNS} FROM items WHERE {_among(cursor, 'key', page)} ORDER BY key"
        return cursor.sql(query).to_arrow_table()


@operation
def shape(db: Database, study_id: int) -> Shape:
    texts = ("prompt", "response_a", "response_b", "reference")
    with db.read() as cursor:
        flags = ", ".join(f"bool_or({text}_is_chat)" for text in texts)
        [chats] = cursor.execute(
            f"SELECT {flags} FROM current_items WHERE study_id = ?", [study_id]
        ).fetchall()
        fields = cursor.execute(
            """SELECT field, array_agg(DISTINCT kind) FROM (
                SELECT unnest(json_keys(metadata)) AS field, unnest(json_type(metadata, '$.*')) AS kind
                FROM (SELECT DISTINCT metadata FROM current_items WHERE study_id = ?) AS different
            ) AS entries WHERE kind <> 'NULL' GROUP BY 1 ORDER BY 1""",
            [study_id],
        ).fetchall()
    return Shape(chats={text for text, chat in zip(texts, chats, strict=True) if chat}, metadata=dict(fields))


@operation
def item_forms(db: Database, study_id: int, turns: bool, prints: bool) -> pa.Table:
    """What a training set must know of each item. `turns` and `prints` cost a pass over the texts."""
    extra = ""
    for side in "ab":
        if turns:
            extra += f""", CASE WHEN response_{side}_is_chat THEN json_array_length(response_{side})
                ELSE 1 END AS turns_{side}"""
        if prints:
            extra += f", hash(row(prompt, context, response_{side})) AS print_{side}"
    return _table(
        db,
        f"""SELECT key, prompt_is_chat OR response_a_is_chat OR response_b_is_chat AS chat,
            tools IS NOT NULL AS tools {extra}
        FROM items WHERE study_id = ? ORDER BY key""",
        study_id,
    )


@operation
def mean_response_size(db: Database, study_id: int) -> int:
    """The characters in the average item's responses."""
    with db.read() as cursor:
        cursor.execute(
            "SELECT avg(length_a + coalesce(length_b, 0)) FROM items WHERE study_id = ?", [study_id]
        )
        return int(cursor.fetchall()[0][0] or 0)


@operation
def longest_text(db: Database, study_id: int, of_labels: bool) -> int:
    """In characters, among the items' texts or else the labels' rationales."""
    texts = ("rationale",) if of_labels else ("prompt", "response_a", "response_b", "reference", "context")
    with db.read() as cursor:
        cursor.execute(
            f"""SELECT max(greatest({", ".join(f"length({text})" for text in texts)}))
            FROM {f"labels WHERE {on_current_items(study_id)} AND" if of_labels else "current_items WHERE"}
                study_id = ?""",
            [study_id],
        )
        return int(cursor.fetchall()[0][0] or 0)


@operation
def label_ids(
    db: Database, study_id: int, criterion: str | None, history: bool, with_removed: bool = False
) -> pa.Table:
    return _table(
        db,
        f"""SELECT id, item_key FROM {"labels" if history else "current_labels"}
        WHERE study_id = ? AND criterion = coalesce(?, criterion)
            AND {"true" if with_removed else on_current_items(study_id)}
            AND {"true" if with_removed else on_criteria_in_use(study_id)} ORDER BY id""",
        study_id,
        criterion,
    )


@operation
def label_page(db: Database, page: pa.Table) -> pa.Table:
    with db.read() as cursor:
        return cursor.sql(
            f"""SELECT items.id AS item_id, name AS rater, kind, criterion, value, shown_first, rationale,
                status, created_at, seconds, cost, repeat, stream, saw_judge, excluded, confidence,
                json_extract_string(settings, 'orders') AS orders,
                (rater_id, item_key) IN (SELECT rater_id, item_key FROM tuned_items) AS tuned_on
            FROM labels JOIN items ON key = item_key JOIN raters ON raters.id = rater_id
            WHERE {_among(cursor, "labels.id", page)} ORDER BY labels.id"""
        ).to_arrow_table()


@operation
def labels_by_rater(db: Database, study_id: int, page: pa.Table) -> dict[str, int]:
    with db.read() as cursor:
        cursor.register("page", page.select(["id"]))
        query = """SELECT name, count(value) FROM labels JOIN raters ON raters.id = rater_id
            WHERE labels.study_id = ? AND labels.id IN (SELECT id FROM page) GROUP BY name"""
        return dict(cursor.execute(query, [study_id]).fetchall())


@operation
def flags(db: Database, study_id: int) -> pa.Table:
    return _table(
        db,
        """SELECT item_key, items.id AS item_id, name AS rater, flagged, skipped, note, changed_at,
            shown_first
        FROM current_answers JOIN current_items AS items ON key = item_key
            JOIN raters ON raters.id = rater_id
            LEFT JOIN (SELECT token, shown_first FROM assignments) AS shown USING (token)
        WHERE current_answers.study_id = ? AND (flagged OR skipped OR note <> '') ORDER BY number""",
        study_id,
    )
