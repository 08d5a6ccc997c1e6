"""Labels in a file of items that nobody asked to import."""

from collections.abc import Sequence
from typing import NamedTuple

from eyetoeye.files.columns import LABEL_NAMES, candidates, plain_name
from eyetoeye.files.mapping.hints import option
from eyetoeye.files.mapping.labels import LabelReader
from eyetoeye.files.mapping.layout import label_columns, rater_columns
from eyetoeye.files.mapping.roles import kind_by_name
from eyetoeye.files.tables.grid import Row
from eyetoeye.model.task import Task
from eyetoeye.model.transfer import Reading


class Unread(NamedTuple):
    withheld: list[str]
    """Columns that must not become metadata, where people's names would survive pseudonymising."""
    notes: list[str]


def unread_labels(
    task: Task, reading: Reading, columns: Sequence[str], head: Sequence[Row], reader: LabelReader
) -> Unread:
    """`columns` are those that would be metadata. The notes say how to import the labels among them."""
    criteria = {plain_name(criterion.name): criterion.name for criterion in task.criteria}
    usual = candidates([*LABEL_NAMES["value"], *criteria], columns)
    values = label_columns(task, usual, head, reader)
    raters = rater_columns(task, reading, [column for column in columns if column not in usual], head)
    names = candidates(LABEL_NAMES["rater"], columns) if values else []
    # A lone column under a capitalised word is as likely to be metadata.
    people = [column for column in raters if len(raters) > 1 and kind_by_name(column) in ("human", None)]
    hints = {column: option("--wide", column) for column in (*values, *raters) if column not in people}
    if names:
        hints |= {c: option("--map", f"{criteria.get(plain_name(c), 'value')}={c}") for c in values}
    notes = [
        f"{column!r} looks like labels, but is kept as metadata ({hint})." for column, hint in hints.items()
    ]
    if withheld := people + names:
        kept = option("--wide", *(f"{column}=metadata" for column in withheld))
        notes.append(
            f"Left out, since they seem to name raters: {', '.join(withheld)}. To add the labels, "
            f"import this file as labels too. If they are metadata, say so ({kept})."
        )
    return Unread(withheld, notes)
