"""Where the labels are in a table: one to a row, or a column for each criterion, rater, order or item."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files.columns import (
    JUDGE_NAMES,
    KNOWN,
    LABEL_NAMES,
    ORDER_NAMES,
    RESPONDENT_NAMES,
    candidates,
    find_column,
    match_columns,
    plain_name,
    refuse_ambiguity,
)
from eyetoeye.files.mapping.hints import option
from eyetoeye.files.mapping.labels import LabelReader, confidence_in
from eyetoeye.files.mapping.roles import (
    guess_role,
    is_summary,
    names_a_property,
    names_a_rater,
    split_heading,
)
from eyetoeye.files.tables import cells
from eyetoeye.files.tables.grid import Row
from eyetoeye.model.task import Task
from eyetoeye.model.transfer import Reading

_ORDERS: dict[str, Row] = {
    "a_first": {"shown_first": "a"},
    "b_first": {"shown_first": "b"},
    "swapped": {"shown_first": "b", "by_position": True},
}
# A criterion may be called confidence, and have a column of that name.
_FIELDS = LABEL_NAMES.keys() - {"confidence"}
# What a survey tool records of its own accord, and a few of whose values lie on any scale.
_OF_THE_SURVEY = {"status", "progress", "finished", "durationinseconds", "qrecaptchascore", "age"}


@dataclass(frozen=True)
class Layout:
    fields: dict[str, str]
    """Field to column, for what all of a row's labels share."""
    values: dict[str, Row]
    """Each column of values, with what its heading says: a criterion, a rater, a kind, an order, an item."""
    notes: tuple[str, ...] = ()
    every_column: bool = False
    """Whether each column is a rater's, so that one which first comes far down is a rater's too."""

    def votes(self, row: Row) -> list[Row]:
        shared = {field: row.get(column) for field, column in self.fields.items()}
        return [
            shared | heading | {"value": row.get(column)}
            for column, heading in self.values.items()
            # A gap in a rater's column means that they were not asked, and not that a call failed.
            if not ("wide" in heading and cells.blank(row.get(column)))
        ]

    @property
    def survey(self) -> bool:
        return any("item_id" in heading for heading in self.values.values())

    @property
    def criteria(self) -> set[str] | None:
        """Those that have a column, if it is the headings that name them."""
        return {heading["criterion"] for heading in self.values.values() if "criterion" in heading} or None

    @property
    def columns(self) -> dict[str, str]:
        named = {
            (heading.get("order") or heading.get("criterion") or "value"): column
            for column, heading in self.values.items()
            if not heading.keys() & {"wide", "item_id"}
        }
        return self.fields | named


