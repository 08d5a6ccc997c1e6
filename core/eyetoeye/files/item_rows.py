"""An item as a row, in the columns that an import reads."""

from collections.abc import Collection, Mapping

from eyetoeye.files.columns import item_fields
from eyetoeye.files.grid import Row
from eyetoeye.files.output import Columns, ColumnType
from eyetoeye.model.item import Item

_NESTED = "metadata"
_TYPES: list[tuple[set[str], ColumnType]] = [
    ({"VARCHAR"}, "text"),
    ({"BOOLEAN"}, "boolean"),
    ({"BIGINT", "UBIGINT"}, "integer"),
    ({"BIGINT", "UBIGINT", "DOUBLE"}, "number"),
]


def item_fields_of(item: Item, kind: str) -> Row:
    sides = 2 if kind == "pairwise" else 1
    responses, models = (item.responses or (None,) * sides), (item.models or (None,) * sides)
    cells = (item.id, item.prompt, *responses, *models, item.reference, item.context, item.tools)
    return dict(zip(item_fields(kind), cells, strict=True))


def with_metadata(row: Row, metadata: Mapping[str, object]) -> Row:
    """Each field is a column. One whose name `row` has already goes inside the column `metadata`."""
    nested = {key: value for key, value in metadata.items() if _clashes(key, row)}
    flat = {key: value for key, value in metadata.items() if key not in nested}
    return row | flat | ({_NESTED: nested} if nested else {})


def _clashes(key: str, columns: Collection[str]) -> bool:
    return key in columns or key == _NESTED or not key or key != key.strip()


def item_columns(kind: str, chats: Collection[str]) -> Columns:
    nested = {"tools", *chats, *(["response"] if "response_a" in chats else [])}
    return {field: "json" if field in nested else "text" for field in item_fields(kind)}


def with_metadata_columns(columns: Columns, types: Mapping[str, set[str]]) -> Columns:
    """`types` holds each field's JSON types, as DuckDB names them."""
    added: Columns = {}
    for key, found in types.items():
        if _clashes(key, columns):
            added[_NESTED] = "json"
        else:
            added[key] = next((kind for allowed, kind in _TYPES if found <= allowed), "json")
    return columns | added
