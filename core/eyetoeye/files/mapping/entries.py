"""Reading a table for a study: settling what its columns mean, then staging each row's item and labels."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Literal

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
from eyetoeye.files.mapping.images import StagedImages
from eyetoeye.files.mapping.items import (
    ItemReader,
    check_columns,
    checked_id,
    guess_columns,
    guess_kind,
    lacking,
    refuse_lost_prompt,
)
from eyetoeye.files.mapping.labels import LabelReader, UnclearFileError
from eyetoeye.files.mapping.layout import (
    Layout,
    find_layout,
    order_columns,
    rater_heading,
    survey_layout,
)
from eyetoeye.files.mapping.pairing import Held, Pairer
from eyetoeye.files.mapping.questions import Questions
from eyetoeye.files.mapping.quotes import QuoteReader
from eyetoeye.files.mapping.roles import guess_role
from eyetoeye.files.mapping.staging import Stage
from eyetoeye.files.mapping.study_file import is_study_file
from eyetoeye.files.mapping.systems import Systems, system_columns
from eyetoeye.files.mapping.tools import recognise
from eyetoeye.files.mapping.tools.tool import Entry, Tool
from eyetoeye.files.mapping.unread import Unread, unread_labels
from eyetoeye.files.tables import cells
from eyetoeye.files.tables.grid import Row
from eyetoeye.files.tables.shown import shown
from eyetoeye.files.tables.table import Table
from eyetoeye.model.label import Rater, RaterKind
from eyetoeye.model.pairing import Pairing
from eyetoeye.model.task import Task
from eyetoeye.model.transfer import ImportResult, Reading

Part = Literal["items", "labels"]
_PROGRESS_ROWS = 1000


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


class Entries:
    """Whatever `part` was asked for, another tool's file gives both items and labels."""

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
        self._pairer = _pairer(task, reading, part, self._held)
        self._systems: dict[str, str] = {}
        if self._pairer:
            task = task.model_copy(update={"kind": "single"})
        self._table, self._task, self._reading = table, task, reading
        self._check_fields()
        table.follow([*reading.columns.values(), *reading.wide])
        self._tool = recognise(table)
        self._question_names = _question_names(task, reading.columns)
        self._labels = LabelReader(task, reading, raters)
        self._columns: dict[str, str] = {}
        self._layout: Layout | None = None
        self._items: ItemReader | None = None
        self._questions: Questions | None = None
        self._quotes: QuoteReader | None = None
        self._images: ImageReader | None = None
        self._unread = Unread([], [])
        self._met: set[str] = set()
        self._awaited: list[str] = []
        self._late: list[str] = []
        self._stages_items = part == "items" or self._tool is not None
        if is_study_file(table):
            raise EyetoeyeError(
                f"{table.name} is a whole study. Import it as one (eyetoeye import study FILE)."
            )
        if table.head:
            with self._naming_the_file():
                self._settle(first_entries(table, self._tool, task, reading.columns))
        elif table.is_file:
            raise EyetoeyeError(f"{table.name} has no rows of data.")
        self._survey = bool(self._layout and self._layout.survey)
        self._in_workbook = table.flat and table.encoding is None
        texts = self._columns or (self._quotes.columns if self._quotes else {})
        self._texts = [column for field, column in texts.items() if not field.startswith(("id", "model"))]

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except EyetoeyeError as error:
            if self._table.is_file and self._table.name not in str(error):
                error.args = (f"Cannot import {self._table.name}. {error}",)
            raise

    def _check_fields(self) -> None:
        fields = [*item_fields(self._task.kind), *LABEL_NAMES, *(c.name for c in self._task.criteria)]
        fields += ["image"] if self._task.kind == "single" else IMAGE_FIELDS
        fields += ORDER_NAMES if self._task.kind == "pairwise" else ()
        for field in self._reading.columns:
            if field not in fields:
                raise unknown("field", field, fields)

    def _settle(self, entries: list[Entry]) -> None:
        task, reading, tool = self._task, self._reading, self._tool
        columns, head = columns_of(entries), [fields for fields, _ in entries]
        if self._pairer and ((tool and tool.pairs) or self._holds_pairs(columns)):
            raise EyetoeyeError("Its rows are pairs already, so none need be made (leave out --pair).")
        if tool and tool.pairs and task.kind != "pairwise":
            raise EyetoeyeError(f"{self._table.name} holds pairs, so it needs a pairwise study.")
        names_items = reading.columns.get("item_id") or candidates(LABEL_NAMES["item_id"], columns)
        if not self._table.flat:
            # A rater's key may first come far down.
            self._awaited = [column for column in reading.wide if not candidates([column], columns)]
        self._met, columns = set(columns), columns + self._awaited
        if not self._stages_items and (reading.item_columns or not (names_items or self._has_texts(columns))):
            self._layout = survey_layout(task, reading, columns, head, self._labels)
            if self._layout:
                return
        elif reading.item_columns:
            raise EyetoeyeError("A survey holds only labels. Import it as such (eyetoeye import labels).")
        if self._stages_items or not names_items:
            self._columns = self._item_columns(columns, head)
        about_labels = reading.columns.keys() - item_fields(task.kind) - self._image_fields().keys()
        wide = [column for column, role in reading.wide.items() if role != "metadata"]
        if self._pairer:
            self._unread = self._withheld_from_pairs(columns, head)
        elif tool:
            self._questions = Questions(task, reading, self._columns, entries)
            if tool.keeps_columns and (wide or "value" in reading.columns):
                self._layout = find_layout(
                    task, reading, self._beside_texts(columns, head), head, self._labels
                )
        elif not self._stages_items or any(
            (about_labels, wide, reading.rater, reading.values, order_columns(task, columns, {}))
        ):
            self._layout = find_layout(task, reading, self._beside_texts(columns, head), head, self._labels)
            if not self._columns and "item_id" not in reading.columns:
                refuse_ambiguity("item_id", LABEL_NAMES["item_id"], self._layout.fields, columns)
        else:
            free = [c for c in self._beside_texts(columns, head) if c not in reading.wide]
            self._unread = unread_labels(task, reading, free, head, self._labels)
        if self._columns:
            taken = (
                [*self._layout.fields.values(), *self._layout.values]
                if self._layout
                else self._unread.withheld
            )
            # A field that first appears below the head is still that field.
            late = {f: f for f in item_fields(task.kind) if f not in reading.columns and f not in columns}
            late.pop("prompt", None)
            self._images = self._image_reader(self._columns, [c for c in columns if c not in taken], head)
            self._columns, taken = self._images.fields, [*taken, *self._images.taken]
            settled = reading.columns | self._columns | {column: column for column in reading.wide}
            self._systems = {} if tool else system_columns(task.kind, columns, head, settled)
            if self._pairer:
                self._columns |= self._systems
                self._check_models_are_named(columns)
            systems = (
                Systems(self._systems, self._held.systems()) if self._systems and not self._pairer else None
            )
            if systems and not systems.are_models:
                self._systems = {}
            self._items = ItemReader(
                task.kind, late | self._columns, flat=self._table.flat, taken=taken, systems=systems
            )
        elif self._layout:
            free = [c for c in columns if c not in (*self._layout.fields.values(), *self._layout.values)]
            self._quotes = QuoteReader(task.kind, free, reading.columns, flat=self._table.flat)
            if self._quotes.columns:
                self._images = self._image_reader(self._quotes.columns, free, head)
                self._quotes.columns = self._images.fields

    def _image_fields(self) -> dict[str, str]:
        """The columns that the user has named for images. A criterion may be called `image` too."""
        names = IMAGE_FIELDS.keys() - {criterion.name for criterion in self._task.criteria}
        return {field: column for field, column in self._reading.columns.items() if field in names}

    def _image_reader(self, fields: dict[str, str], columns: list[str], head: list[Row]) -> ImageReader:
        spare = [c for c in columns if c not in fields.values() and c not in self._reading.wide]
        table = self._table
        return ImageReader(fields, spare, head, self._image_fields(), table.image_files, flat=table.flat)

    def _holds_pairs(self, columns: list[str]) -> bool:
        single = guess_columns("single", columns, [], self._reading.columns)
        return "response" not in single and guess_kind(columns) == "pairwise"

    def _withheld_from_pairs(self, columns: list[str], head: list[Row]) -> Unread:
        """Raters' names must not reach the metadata, which even a pseudonymised export holds."""
        free = [c for c in columns if c not in (*self._columns.values(), *self._reading.wide)]
        wide = unread_labels(self._task, self._reading, free, head, self._labels).withheld
        raters = list(dict.fromkeys([*candidates(LABEL_NAMES["rater"], free), *wide]))
        return Unread(
            withheld=raters,
            notes=[f"Left out, since they seem to name raters: {', '.join(raters)}."] if raters else [],
        )

    def _check_models_are_named(self, columns: list[str]) -> None:
        if "model" not in self._columns and not self._tool:
            raise EyetoeyeError(
                "Pairs need a column that names each output's system. Name one (--map model=COLUMN). "
                f"The columns are: {', '.join(columns)}."
            )

    def _has_texts(self, columns: list[str]) -> bool:
        return not lacking(
            self._task.kind, guess_columns(self._task.kind, columns, [], self._reading.columns)
        )

    def _item_columns(self, columns: list[str], head: list[Row]) -> dict[str, str]:
        kind, given = self._task.kind, self._reading.columns
        of_labels = {*self._reading.wide, *(given[field] for field in given.keys() - item_fields(kind))}
        found = guess_columns(kind, [column for column in columns if column not in of_labels], head, given)
        if not self._stages_items and lacking(kind, found):
            raise EyetoeyeError(
                "The labels need a column for item_id. Name one (--map item_id=COLUMN). "
                f"The columns are: {', '.join(columns)}."
            )
        if self._pairer and lacking(kind, found):
            raise EyetoeyeError(
                "Pairs need a column with each system's output. Name one (--map response=COLUMN). "
                f"The columns are: {', '.join(columns)}."
            )
        check_columns(kind, found, columns, given)
        if self._stages_items and not self._tool and "prompt" not in found.keys() | given.keys():
            spare = [c for c in columns if c not in {*of_labels, *found.values()}]
            images = self._image_reader(found, spare, head).taken
            refuse_lost_prompt(found, [column for column in spare if column not in images], head)
        return found

    def _beside_texts(self, columns: list[str], head: list[Row]) -> list[str]:
        """A sheet of labels often keeps the texts that its raters read."""
        texts = self._columns or {
            field: column
            for field, column in guess_columns(self._task.kind, columns, head, {}).items()
            if field.startswith(("prompt", "response")) and column not in self._reading.columns.values()
        }
        return [column for column in columns if column not in texts.values()]

    def leave_images(self) -> None:
        """Take the texts as they are, and open no file that they name."""
        self._images = None

    def stage(self, stage: Stage, progress: Callable[[float], object]) -> ImportResult:
        """The result holds what is known before the store has been asked."""
        # Where an item comes again with each vote, what else its rows say differs from vote to vote.
        # And an item that came before without its labels may have had their columns as metadata.
        once = not (self._tool or self._layout or self._unread.withheld)
        id_column = self._columns.get("id", "id")
        for count, (number, row) in enumerate(self._table.rows(stage.reject)):
            if not count % _PROGRESS_ROWS:
                progress(min(1.0, self._table.fraction(number)))
            try:
                item_id, item, labels = self._read(row, stage.images)
                if self._pairer:
                    self._pairer.add((number, False, *item), cells.name(row.get(id_column), "the id"))
                    continue
                if labels and self._quotes and self._quotes.columns:
                    row = self._as_shown(row, stage.images)
            except UnclearFileError:
                with self._naming_the_file():
                    raise
            except EyetoeyeError as error:
                stage.reject(number, str(error))
                continue
            if self._stages_items:
                stage.items.add((number, once and not cells.blank(row.get(id_column)), *item))
            elif labels and self._quotes and self._quotes.columns:
                stage.quotes.add((number, item_id, *self._quotes.read(row)))
            for label in labels:
                stage.labels.add((number, *label))
        with self._naming_the_file():
            self._check_all_named_came(rejected=bool(stage.skipped))
            for pair in self._pairer.pairs() if self._pairer else ():
                stage.items.add(pair)
        return ImportResult(
            empty_values=self._labels.empty_values,
            skipped=stage.skipped,
            bad_rows=tuple(stage.bad_rows),
            raters=self._labels.raters,
            forecast=self._pairer.forecast() if self._pairer else None,
            columns=self._columns | self._systems | (self._layout.columns if self._layout else {}),
            notes=tuple(self._notes()),
        )

    def raters(self) -> list[Rater]:
        """All whom the staged labels name, as they are to be created if they are new."""
        found = self._labels
        return [
            Rater(
                id=0,
                name=name,
                kind=kind,
                excluded=found.excluded[name],
                settings={"orders": "both"} if name in found.both_orders else {},
            )
            for name, kind in found.raters.items()
        ]

    def _read(self, row: Row, images: StagedImages) -> tuple[str, tuple[Any, ...], list[tuple[Any, ...]]]:
        own: list[Row] = []
        if self._tool:
            row, own = self._tool.split(row, self._question_names)
            own = self._questions.resolve(own) if self._questions else []
        if self._layout and not self._table.flat and not row.keys() <= self._met:
            self._meet(self._layout, row)
        votes = own + self._layout.votes(row) if self._layout else own
        if self._survey:
            return "", (), [(v["item_id"], *label) for v in votes for label in self._labels.read([v])]
        item = self._items.read(self._as_shown(row, images)) if self._items else ()
        id_column = self._layout.fields.get("item_id", "") if self._layout else ""
        item_id = item[0] if item else cells.name(row.get(id_column), "item_id")
        if not item_id:
            raise EyetoeyeError("it has no item_id")
        return checked_id(item_id), item, [(item_id, *x) for x in self._labels.read(votes)] if votes else []

    def _as_shown(self, row: Row, images: StagedImages) -> Row:
        row = row | {c: shown(row[c]) for c in self._texts if c in row} if self._in_workbook else row
        return self._images.read(row, images) if self._images else row

    def _meet(self, layout: Layout, row: Row) -> None:
        """Rows of JSON may bring a rater, or a label's field, that the first rows lack."""
        for column in [column for column in row if column not in self._met]:
            self._met.add(column)
            if column in layout.values:
                continue
            if column in LABEL_NAMES and column not in self._reading.columns:
                if column not in ("value", "item_id") and "rater" in layout.fields:
                    layout.fields.setdefault(column, column)
            elif layout.every_column and guess_role(self._task, column, [row[column]]) != "metadata":
                layout.values[column] = rater_heading(self._task, self._reading, column)
            elif not self._stages_items:
                self._late.append(column)

    def _check_all_named_came(self, *, rejected: bool) -> None:
        for column in self._awaited:
            if column not in self._met:
                raise unknown("column", column, sorted(self._met))
        for rater in self._reading.kinds:
            if rater not in self._labels.raters and not rejected:
                raise unknown("rater", rater, self._labels.raters)

    def _notes(self) -> list[str]:
        notes = [f"Read as {self._tool.title}."] if self._tool else []
        notes += self._tool.notes if self._tool else []
        notes += self._pairer.notes() if self._pairer else []
        notes += self._items.notes() if self._items else []
        notes += self._images.notes() if self._images and self._items else []
        if self._table.encoding == "cp1252":
            notes.append("Read as Windows-1252. If accents look wrong, name the encoding (--encoding).")
        notes += self._unread.notes
        if self._late:
            notes.append(f"Not read: {', '.join(self._late)}, which the first rows lack (--wide COLUMN).")
        notes += self._layout.notes if self._layout else ()
        if excluded := [name for name, left_out in self._labels.excluded.items() if left_out]:
            notes.append(f"The file marks these raters as excluded from the figures: {', '.join(excluded)}.")
        reader = self._layout or self._questions
        read = reader.criteria if reader else None
        if read is not None and (unused := [c.name for c in self._task.criteria if c.name not in read]):
            notes.append(f"The file has no labels for {', '.join(unused)} under that name.")
        return notes + (self._questions.notes() if self._questions else [])
