"""Comparing staged rows with each other and with the study. The findings go into temporary tables."""

from duckdb import DuckDBPyConnection as Cursor

_TEXTS = ("prompt", "response_a", "response_b", "reference")
CONTENT = (*_TEXTS, "context", "tools", "model_a", "model_b", *(f"{name}_is_chat" for name in _TEXTS))
# 1, 1.0 and "1" are the same metadata, since a CSV cannot tell them apart.
_METADATA = """list_sort([
    (entry.key, coalesce(try_cast(entry.value AS DOUBLE)::VARCHAR, lower(ltrim(entry.value, ''''))))
    FOR entry IN map_entries(json_transform(metadata, '"MAP(VARCHAR, VARCHAR)"')) IF entry.value <> ''
])"""
_SLOT = "item_id, rater, criterion, repeat, CASE WHEN is_judge THEN shown_first END"
_PRINTS = f"""hash(prompt, prompt_is_chat) AS prompt,
    hash([response_a, response_b], [response_a_is_chat, response_b_is_chat]) AS responses,
    hash([model_a, model_b]) AS models,
    hash([reference, context, tools::VARCHAR]) AS rest,
    hash({_METADATA}) AS metadata"""


def is_empty(cursor: Cursor, rows: str) -> bool:
    """Worth asking first, since planning the longer queries is most of a small import's time."""
    return not cursor.execute(f"SELECT 1 FROM {rows} LIMIT 1").fetchall()


def screen_items(cursor: Cursor, study_id: int) -> None:
    """`item_fates` lists the staged items that are not new: known, bad, or to `fill` one without text."""
    cursor.execute(
        """CREATE TEMP TABLE item_fates (n BIGINT, row BIGINT, key BIGINT, fate VARCHAR, cause VARCHAR);
        CREATE TEMP TABLE bad_rows (row BIGINT, cause VARCHAR)"""
    )
    if is_empty(cursor, "staged_items"):
        return
    cursor.execute(
        f"""CREATE TEMP TABLE contested AS
        SELECT id FROM staged_items GROUP BY id HAVING count(*) > 1
        UNION SELECT id FROM staged_items WHERE id IN (SELECT id FROM items WHERE study_id = {study_id})"""
    )
    if not is_empty(cursor, "contested"):
        _compare_contested(cursor, study_id)
        cursor.execute("INSERT INTO bad_rows SELECT row, cause FROM item_fates WHERE fate = 'bad'")


def _compare_contested(cursor: Cursor, study_id: int) -> None:
    """Each row is compared with the stored item, or else with the first row of that id."""
    cursor.execute(
        f"""CREATE TEMP TABLE stored_prints AS
        SELECT id, key, length_a IS NOT NULL AS has_text, {_PRINTS}
        FROM items WHERE study_id = {study_id} AND id IN (FROM contested);
        CREATE TEMP TABLE staged_prints AS
        SELECT id, n, row, firm, {_PRINTS} FROM staged_items WHERE id IN (FROM contested);
        INSERT INTO item_fates
        WITH standing AS (
            FROM (FROM staged_prints UNION ALL BY NAME FROM stored_prints WHERE has_text)
            QUALIFY row_number() OVER (PARTITION BY id ORDER BY n NULLS FIRST) = 1
        ), compared AS (
            SELECT new.n, new.row, new.id, old.row AS old_row, new.n = old.n AS first, CASE
                WHEN new.prompt <> old.prompt THEN 'another prompt'
                WHEN new.responses <> old.responses THEN 'another response'
                WHEN new.models <> old.models THEN 'another model'
                WHEN new.rest <> old.rest THEN 'another reference, context or tools'
                WHEN new.firm AND new.metadata <> old.metadata THEN 'other metadata'
            END AS difference
            FROM staged_prints new JOIN standing old USING (id)
        )
        SELECT n, row, key, CASE WHEN first THEN 'fill' WHEN difference IS NULL THEN 'known' ELSE 'bad' END,
            'the id ''' || id || ''' is already in ' || coalesce('row ' || old_row, 'the study')
                || ', with ' || difference
        FROM compared LEFT JOIN stored_prints USING (id) WHERE first IS NOT TRUE OR key IS NOT NULL"""
    )


