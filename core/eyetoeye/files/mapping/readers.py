"""Settling, from a table's first rows and the user's options, what its columns mean."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Literal

from eyetoeye.errors import EyetoeyeError, unknown
from eyetoeye.files.columns import (
    IMAGE_FIELDS,
    LABEL_NAMES,
    ORDER_NAMES,
    candidates,
    item_fields,
    plain_name,
    refuse_ambiguity,
)
from eyetoeye.files.mapping.image_cells import ImageReader
from eyetoeye.files.mapping.item_columns import (
    check_columns,
    guess_columns,
    guess_kind,
    lacking,
    refuse_lost_prompt,
)
from eyetoeye.files.mapping.items import ItemReader
from eyetoeye.files.mapping.labels import LabelReader
from eyetoeye.files.mapping.layout import Layout, find_layout, order_columns, survey_layout
from eyetoeye.files.mapping.pairing import Held, Pairer
from eyetoeye.files.mapping.questions import Questions
from eyetoeye.files.mapping.quotes import QuoteReader
from eyetoeye.files.mapping.study_file import is_study_file
from eyetoeye.files.mapping.systems import Systems, system_columns
from eyetoeye.files.mapping.tools import recognise
from eyetoeye.files.mapping.tools.tool import Entry, Tool
from eyetoeye.files.mapping.unread import Unread, unread_labels
from eyetoeye.files.tables.grid import Row
from eyetoeye.files.tables.table import Table
from eyetoeye.model.label import RaterKind
from eyetoeye.model.pairing import Pairing
from eyetoeye.model.task import Task
from eyetoeye.model.transfer import Reading

Part = Literal["items", "labels"]


def first_entries(
    table: Table, tool: Tool | None, task: Task | None, given: Mapping[str, str]
) -> list[Entry]:
    """The table's head, with the fields of another tool's items laid out as columns."""
    if tool is None:
        return [(row, []) for row in table.head]
    entries = []
    for row in table.head:
        with suppress(EyetoeyeError):
            entries.append(tool.split(row, _question_names(task, given)))
    if not entries:
        tool.split(table.head[0], set())  # Raises with the cause.
    return entries


def _question_names(task: Task | None, given: Mapping[str, str]) -> set[str]:
    return {plain_name(given.get(c.name, c.name)) for c in (task.criteria if task else ())}


def columns_of(entries: list[Entry]) -> list[str]:
    return list(dict.fromkeys(column for fields, _ in entries for column in fields))


def _pairer(task: Task, reading: Reading, part: Part, held: Held) -> Pairer | None:
    if reading.pair is None:
        return None
    if task.kind != "pairwise":
        raise EyetoeyeError("Pairs need a pairwise study, and this one is of single responses.")
    rated = any(role != "metadata" for role in reading.wide.values())
    about_labels = reading.columns.keys() - {*item_fields("single"), *item_fields("pairwise")}
    if part == "labels" or rated or reading.rater or reading.values or about_labels & LABEL_NAMES.keys():
        raise EyetoeyeError(
            "Pairs are made from outputs without labels. Import the pairs' labels afterwards."
        )
    return Pairer(Pairing.read(reading.pair), task, held)


class Readers:
    """The readers that one table needs, each None where the table has nothing for it.

    Whatever `part` was asked for, another tool's file gives both items and labels.
    """

    def __init__(
        self,
        table: Table,
        task: Task,
        reading: Reading,
        part: Part,
        raters: Mapping[str, RaterKind],
        held: Held | None = None,
    ) -> None:
        self._held = held or Held()
        self.pairer = _pairer(task, reading, part, self._held)
        if self.pairer:
            task = task.model_copy(update={"kind": "single"})
        self.table, self.task, self.reading = table, task, reading
        self._check_fields()
        table.follow([*reading.columns.values(), *reading.wide])
        self.tool = recognise(table)
        self.stages_items = part == "items" or self.tool is not None
        self.question_names = _question_names(task, reading.columns)
        self.labels = LabelReader(task, reading, raters)
        self.layout: Layout | None = None
        self.items: ItemReader | None = None
        self.questions: Questions | None = None
        self.quotes: QuoteReader | None = None
        self.images: ImageReader | None = None
        self.unread = Unread([], [])
        self.columns: dict[str, str] = {}
        """An item's field to its column."""
        self.system_columns: dict[str, str] = {}
        self.head_columns: list[str] = []
        self.awaited: list[str] = []
        """Raters' columns that the user named and the head lacks. In JSON, a key may first come far down."""
        if is_study_file(table):
            raise EyetoeyeError(
                f"{table.name} is a whole study. Import it as one (eyetoeye import study FILE)."
            )
        if table.head:
            with self.naming_the_file():
                self._settle(first_entries(table, self.tool, task, reading.columns))
        elif table.is_file:
            raise EyetoeyeError(f"{table.name} has no rows of data.")

    @contextmanager
    def naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except EyetoeyeError as error:
            if self.table.is_file and self.table.name not in str(error):
                error.args = (f"Cannot import {self.table.name}. {error}",)
            raise

    def _check_fields(self) -> None:
        fields = [*item_fields(self.task.kind), *LABEL_NAMES, *(c.name for c in self.task.criteria)]
        fields += ["image"] if self.task.kind == "single" else IMAGE_FIELDS
        fields += ORDER_NAMES if self.task.kind == "pairwise" else ()
        for field in self.reading.columns:
            if field not in fields:
                raise unknown("field", field, fields)

    def _settle(self, entries: list[Entry]) -> None:
        task, reading = self.task, self.reading
        columns, head = columns_of(entries), [fields for fields, _ in entries]
        if self.pairer and ((self.tool and self.tool.pairs) or self._holds_pairs(columns)):
            raise EyetoeyeError("Its rows are pairs already, so none need be made (leave out --pair).")
        if self.tool and self.tool.pairs and task.kind != "pairwise":
            raise EyetoeyeError(f"{self.table.name} holds pairs, so it needs a pairwise study.")
        names_items = reading.columns.get("item_id") or candidates(LABEL_NAMES["item_id"], columns)
        self.head_columns = columns
        if not self.table.flat:
            self.awaited = [column for column in reading.wide if not candidates([column], columns)]
        columns = columns + self.awaited
        if not self.stages_items and (reading.item_columns or not (names_items or self._has_texts(columns))):
            self.layout = survey_layout(task, reading, columns, head, self.labels)
            if self.layout:
                return
        elif reading.item_columns:
            raise EyetoeyeError("A survey holds only labels. Import it as such (eyetoeye import labels).")
        if self.stages_items or not names_items:
            self.columns = self._item_columns(columns, head)
        self._settle_labels(entries, columns, head)
        if self.columns:
            self._settle_items(columns, head)
        elif self.layout:
            self._settle_quotes(self.layout, columns, head)

    def _settle_labels(self, entries: list[Entry], columns: list[str], head: list[Row]) -> None:
        """Find the labels if any are asked for, and else the columns that look like labels."""
        task, reading = self.task, self.reading
        about_labels = reading.columns.keys() - item_fields(task.kind) - self._image_fields().keys()
        wide = [column for column, role in reading.wide.items() if role != "metadata"]
        if self.pairer:
            self.unread = self._withheld_from_pairs(columns, head)
        elif self.tool:
            self.questions = Questions(task, reading, self.columns, entries)
            if self.tool.keeps_columns and (wide or "value" in reading.columns):
                self.layout = find_layout(task, reading, self._beside_texts(columns, head), head, self.labels)
        elif not self.stages_items or any(
            (about_labels, wide, reading.rater, reading.values, order_columns(task, columns, {}))
        ):
            self.layout = find_layout(task, reading, self._beside_texts(columns, head), head, self.labels)
            if not self.columns and "item_id" not in reading.columns:
                refuse_ambiguity("item_id", LABEL_NAMES["item_id"], self.layout.fields, columns)
        else:
            free = [c for c in self._beside_texts(columns, head) if c not in reading.wide]
            self.unread = unread_labels(task, reading, free, head, self.labels)

    def _settle_items(self, columns: list[str], head: list[Row]) -> None:
        kind, reading, layout = self.task.kind, self.reading, self.layout
        taken = [*layout.fields.values(), *layout.values] if layout else self.unread.withheld
        # A field that first appears below the head is still that field.
        late = {f: f for f in item_fields(kind) if f not in reading.columns and f not in columns}
        late.pop("prompt", None)
        self.images = self._image_reader(self.columns, [c for c in columns if c not in taken], head)
        self.columns, taken = self.images.fields, [*taken, *self.images.taken]
        settled = reading.columns | self.columns | {column: column for column in reading.wide}
        self.system_columns = {} if self.tool else system_columns(kind, columns, head, settled)
        systems = None
        if self.pairer:
            self.columns |= self.system_columns
            self._check_models_are_named(columns)
        elif self.system_columns:
            systems = Systems(self.system_columns, self._held.systems())
            if not systems.are_models:
                self.system_columns = {}
        self.items = ItemReader(kind, late | self.columns, flat=self.table.flat, taken=taken, systems=systems)

    def _settle_quotes(self, layout: Layout, columns: list[str], head: list[Row]) -> None:
        free = [c for c in columns if c not in (*layout.fields.values(), *layout.values)]
        self.quotes = QuoteReader(self.task.kind, free, self.reading.columns, flat=self.table.flat)
        if self.quotes.columns:
            self.images = self._image_reader(self.quotes.columns, free, head)
            self.quotes.columns = self.images.fields

    def _image_fields(self) -> dict[str, str]:
        """The columns that the user has named for images. A criterion may be called `image` too."""
        names = IMAGE_FIELDS.keys() - {criterion.name for criterion in self.task.criteria}
        return {field: column for field, column in self.reading.columns.items() if field in names}

    def _image_reader(self, fields: dict[str, str], columns: list[str], head: list[Row]) -> ImageReader:
        spare = [c for c in columns if c not in fields.values() and c not in self.reading.wide]
        table = self.table
        return ImageReader(fields, spare, head, self._image_fields(), table.image_files, flat=table.flat)

    def _holds_pairs(self, columns: list[str]) -> bool:
        single = guess_columns("single", columns, [], self.reading.columns)
        return "response" not in single and guess_kind(columns) == "pairwise"

    def _withheld_from_pairs(self, columns: list[str], head: list[Row]) -> Unread:
        """Raters' names must not reach the metadata, which even a pseudonymised export holds."""
        free = [c for c in columns if c not in (*self.columns.values(), *self.reading.wide)]
        wide = unread_labels(self.task, self.reading, free, head, self.labels).withheld
        raters = list(dict.fromkeys([*candidates(LABEL_NAMES["rater"], free), *wide]))
        return Unread(
            withheld=raters,
            notes=[f"Left out, since they seem to name raters: {', '.join(raters)}."] if raters else [],
        )

    def _check_models_are_named(self, columns: list[str]) -> None:
        if "model" not in self.columns and not self.tool:
            raise EyetoeyeError(
                "Pairs need a column that names each output's system. Name one (--map model=COLUMN). "
                f"The columns are: {', '.join(columns)}."
            )

    def _has_texts(self, columns: list[str]) -> bool:
        return not lacking(self.task.kind, guess_columns(self.task.kind, columns, [], self.reading.columns))

    def _item_columns(self, columns: list[str], head: list[Row]) -> dict[str, str]:
        kind, given = self.task.kind, self.reading.columns
        of_labels = {*self.reading.wide, *(given[field] for field in given.keys() - item_fields(kind))}
        found = guess_columns(kind, [column for column in columns if column not in of_labels], head, given)
        if not self.stages_items and lacking(kind, found):
            raise EyetoeyeError(
                "The labels need a column for item_id. Name one (--map item_id=COLUMN). "
                f"The columns are: {', '.join(columns)}."
            )
        if self.pairer and lacking(kind, found):
            raise EyetoeyeError(
                "Pairs need a column with each system's output. Name one (--map response=COLUMN). "
                f"The columns are: {', '.join(columns)}."
            )
        check_columns(kind, found, columns, given)
        if self.stages_items and not self.tool and "prompt" not in found.keys() | given.keys():
            spare = [c for c in columns if c not in {*of_labels, *found.values()}]
            images = self._image_reader(found, spare, head).taken
            refuse_lost_prompt(found, [column for column in spare if column not in images], head)
        return found

    def _beside_texts(self, columns: list[str], head: list[Row]) -> list[str]:
        """A sheet of labels often keeps the texts that its raters read."""
        texts = self.columns or {
            field: column
            for field, column in guess_columns(self.task.kind, columns, head, {}).items()
            if field.startswith(("prompt", "response")) and column not in self.reading.columns.values()
        }
        return [column for column in columns if column not in texts.values()]