def guess_fields(task: Task, columns: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Field to column. Where each criterion has a column, the criteria are fields too."""
    criteria = {c.name: (c.name,) for c in task.criteria if c.name not in _FIELDS}
    found = match_columns(LABEL_NAMES, [c for c in columns if c not in map(given.get, criteria)], given)
    exact = "value" in given or plain_name(found.get("value", "")) == "value" or "criterion" in found
    if exact and "value" in found:
        return found
    if "confidence" in map(plain_name, criteria):
        found.pop("confidence", None)
    free = [c for c in columns if c not in found.values() or c == found.get("value")]
    if by_criterion := match_columns(criteria, free, given):
        found.pop("value", None)
    return found | by_criterion


def order_columns(task: Task, columns: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Field to column, where a judge's two orders have a column each."""
    if task.kind != "pairwise" or ("value" in given and not given.keys() & ORDER_NAMES):
        return {}
    found = match_columns(ORDER_NAMES, columns, given)
    if len(found) == 2 and "a_first" in found:
        return found
    if any(map(given.get, ORDER_NAMES)):
        raise EyetoeyeError(
            "Two orders need two columns: --map a_first=COLUMN, with --map b_first=COLUMN if the second "
            "names the stored responses, or --map swapped=COLUMN if its A is the response shown first."
        )
    return {}


def survey_layout(
    task: Task, reading: Reading, columns: Sequence[str], head: Sequence[Row], reader: LabelReader
) -> Layout | None:
    """A row for each person and a column for each item, headed by its id. None if the table is no survey."""
    found = match_columns({"rater": (*LABEL_NAMES["rater"], *RESPONDENT_NAMES)}, columns, reading.columns)
    rest = [column for column in columns if column not in found.values()]
    if reading.item_columns:
        items = [find_column(column, rest) for column in reading.item_columns]
        if not found:
            raise EyetoeyeError(
                "Whose answers are in each row? Name that column (--map rater=COLUMN). "
                f"The columns are: {', '.join(columns)}."
            )
    else:
        asked = [column for column in rest if plain_name(column) not in _OF_THE_SURVEY | KNOWN]
        items = label_columns(task, asked, head, reader)
        criteria = candidates(list(_wordings(task, reading)), rest)
        if not found or len(items) < 2 or reading.wide or criteria or candidates(LABEL_NAMES["value"], rest):
            return None
    note = f"Read as a survey, with a row for each person and {len(items):,} columns of items."
    if others := [column for column in rest if column not in items]:
        note += f" Not read: {', '.join(others)}. To choose, name each item's column (--item-column COLUMN)."
    return Layout(found, {column: _heading(task, reading, column, "item_id") for column in items}, (note,))


def find_layout(
    task: Task, reading: Reading, columns: Sequence[str], head: Sequence[Row], reader: LabelReader
) -> Layout:
    """`columns` are those that hold no part of an item."""
    kinds = {find_column(column, columns): kind for column, kind in reading.wide.items()}
    wide = {c: rater_heading(task, reading, c) | {"kind": k} for c, k in kinds.items() if k != "metadata"}
    columns = [column for column in columns if column not in kinds]
    if orders := order_columns(task, columns, reading.columns):
        return _two_orders(reading, columns, orders, wide)
    # A criterion's own wording may be part of the raters' headings, and no column.
    worded = {split_heading(c, _wordings(task, reading))[1] for c in (*columns, *wide)}
    given = {f: c for f, c in reading.columns.items() if f not in worded or candidates([c], columns)}
    found = guess_fields(task, columns, given)
    named = _FIELDS if "value" not in found and "confidence" in _wordings(task, reading) else LABEL_NAMES
    values = {column: {"criterion": field} for field, column in found.items() if field not in named}
    if "value" in found:
        if "value" not in given:
            refuse_ambiguity("value", LABEL_NAMES["value"], found, columns)
        values = {found["value"]: {}}
    fields = {field: column for field, column in found.items() if field in named and field != "value"}
    shared = {field: column for field, column in fields.items() if field in ("item_id", "criterion")}
    rest = [column for column in columns if column not in fields.values()]
    names_rater = "rater" in fields or bool(reading.rater)
    if wide:
        return Layout(shared, wide)
    if not values and not names_rater:
        return _wide_by_guess(task, reading, shared, rest, head, reader)
    if not values:
        used = [column for column in rest if _seen(head, column)]
        if len(used) != 1 or not _only_labels(task, used, head, reader):
            raise _which_column(task, reading, rest, head)
        values = {used[0]: {}}
    if not names_rater:
        raise EyetoeyeError(
            "The file does not say whose labels these are. Name the raters' column (--map rater=COLUMN), "
            "the one rater (--rater NAME), or a column for each rater (--wide COLUMN). "
            f"The columns are: {', '.join(columns)}."
        )
    sure = fields.get("confidence")
    if sure and "confidence" not in given and not _holds_confidences(_seen(head, sure)):
        del fields["confidence"]
        return Layout(fields, values, (f"Not read: {sure}, since a confidence is a number from 0 to 1.",))
    return Layout(fields, values)


def _holds_confidences(seen: Sequence[object]) -> bool:
    """A stray value is a bad row. Many are a scale of their own, such as 1 to 5, or low and high."""
    fitting = 0
    for cell in seen:
        with suppress(EyetoeyeError):
            fitting += confidence_in(cell) is not None
    return 2 * fitting >= len(seen)


def _two_orders(
    reading: Reading, columns: Sequence[str], orders: Mapping[str, str], wide: dict[str, Row]
) -> Layout:
    names = {field: LABEL_NAMES[field] for field in ("item_id", "criterion")}
    fields = match_columns(names | {"rater": (*JUDGE_NAMES, *LABEL_NAMES["rater"])}, columns, reading.columns)
    if reading.rater and "rater" not in reading.columns:
        fields.pop("rater", None)
    elif "rater" not in fields:
        raise EyetoeyeError("Which judge gave the two orders? Say (--rater NAME, or --map rater=COLUMN).")
    judge = {"kind": "judge", "orders": "both"}
    return Layout(
        fields, {c: judge | {"order": field} | _ORDERS[field] for field, c in orders.items()} | wide
    )


def _wide_by_guess(
    task: Task,
    reading: Reading,
    shared: dict[str, str],
    columns: Sequence[str],
    head: Sequence[Row],
    reader: LabelReader,
) -> Layout:
    """Columns are taken for raters' where the sheet has nothing else, or their headings leave no doubt."""
    wordings = _wordings(task, reading)
    names = {column: split_heading(column, wordings)[0] for column in columns}
    others = [column for column in columns if names_a_property(names[column])]
    raters = [column for column in columns if column not in others]
    used = [column for column in raters if _seen(head, column)]
    plain = not others or all(names_a_rater(names[column]) for column in raters)
    if not (plain and used and _only_labels(task, used, head, reader)):
        raise _which_column(task, reading, columns, head)
    notes = (f"Not read as raters: {', '.join(others)}. To choose, name each rater's (--wide COLUMN).",)
    values = {column: rater_heading(task, reading, column) for column in raters}
    return Layout(shared, values, notes if others else (), every_column=not others)


def _only_labels(task: Task, columns: list[str], head: Sequence[Row], reader: LabelReader) -> bool:
    fields = any(plain_name(column) in KNOWN - {"gold"} for column in columns)
    return not fields and label_columns(task, columns, head, reader) == columns


def _which_column(task: Task, reading: Reading, columns: Sequence[str], head: Sequence[Row]) -> EyetoeyeError:
    likely = rater_columns(task, reading, columns, head)
    by_criterion = len(task.criteria) > 1
    mapped = option("--map", *(f"{c.name}=COLUMN" for c in task.criteria)) if by_criterion else ""
    return EyetoeyeError(
        f"Which column holds the labels? Name it ({mapped or '--map value=COLUMN'}), or name a column for "
        f"each rater (--wide COLUMN). The columns are: {', '.join(columns)}."
        + (f" The raters' may be: {option('--wide', *likely)}" if likely else "")
    )


def rater_columns(task: Task, reading: Reading, columns: Sequence[str], head: Sequence[Row]) -> list[str]:
    """The columns that both by heading and by first values look like one rater's labels."""
    names = {column: split_heading(column, _wordings(task, reading))[0] for column in columns}
    named = [column for column in columns if names_a_rater(names[column])]
    likely = [c for c in named if guess_role(task, names[c], _seen(head, c)) != "metadata"]
    return likely if any(_seen(head, column) for column in likely) else []


def _wordings(task: Task, reading: Reading) -> dict[str, str]:
    own = {reading.columns[c.name]: c.name for c in task.criteria if reading.columns.get(c.name)}
    return {criterion.name: criterion.name for criterion in task.criteria} | own


def _heading(task: Task, reading: Reading, column: str, field: str) -> Row:
    name, criterion = split_heading(column, _wordings(task, reading))
    return {field: name} | ({"criterion": criterion} if criterion else {})


def rater_heading(task: Task, reading: Reading, column: str) -> Row:
    """A rater's name, after or before a criterion's: `alice`, `alice quality`, `quality_alice`."""
    return {"wide": column} | _heading(task, reading, column, "rater")


def label_columns(task: Task, columns: Sequence[str], head: Sequence[Row], reader: LabelReader) -> list[str]:
    """The columns whose first values are mostly on a scale of the task's."""

    def on_scale(value: object) -> bool:
        for criterion in task.criteria:
            with suppress(EyetoeyeError):
                reader.value(criterion.name, cells.name(value, "value") or "")
                return True
        return False

    seen = {column: _seen(head, column) for column in columns if not is_summary(task, column)}
    return [column for column, values in seen.items() if 2 * sum(map(on_scale, values)) > len(values)]


def _seen(head: Sequence[Row], column: str) -> list[object]:
    return [row[column] for row in head if not cells.blank(row.get(column))]