def screen_labels(cursor: Cursor, study_id: int, create_items: bool, verbatim: bool) -> None:
    """`bare_items` lists the items to create without text, and `new_labels` the labels to add."""
    if is_empty(cursor, "staged_labels"):
        cursor.execute("CREATE TEMP TABLE bare_items (id VARCHAR); CREATE TEMP TABLE new_labels (n BIGINT)")
        return
    cursor.execute(
        f"""CREATE TEMP TABLE strays AS
        SELECT DISTINCT row, item_id AS id FROM staged_labels
        WHERE item_id NOT IN (SELECT id FROM items WHERE study_id = {study_id})
            AND item_id NOT IN (SELECT id FROM staged_items);
        CREATE TEMP TABLE bare_items AS
        SELECT id, row_number() OVER (ORDER BY min(row)) - 1 AS n
        FROM strays WHERE {create_items} GROUP BY id;
        INSERT INTO bad_rows
        SELECT row, 'the study has no item ''' || id
            || '''; import it, or have it created (--create-items)'
        FROM strays WHERE NOT {create_items}"""
    )
    chosen = "SELECT n FROM staged_labels" if verbatim else _unseen_labels(study_id)
    cursor.execute(f"CREATE TEMP TABLE new_labels AS {chosen}")


def out_of_order(cursor: Cursor) -> bool:
    """Whether the file's times say that some label is newer than the one that a later row gives."""
    cursor.execute(
        f"""SELECT 1 FROM staged_labels WHERE created_at IS NOT NULL GROUP BY hash({_SLOT})
        HAVING arg_max(created_at, n) < max(created_at) LIMIT 1"""
    )
    return bool(cursor.fetchall())


def overruled_in_file(cursor: Cursor) -> int:
    """How many new labels a later row of the same file replaces."""
    cursor.execute(
        f"SELECT count(*) - count(DISTINCT hash({_SLOT})) FROM staged_labels SEMI JOIN new_labels USING (n)"
    )
    return int(cursor.fetchall()[0][0])


def changed_since(cursor: Cursor, study_id: int) -> int:
    """How many of the file's last words were stored once, and have been replaced by another value."""
    cursor.execute(
        f"""SELECT count(*) FROM (
            SELECT hash({_SLOT}) AS slot, arg_max_null(value, n) AS value
            FROM staged_labels ANTI JOIN bad_rows USING (row) GROUP BY slot
        ) AS offered JOIN (
            SELECT hash({_SLOT}) AS slot, arg_max_null(value, id) AS value
            FROM ({_stored_labels(study_id)}) GROUP BY slot
        ) AS standing USING (slot)
        WHERE offered.value IS DISTINCT FROM standing.value
            AND slot NOT IN (SELECT hash({_SLOT}) FROM staged_labels SEMI JOIN new_labels USING (n))"""
    )
    return int(cursor.fetchall()[0][0])


def _stored_labels(study_id: int) -> str:
    return f"""SELECT labels.*, items.id AS item_id, name AS rater, kind = 'judge' AS is_judge
        FROM labels JOIN items ON key = item_key JOIN raters ON raters.id = rater_id
        WHERE labels.study_id = {study_id} AND name IN (SELECT rater FROM staged_labels)"""


def _unseen_labels(study_id: int) -> str:
    """A slot is what `current_labels` keeps one label of. Its rows are new from the last stored one on.

    So an old row never overrules a later change, and a longer copy of a log adds only its end.
    """
    # A CSV export puts an apostrophe before some rationales, and editors change their line ends.
    said = r"value, status, shown_first, replace(ltrim(rationale, ''''), chr(13), '')"
    prints = f"md5_number(row({_SLOT})::VARCHAR) AS slot, hash({said}) AS said"
    return f"""WITH stored AS (
            SELECT {prints}, count(*) AS times FROM ({_stored_labels(study_id)}) GROUP BY ALL
        ), changes AS (
            FROM (SELECT n, {prints} FROM staged_labels ANTI JOIN bad_rows USING (row))
            QUALIFY said IS DISTINCT FROM lag(said) OVER (PARTITION BY slot ORDER BY n)
        ), matched AS (
            SELECT n, slot, row_number() OVER (PARTITION BY slot, said ORDER BY n) <= times AS is_stored
            FROM changes LEFT JOIN stored USING (slot, said)
        )
        SELECT n FROM matched QUALIFY n > coalesce(max(n) FILTER (is_stored) OVER (PARTITION BY slot), -1)"""
