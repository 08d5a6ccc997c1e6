"""Adding items and labels from files, DataFrames and rows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Unpack

from eyetoeye.api.base import StudyBase
from eyetoeye.errors import EyetoeyeError
from eyetoeye.store import importing, labels
from eyetoeye.store.access import Store
from eyetoeye.transfer import BadRowsError, ImportResult, Reading, ReadingOptions

if TYPE_CHECKING:
    from eyetoeye.files.entries import Part
    from eyetoeye.files.table import Source

Progress = Callable[[float], None]
_READING_SHARE = 0.7


class Importing(StudyBase):
    def import_items(
        self,
        source: "Source",
        *,
        skip_bad: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
        **options: Unpack[ReadingOptions],
    ) -> ImportResult:
        """Add items from a file, a DataFrame or an iterable of dicts, all or nothing.

        Options are those of `import_labels`. Labels come along from another tool's file, and from
        columns that `wide`, `rater` or `columns` point out. Any other column is metadata.
        """
        reading = Reading.checked(options, "An option")
        return run_import(
            self, source, "items", reading, skip_bad=skip_bad, dry_run=dry_run, progress=progress
        )

    def import_labels(
        self,
        source: "Source",
        *,
        create_items: bool = False,
        skip_bad: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
        **options: Unpack[ReadingOptions],
    ) -> ImportResult:
        """Add labels from a file, a DataFrame or an iterable of dicts, all or nothing.

        create_items: unknown ids become items without text, which are never queued.
        skip_bad: leave bad rows out, rather than raise `BadRowsError`.
        dry_run: check everything and change nothing.
        progress: is called with the share done, from 0 to 1.
        columns: field (or criterion) to column, where the usual names do not serve. "" means none.
        values: what codes mean, such as {0: "a", 1: "b", 2: "tie"}. "" means no value.
        wide: the columns that each hold one rater's labels, with the rater's kind or None.
        rater, kind: whose labels they are, where the file does not say.
        left: the field that Label Studio showed on the left.
        sheet, encoding: where a workbook has several tables, or a text is in an unusual encoding.
        """
        reading = Reading.checked(options, "An option")
        return run_import(
            self, source, "labels", reading, create_items=create_items, skip_bad=skip_bad, dry_run=dry_run,
            progress=progress,
        )  # fmt: skip


@contextmanager
def scratch_folder(store: Store) -> Iterator[Path]:
    """Beside the database, where its owner can reach it and there is room for as much again."""
    try:
        with TemporaryDirectory(prefix=f"{store.path.name}.work-", dir=store.path.parent) as folder:
            yield Path(folder)
    except OSError as error:
        place = error.filename or store.path.parent
        raise EyetoeyeError(f"Could not read or write {place}: {error.strerror or error}.") from None


def run_import(
    study: StudyBase,
    source: "Source",
    part: "Part",
    reading: Reading,
    *,
    create_items: bool = False,
    skip_bad: bool = False,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> ImportResult:
    from eyetoeye.files.entries import Entries
    from eyetoeye.files.staging import Stage
    from eyetoeye.files.table import open_table

    report = progress or (lambda done: None)
    with (
        study._store.held(share=True),
        scratch_folder(study._store) as folder,
        open_table(source, sheet=reading.sheet, encoding=reading.encoding) as table,
    ):
        if not table.head and table.is_file:
            raise EyetoeyeError(f"{table.name} has no rows below a header.")
        task = study.task
        raters = {rater.name: rater.kind for rater in labels.raters(study._store, study._id)}
        entries = Entries(table, task, reading, part, raters)
        with Stage(folder) as stage:
            found = entries.stage(stage, lambda done: report(_READING_SHARE * done))
        report(_READING_SHARE)
        staged = importing.Staged(
            folder=folder,
            task=task,
            found=found.model_copy(update={"dry_run": dry_run}),
            excluded=frozenset(entries.excluded),
            create_items=create_items,
            skip_bad=skip_bad,
        )
        result = importing.add_staged(study._store, study._id, staged)
    report(1)
    if result.skipped and not skip_bad:
        raise BadRowsError(table.name, result)
    return result
