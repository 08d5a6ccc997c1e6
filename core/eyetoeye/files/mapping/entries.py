"""Staging each row of a table as an item, labels or both."""

from collections.abc import Callable
from typing import Any

from eyetoeye.errors import EyetoeyeError, unknown
from eyetoeye.files.columns import LABEL_NAMES
from eyetoeye.files.mapping.images import StagedImages
from eyetoeye.files.mapping.items import checked_id
from eyetoeye.files.mapping.labels import UnclearFileError
from eyetoeye.files.mapping.layout import Layout, rater_heading
from eyetoeye.files.mapping.readers import Readers
from eyetoeye.files.mapping.roles import guess_role
from eyetoeye.files.mapping.staging import Stage
from eyetoeye.files.tables import cells
from eyetoeye.files.tables.grid import Row
from eyetoeye.files.tables.shown import shown
from eyetoeye.model.label import Rater
from eyetoeye.model.transfer import ImportResult

_PROGRESS_ROWS = 1000


class Entries:
    """Reads the table once, with the readers that were settled for it."""

    def __init__(self, readers: Readers) -> None:
        self._readers = readers
        self._met = set(readers.head_columns)
        self._late: list[str] = []
        self._survey = bool(readers.layout and readers.layout.survey)
        self._in_workbook = readers.table.flat and readers.table.encoding is None
        texts = readers.columns or (readers.quotes.columns if readers.quotes else {})
        self._texts = [column for field, column in texts.items() if not field.startswith(("id", "model"))]

    def leave_images(self) -> None:
        """Take the texts as they are, and open no file that they name."""
        self._readers.images = None

    def stage(self, stage: Stage, progress: Callable[[float], object]) -> ImportResult:
        """Read every row into `stage`. The result lacks what only the store can tell, such as the counts."""
        readers = self._readers
        # Only in a plain file of items must a repeated id have the same metadata. Beside labels, that differs
        # from vote to vote, or an earlier import took the labels' columns for metadata.
        firm = not (readers.tool or readers.layout or readers.unread.withheld)
        id_column = readers.columns.get("id", "id")
        for count, (number, row) in enumerate(readers.table.rows(stage.reject)):
            if not count % _PROGRESS_ROWS:
                progress(min(1.0, readers.table.fraction(number)))
            try:
                item_id, item, labels = self._read(row, stage.images)
                if readers.pairer:
                    readers.pairer.add((number, False, *item), cells.name(row.get(id_column), "the id"))
                    continue
                if labels and readers.quotes and readers.quotes.columns:
                    row = self._as_shown(row, stage.images)
            except UnclearFileError:
                with readers.naming_the_file():
                    raise
            except EyetoeyeError as error:
                stage.reject(number, str(error))
                continue
            if readers.stages_items:
                stage.items.add((number, firm and not cells.blank(row.get(id_column)), *item))
            elif labels and readers.quotes and readers.quotes.columns:
                stage.quotes.add((number, item_id, *readers.quotes.read(row)))
            for label in labels:
                stage.labels.add((number, *label))
        with readers.naming_the_file():
            self._check_all_named_came(rejected=bool(stage.skipped))
            for pair in readers.pairer.pairs() if readers.pairer else ():
                stage.items.add(pair)
        of_labels = readers.layout.columns if readers.layout else {}
        return ImportResult(
            empty_values=readers.labels.empty_values,
            skipped=stage.skipped,
            bad_rows=tuple(stage.bad_rows),
            raters=readers.labels.raters,
            forecast=readers.pairer.forecast() if readers.pairer else None,
            columns=readers.columns | readers.system_columns | of_labels,
            notes=tuple(self._notes()),
        )

    def raters(self) -> list[Rater]:
        """All whom the staged labels name, as they are to be created if they are new."""
        found = self._readers.labels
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
        readers = self._readers
        own: list[Row] = []
        if readers.tool:
            row, own = readers.tool.split(row, readers.question_names)
            own = readers.questions.resolve(own) if readers.questions else []
        if readers.layout and not readers.table.flat and not row.keys() <= self._met:
            self._meet(readers.layout, row)
        votes = own + readers.layout.votes(row) if readers.layout else own
        if self._survey:
            return "", (), [(v["item_id"], *label) for v in votes for label in readers.labels.read([v])]
        item = readers.items.read(self._as_shown(row, images)) if readers.items else ()
        id_column = readers.layout.fields.get("item_id", "") if readers.layout else ""
        item_id = item[0] if item else cells.name(row.get(id_column), "item_id")
        if not item_id:
            raise EyetoeyeError("it has no item_id")
        return checked_id(item_id), item, [(item_id, *x) for x in readers.labels.read(votes)] if votes else []

    def _as_shown(self, row: Row, images: StagedImages) -> Row:
        readers = self._readers
        row = row | {c: shown(row[c]) for c in self._texts if c in row} if self._in_workbook else row
        return readers.images.read(row, images) if readers.images else row

    def _meet(self, layout: Layout, row: Row) -> None:
        """Rows of JSON may bring a rater, or a label's field, that the first rows lack."""
        readers = self._readers
        for column in [column for column in row if column not in self._met]:
            self._met.add(column)
            if column in layout.values:
                continue
            if column in LABEL_NAMES and column not in readers.reading.columns:
                if column not in ("value", "item_id") and "rater" in layout.fields:
                    layout.fields.setdefault(column, column)
            elif layout.every_column and guess_role(readers.task, column, [row[column]]) != "metadata":
                layout.values[column] = rater_heading(readers.task, readers.reading, column)
            elif not readers.stages_items:
                self._late.append(column)

    def _check_all_named_came(self, *, rejected: bool) -> None:
        readers = self._readers
        for column in readers.awaited:
            if column not in self._met:
                raise unknown("column", column, sorted(self._met))
        for rater in readers.reading.kinds:
            if rater not in readers.labels.raters and not rejected:
                raise unknown("rater", rater, readers.labels.raters)

    def _notes(self) -> list[str]:
        readers = self._readers
        notes = [f"Read as {readers.tool.title}."] if readers.tool else []
        notes += readers.tool.notes if readers.tool else []
        notes += readers.pairer.notes() if readers.pairer else []
        notes += readers.items.notes() if readers.items else []
        notes += readers.images.notes() if readers.images and readers.items else []
        if readers.table.encoding == "cp1252":
            notes.append("Read as Windows-1252. If accents look wrong, name the encoding (--encoding).")
        notes += readers.unread.notes
        if self._late:
            notes.append(f"Not read: {', '.join(self._late)}, which the first rows lack (--wide COLUMN).")
        notes += readers.layout.notes if readers.layout else ()
        if excluded := [name for name, left_out in readers.labels.excluded.items() if left_out]:
            notes.append(f"The file marks these raters as excluded from the figures: {', '.join(excluded)}.")
        reader = readers.layout or readers.questions
        read = reader.criteria if reader else None
        if read is not None and (unused := [c.name for c in readers.task.criteria if c.name not in read]):
            notes.append(f"The file has no labels for {', '.join(unused)} under that name.")
        return notes + (readers.questions.notes() if readers.questions else [])
