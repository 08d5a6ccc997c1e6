"""Where the labels are in a table: one to a row, a column for each criterion, or a column for each rater."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files import cells
from eyetoeye.files.columns import (
    KNOWN,
    LABEL_NAMES,
    find_column,
    match_columns,
    plain_name,
    refuse_ambiguity,
)
from eyetoeye.files.grid import Row
from eyetoeye.files.labels import LabelReader
from eyetoeye.model.task import Task
from eyetoeye.model.transfer import Reading

_SEPARATORS = " _-.:/()"
# Values under these may well lie on the scale, but are no person's, and would flatter the agreement.
_NO_RATER = re.compile(
    r"(?<![a-z])(mean|average|avg|median|majority|consensus|final|overall|total|sum|count|turn|round)(?![a-z])"
)


@dataclass(frozen=True)
class Layout:
    fields: dict[str, str]
    """Field to column, for what all of a row's labels share."""
    values: dict[str, Row]
    """Each column of values, with what its heading says: a criterion, a rater, a kind."""

    def votes(self, row: Row) -> list[Row]:
        shared = {field: row.get(column) for field, column in self.fields.items()}
        return [
            shared | heading | {"value": row.get(column)}
            for column, heading in self.values.items()
            # A gap in a rater's column means that they were not asked, and not that a call failed.
            if not ("wide" in heading and cells.blank(row.get(column)))
        ]

    @property
    def criteria(self) -> set[str] | None:
        """Those that have a column, if it is the headings that name them."""
        return {heading["criterion"] for heading in self.values.values() if "criterion" in heading} or None

    @property
    def columns(self) -> dict[str, str]:
        named = {
            (heading.get("criterion") or "value"): column
            for column, heading in self.values.items()
            if "wide" not in heading
        }
        return self.fields | named


def guess_fields(task: Task, columns: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Field to column. Where each criterion has a column, the criteria are fields too."""
    criteria = {c.name: (c.name,) for c in task.criteria if c.name not in LABEL_NAMES}
    found = match_columns(LABEL_NAMES, [c for c in columns if c not in map(given.get, criteria)], given)
    exact = "value" in given or plain_name(found.get("value", "")) == "value" or "criterion" in found
    if exact and "value" in found:
        return found
    free = [c for c in columns if c not in found.values() or c == found.get("value")]
    if by_criterion := match_columns(criteria, free, given):
        found.pop("value", None)
    return found | by_criterion


def find_layout(
    task: Task, reading: Reading, columns: Sequence[str], head: Sequence[Row], reader: LabelReader
) -> Layout:
    """`columns` are those that hold no part of an item."""
    wide = {find_column(column, columns): kind for column, kind in reading.wide.items()}
    found = guess_fields(task, [column for column in columns if column not in wide], reading.columns)
    values = {column: {"criterion": field} for field, column in found.items() if field not in LABEL_NAMES}
    if "value" in found:
        if "value" not in reading.columns:
            refuse_ambiguity("value", LABEL_NAMES["value"], found, [c for c in columns if c not in wide])
        values = {found["value"]: {}}
    fields = {field: column for field, column in found.items() if field in LABEL_NAMES and field != "value"}
    names_rater = "rater" in fields or bool(reading.rater)
    if not wide and not values:
        rest = [column for column in columns if column not in fields.values()]
        plain = _plain_value_columns(task, rest, head, reader, several=not names_rater)
        values, wide = ({plain[0]: {}}, {}) if names_rater else ({}, dict.fromkeys(plain))
    if wide:
        shared = {field: column for field, column in fields.items() if field in ("item_id", "criterion")}
        return Layout(shared, {column: _heading(task, column) | {"kind": wide[column]} for column in wide})
    if not names_rater:
        raise EyetoeyeError(
            "The file does not say whose labels these are. Name the raters' column (--map rater=COLUMN), "
            "the one rater (--rater NAME), or a column for each rater (--wide COLUMN). "
            f"The columns are: {', '.join(columns)}."
        )
    return Layout(fields, values)


def _heading(task: Task, column: str) -> Row:
    """A rater's name, after or before a criterion's: `alice`, `alice quality`, `quality_alice`."""
    heading = column.strip(_SEPARATORS)
    for name in sorted((criterion.name for criterion in task.criteria), key=len, reverse=True):
        size = len(name)
        for part, gap, rest in (
            (heading[:size], heading[size : size + 1], heading[size:]),
            (heading[-size:], heading[-size - 1 : -size], heading[:-size]),
        ):
            if plain_name(part) == plain_name(name) and gap and gap in _SEPARATORS:
                return {"wide": True, "rater": rest.strip(_SEPARATORS), "criterion": name}
    return {"wide": True, "rater": column}


def label_columns(task: Task, columns: Sequence[str], head: Sequence[Row], reader: LabelReader) -> list[str]:
    """The columns whose first values are mostly on a scale of the task's."""

    def on_scale(value: object) -> bool:
        for criterion in task.criteria:
            with suppress(EyetoeyeError):
                reader.value(criterion.name, cells.name(value, "value") or "")
                return True
        return False

    criteria = {plain_name(criterion.name) for criterion in task.criteria}
    raters = [column for column in columns if set(_NO_RATER.findall(column.casefold())) <= criteria]
    seen = {column: _seen(head, column) for column in raters}
    return [column for column, values in seen.items() if 2 * sum(map(on_scale, values)) > len(values)]


def _seen(head: Sequence[Row], column: str) -> list[object]:
    return [row[column] for row in head if not cells.blank(row.get(column))]


def _plain_value_columns(
    task: Task, columns: Sequence[str], head: Sequence[Row], reader: LabelReader, *, several: bool
) -> list[str]:
    """Columns under unknown names are taken for labels only where the sheet has nothing else."""
    used = [column for column in columns if _seen(head, column)]
    fields = [column for column in used if plain_name(column) in KNOWN - {"gold"}]
    if (
        used
        and not fields
        and (several or len(used) == 1)
        and label_columns(task, used, head, reader) == used
    ):
        return list(columns) if several else used
    raise EyetoeyeError(
        "Which column holds the labels? Name it (--map value=COLUMN), or name a column for each rater "
        f"(--wide COLUMN). The columns are: {', '.join(columns)}."
    )
