"""What a row of labels quotes of its item, by which the store checks that the id means the same item."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files.mapping.item_columns import guess_columns
from eyetoeye.files.mapping.items import ItemReader
from eyetoeye.files.mapping.staging import ITEMS, QUOTED
from eyetoeye.files.tables import cells
from eyetoeye.files.tables.grid import Row

_FIELDS = {"single": ("prompt", "response"), "pairwise": QUOTED}


def quoted_columns(kind: str, columns: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Field to column, for the texts and models among `columns`, which hold no part of a label."""
    found = guess_columns(kind, columns, [], {f: given[f] for f in _FIELDS[kind] if f in given})
    return {field: column for field, column in found.items() if field in _FIELDS[kind]}


class QuoteReader:
    """`free` are the columns that hold no part of a label. `columns` is empty if none of them quotes."""

    def __init__(self, kind: str, free: Sequence[str], given: Mapping[str, str], *, flat: bool) -> None:
        self.columns = quoted_columns(kind, free, given)
        self._fields = _FIELDS[kind]
        self._items = ItemReader(kind, {field: field for field in ("id", *self._fields)}, flat=flat)

    def read(self, row: Row) -> list[str | None]:
        """The `staging.QUOTED` columns as an item would store them, with None for what the row leaves out."""
        said = {f: row[column] for f, column in self.columns.items() if not cells.blank(row.get(column))}
        texts = [field for field in self._fields if not field.startswith("model")]
        absent = [field for field in texts if field not in said]
        # Whole conversations give the texts that have no column. Otherwise those need a stand-in.
        whole = any(str(said.get(field))[:1] == "[" for field in texts)
        for unsaid in ([], absent) if whole else (absent,):
            with suppress(EyetoeyeError):
                read = self._items.read(said | dict.fromkeys(("id", *unsaid), "?"))
                item = dict(zip(ITEMS.names[2:], read, strict=True))
                item |= dict.fromkeys("response_a" if field == "response" else field for field in unsaid)
                return [item[name] for name in QUOTED]
        return [None] * len(QUOTED)
