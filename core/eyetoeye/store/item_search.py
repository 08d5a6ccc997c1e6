"""Finding items by their texts, metadata and ids."""

import json
from typing import Literal

import pyarrow as pa

from eyetoeye.model.item import storable
from eyetoeye.store.access import Database, operation
from eyetoeye.store.facts import json_pointer

Order = Literal["oldest", "newest", "id", "longest", "shortest"]

_LENGTH = "greatest(length_a, length_b)"
_ORDERS: dict[Order, str] = {
    "oldest": "key",
    "newest": "key DESC",
    "id": "id",
    "longest": f"{_LENGTH} DESC NULLS LAST, key",
    "shortest": f"{_LENGTH} NULLS LAST, key",
}
_MESSAGE_KEYS = '"(role|type)": ?"[a-z_]+"|"(content|text)":'


def _holds(text: str, phrase: str = "$phrase") -> str:
    return f"strpos(lcase({text}), lcase({phrase})) > 0"


def _content_holds(column: str) -> str:
    """A conversation is stored as JSON, whose own words and escapes are not the user's."""
    said = f"regexp_replace({column}, '{_MESSAGE_KEYS}', '', 'g')"
    return f"""CASE WHEN NOT {column}_is_chat THEN {_holds(column)}
        WHEN {_holds(column, "$escaped")} THEN {_holds(said, "$escaped")} END"""


_ANY_TEXT = " OR ".join(
    [
        _holds("id"),
        _holds("context"),
        *map(_content_holds, ["prompt", "response_a", "response_b", "reference"]),
    ]
)


@operation
def matching(
    db: Database,
    study_id: int,
    phrase: str,
    model: str | None,
    metadata: tuple[str, str] | None,
    removed: bool,
    order: Order,
) -> pa.Table:
    """The keys of the items that meet every condition. `metadata` is a field and its value."""
    conditions = ["study_id = $study", f"removed_at IS {'NOT NULL' if removed else 'NULL'}"]
    parameters: dict[str, object] = {"study": study_id}
    if model is not None:
        conditions.append("$model IN (model_a, model_b)")
        parameters["model"] = model
    if metadata:
        conditions.append("json_extract_string(metadata, $field) = $value")
        parameters |= {"field": json_pointer(metadata[0]), "value": metadata[1]}
    if phrase := storable(phrase):
        conditions.append(f"({_ANY_TEXT})")
        parameters |= {"phrase": phrase, "escaped": json.dumps(phrase, ensure_ascii=False)[1:-1]}
    with db.read() as cursor:
        query = f"SELECT key FROM items WHERE {' AND '.join(conditions)} ORDER BY {_ORDERS[order]}"
        return cursor.sql(query, params=parameters).to_arrow_table()


@operation
def locate(db: Database, study_id: int, item_id: str) -> tuple[int, bool] | None:
    """The item's key, and whether it has been removed."""
    with db.read() as cursor:
        query = "SELECT key, removed_at IS NOT NULL FROM items WHERE study_id = ? AND id = ?"
        return next(iter(cursor.execute(query, [study_id, item_id]).fetchall()), None)


@operation
def keys_and_ids(db: Database, study_id: int) -> pa.Table:
    """Removed items' too."""
    with db.read() as cursor:
        query = "SELECT key, id FROM items WHERE study_id = ? ORDER BY key"
        return cursor.sql(query, params=[study_id]).to_arrow_table()
