"""Adding items and labels from files, DataFrames and rows."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Unpack

from eyetoeye.api.base import StudyBase, WorkspaceBase, located, store_of
from eyetoeye.api.new_studies import check_name_is_free, new_study
from eyetoeye.api.tasks import warn_if_large
from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.image import image_part, with_images
from eyetoeye.model.item import Item
from eyetoeye.model.label import RaterKind
from eyetoeye.model.task import Task
from eyetoeye.model.transfer import BadRowsError, ImportResult, Reading, ReadingOptions
from eyetoeye.store import facts, labels, pairs
from eyetoeye.store.access import Store, scratch_folder
from eyetoeye.store.duckdb import importing
from eyetoeye.store.duckdb.importing import Staged
from eyetoeye.store.items import item_from_row
from eyetoeye.store.queue import plans

if TYPE_CHECKING:
    import pyarrow as pa

    from eyetoeye.files.mapping.pairing import Held
    from eyetoeye.files.mapping.readers import Part
    from eyetoeye.files.tables.grid import Row
    from eyetoeye.files.tables.table import Source

ImportProgress = Callable[[float], object]
READING_SHARE = 0.7
"""Of an import's progress. The rest is comparing and storing."""
_NO_STUDY = 0


@dataclass(frozen=True)
class ImportRequest:
    """One import. `Study.import_labels` explains the options."""

    source: "Source"
    part: "Part"
    reading: Reading
    create_items: bool = False
    skip_bad: bool = False
    dry_run: bool = False
    progress: ImportProgress | None = None
    listed: bool = True
    """False for what eyetoeye itself adds, which is not for undoing."""
    announce: Callable[[str], object] | None = None
    """Is told how many labels the pairs will take, before they are stored."""


@dataclass(frozen=True)
class Rehearsal:
    """What an import would do without its bad rows, and the first item as it would be stored."""

    result: ImportResult
    item: Item | None


class Importing(StudyBase):
    def import_items(
        self,
        source: "Source",
        *,
        skip_bad: bool = False,
        dry_run: bool = False,
        progress: ImportProgress | None = None,
        **options: Unpack[ReadingOptions],
    ) -> ImportResult:
        """Add items from a file, a DataFrame or an iterable of dicts, all or nothing.

        Options are those of `import_labels`. Labels come along from another tool's file, and from
        columns that `wide`, `rater` or `columns` point out. Other columns are metadata, but for those that
        look like people's labels: the result's notes name them.

        pair: makes pairs from a row for each system's output: "all", "baseline:MODEL", or a number for each
            prompt. The result's `forecast` says how many labels they will take; `dry_run` tells it first.
        """
        reading = Reading.checked(options, "An option")
        return run_import(self, ImportRequest(source, "items", reading, False, skip_bad, dry_run, progress))

    def import_labels(
        self,
        source: "Source",
        *,
        create_items: bool = False,
        skip_bad: bool = False,
        dry_run: bool = False,
        progress: ImportProgress | None = None,
        **options: Unpack[ReadingOptions],
    ) -> ImportResult:
        """Add labels from a file, a DataFrame or an iterable of dicts, all or nothing.

        create_items: unknown ids become items without text, which are never queued.
        skip_bad: leave bad rows out, rather than raise `BadRowsError`.
        dry_run: check everything and change nothing.
        progress: is called with the share done, from 0 to 1.
        columns: field (or criterion) to column or path, where the usual names do not serve. "" means none.
        values: what codes mean, such as {0: "a", 1: "b", 2: "tie"}. "" means no value.
        wide: the columns that each hold one rater's labels, with the rater's kind, None, or "metadata".
        kinds: each rater's kind, by name, where one file has people and judges.
        item_columns: in a survey with a row for each person, the columns that each hold one item.
        rater, kind: whose labels they are, where the file does not say.
        drawn: how the people's items were chosen: "random" (the default), "by:JUDGE" for at random within
            each of that judge's labels, or "by-label" for within each of the people's own.
        left: the field that Label Studio showed on the left.
        sheet, encoding: where a workbook has several tables, or a text is in an unusual encoding.
        """
        reading = Reading.checked(options, "An option")
        return run_import(
            self, ImportRequest(source, "labels", reading, create_items, skip_bad, dry_run, progress)
        )


