"""Fetching items by key."""

import json
from collections.abc import Collection
from typing import Any

from eyetoeye.model.item import Content, Item
from eyetoeye.model.pairing import TIED
from eyetoeye.store.access import Cursor, Database, operation, records

ITEM_COLUMNS = """key, id, prompt, response_a, response_b, reference, context, prompt_is_chat,
    response_a_is_chat, response_b_is_chat, reference_is_chat, tools, model_a, model_b, metadata"""
IS_TIED = (
    f"""CASE WHEN length_a = length_b THEN strpos(CAST(metadata AS VARCHAR), '"{TIED}"') > 0 ELSE false END"""
)
IS_ASKED = f"length_a IS NOT NULL AND NOT {IS_TIED}"
"""A condition for the items that people and judges are given."""


def on_current_items(study_id: int) -> str:
    """A condition for a study's rows with an `item_key`, which leaves out those of removed items."""
    return f"item_key IN (SELECT key FROM current_items WHERE study_id = {int(study_id)})"


def item_from_row(row: dict[str, Any]) -> Item:
    """`row` holds ITEM_COLUMNS."""

    def content(field: str) -> Content | None:
        stored: Content | None = json.loads(row[field]) if row[f"{field}_is_chat"] else row[field]
        return stored

    responses = tuple(text for text in (content("response_a"), content("response_b")) if text is not None)
    return Item.model_construct(
        id=row["id"],
        prompt=content("prompt"),
        responses=responses,
        models=(row["model_a"], row["model_b"])[: len(responses)],
        reference=content("reference"),
        context=row["context"],
        tools=row["tools"] and json.loads(row["tools"]),
        metadata=json.loads(row["metadata"]),
    )


def key_list(keys: Collection[int]) -> str:
    """Keys written into an IN (...), since only literals let DuckDB use its index."""
    return ", ".join(str(int(key)) for key in keys) or "NULL"


def items_by_key(cursor: Cursor, keys: Collection[int]) -> dict[int, Item]:
    if not keys:
        return {}
    cursor.execute(f"SELECT {ITEM_COLUMNS} FROM items WHERE key IN ({key_list(keys)})")
    return {row["key"]: item_from_row(row) for row in records(cursor)}


@operation
def get_items(db: Database, keys: list[int]) -> dict[int, Item]:
    with db.read() as cursor:
        return items_by_key(cursor, keys)
