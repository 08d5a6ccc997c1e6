"""Reading a study out."""

import pyarrow as pa

from eyetoeye.store.access import operation
from eyetoeye.store.database import Database
from eyetoeye.store.items import ITEM_COLUMNS


@operation
def all_items(db: Database, study_id: int) -> pa.Table:
    with db.read() as cursor:
        query = f"SELECT {ITEM_COLUMNS} FROM items WHERE study_id = ? ORDER BY key"
        return cursor.execute(query, [study_id]).to_arrow_table()


@operation
def all_labels(db: Database, study_id: int) -> pa.Table:
    with db.read() as cursor:
        query = """SELECT items.id AS item_id, rater, kind, criterion, value, shown_first, rationale, status,
            created_at, seconds, cost, repeat, stream, saw_judge FROM current_labels l
            JOIN items ON key = item_key WHERE l.study_id = ? ORDER BY l.id"""
        return cursor.execute(query, [study_id]).to_arrow_table()