@contextmanager
def staging(
    store: Store,
    request: ImportRequest,
    task: Task,
    raters: Mapping[str, RaterKind],
    study: StudyBase | None = None,
) -> Iterator[Staged]:
    """Read and check the whole source, in this process. The rows wait on disk until the block ends."""
    from eyetoeye.files.mapping.entries import Entries
    from eyetoeye.files.mapping.readers import Readers
    from eyetoeye.files.mapping.staging import Stage
    from eyetoeye.files.tables.table import open_table

    reading, progress = request.reading, request.progress or (lambda done: None)
    with scratch_folder(store) as folder:
        with open_table(request.source, sheet=reading.sheet, encoding=reading.encoding) as table:
            _check_sides(table.name, reading)
            held = _held(study) if study else None
            entries = Entries(Readers(table, task, reading, request.part, raters, held))
            if not request.listed:
                entries.leave_images()
            with Stage(folder) as stage:
                found = entries.stage(stage, lambda done: progress(READING_SHARE * done))
        progress(READING_SHARE)
        if request.announce and found.forecast and (request.skip_bad or not found.skipped):
            request.announce(found.forecast)
        yield Staged(
            folder=folder,
            source=table.name,
            task=task,
            found=found.model_copy(update={"dry_run": request.dry_run}),
            raters=entries.raters(),
            create_items=request.create_items,
            skip_bad=request.skip_bad,
            listed=request.listed,
            drawn=reading.drawn,
        )
        progress(1.0)


def _held(study: StudyBase) -> "Held":
    from eyetoeye.files.mapping.pairing import Held

    def rows(table: "pa.Table") -> "Iterator[Row]":
        return (row for batch in table.to_batches(1000) for row in batch.to_pylist())

    place = located(study)
    return Held(
        pairs=lambda: rows(pairs.named_pairs(*place)),
        systems=lambda: rows(pairs.system_items(*place)),
        plan=lambda: plans.get_plan(*place),
    )


def _check_sides(source: str, reading: Reading) -> None:
    if (column := reading.columns.get("response_a")) and column == reading.columns.get("response_b"):
        raise EyetoeyeError(f"Cannot import {source}. The column {column!r} cannot hold both responses.")


def add(store: Store, study_id: int, staged: Staged) -> ImportResult:
    result = importing.add_staged(store, study_id, staged)
    if result.skipped and not staged.skip_bad:
        raise BadRowsError(staged.source, result)
    return result


def run_import(study: StudyBase, request: ImportRequest) -> ImportResult:
    store = store_of(study)
    with store.held(share=True), staging(store, request, study.task, rater_kinds(study), study) as staged:
        return add(*located(study), staged)


def rater_kinds(study: StudyBase) -> dict[str, RaterKind]:
    return {rater.name: rater.kind for rater in labels.raters(*located(study))}


def model_names(study: StudyBase) -> tuple[str, ...]:
    return tuple(facts.model_names(*located(study)))


def rehearse(
    workspace: WorkspaceBase, study: StudyBase | None, task: Task, request: ImportRequest
) -> Rehearsal:
    """A dry run into `study`, or into a new one if that is None."""
    from eyetoeye.files.mapping.images import StagedImages
    from eyetoeye.files.mapping.staging import first_item

    store, trial = store_of(workspace), replace(request, dry_run=True, skip_bad=True)
    with (
        store.held(share=True),
        staging(store, trial, task, rater_kinds(study) if study else {}, study) as staged,
    ):
        row = first_item(staged.folder)
        result = add(store, located(study)[1] if study else _NO_STUDY, staged)
        images = StagedImages(staged.folder)
        shown = partial(with_images, replacement=lambda url: image_part(images.data_url(url)))
        return Rehearsal(result, item_from_row(row).changed(shown) if row else None)


def import_as_new(workspace: WorkspaceBase, name: str, task: Task, request: ImportRequest) -> ImportResult:
    """Create a study from a file. There is no study unless the whole file is good."""
    warn_if_large(task)
    store = store_of(workspace)
    with store.held(share=True):
        check_name_is_free(store, name)
        with staging(store, request, task, {}) as staged:
            trial = staged.model_copy(update={"found": staged.found.model_copy(update={"dry_run": True})})
            result = add(store, _NO_STUDY, trial)
            if request.dry_run:
                return result
            with new_study(store, name, task) as row:
                return add(store, row.id, staged)
