"""Items as rows, in the columns that an import reads."""

from collections.abc import Collection, Mapping

import pyarrow as pa
from pydantic_core import from_json

from eyetoeye.files.columns import item_fields
from eyetoeye.files.exports.output import Columns, ColumnType
from eyetoeye.files.exports.pages import column_of, distinct, json_column, json_fields
from eyetoeye.files.tables.grid import Row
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


def stored_field(items: pa.Table, field: str) -> pa.Array:
    """One of `item_fields`, from a page of the store's columns. It is JSON unless every row's is text."""
    name = {"response": "response_a", "model": "model_a"}.get(field, field)
    texts = column_of(items, name)
    nested = texts.is_valid() if name == "tools" else column_of(items, f"{name}_is_chat").cast(pa.bool_())
    if not nested.true_count:
        return texts
    cells = zip(texts.to_pylist(), nested.to_pylist(), strict=True)
    return json_column(from_json(text) if is_json else text for text, is_json in cells)


def item_page(items: pa.Table, kind: str, more: Mapping[str, pa.Array]) -> pa.Table:
    """The items' fields, then `more`, then a column for each field of their metadata."""
    columns = {field: stored_field(items, field) for field in item_fields(kind)} | dict(more)
    found, places = distinct(column_of(items, "metadata"))
    fields = json_fields([_spread(from_json(metadata), columns) for metadata in found])
    return pa.table(columns | {name: cells.take(places) for name, cells in fields.items()})


def _spread(metadata: Row, taken: Collection[str]) -> Row:
    """A field whose name is taken goes inside the column `metadata`."""
    nested = {key: value for key, value in metadata.items() if _clashes(key, taken)}
    flat = {key: value for key, value in metadata.items() if key not in nested}
    return flat | ({_NESTED: nested} if nested else {})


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
