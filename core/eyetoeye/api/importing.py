"""Adding items and labels from files, DataFrames and rows."""

import glob
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Unpack

from eyetoeye.api.base import StudyBase
from eyetoeye.errors import EyetoeyeError
from eyetoeye.label import RaterKind
from eyetoeye.record import checked_name
from eyetoeye.store import importing, labels
from eyetoeye.store.access import Store
from eyetoeye.store.importing import Staged
from eyetoeye.task import Task
from eyetoeye.transfer import BadRowsError, ImportResult, Reading, ReadingOptions

if TYPE_CHECKING:
    from eyetoeye.api.study import Study
    from eyetoeye.api.workspace import Workspace
    from eyetoeye.files.entries import Part
    from eyetoeye.files.table import Source

Progress = Callable[[float], object]
READING_SHARE = 0.7
"""Of an import's progress. The rest is comparing and storing."""
_NO_STUDY = 0
_ABANDONED_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Job:
    """One import. `Study.import_labels` explains the options."""

    source: "Source"
    part: "Part"
    reading: Reading
    create_items: bool = False
    skip_bad: bool = False
    dry_run: bool = False
    progress: Progress | None = None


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
        return run_import(self, Job(source, "items", reading, False, skip_bad, dry_run, progress))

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
        return run_import(self, Job(source, "labels", reading, create_items, skip_bad, dry_run, progress))


@contextmanager
def scratch_folder(store: Store) -> Iterator[Path]:
    """Beside the database, where its owner can reach it and there is room for as much again."""
    prefix = f"{store.path.name}.work-"
    for left in store.path.parent.glob(f"{glob.escape(prefix)}*"):
        with suppress(OSError):  # Another process may be clearing it too.
            if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(left)
    try:
        with TemporaryDirectory(prefix=prefix, dir=store.path.parent) as folder:
            yield Path(folder)
    except OSError as error:
        place = error.filename or store.path.parent
        raise EyetoeyeError(f"Could not read or write {place}: {error.strerror or error}.") from None


@contextmanager
def staging(store: Store, job: Job, task: Task, raters: Mapping[str, RaterKind]) -> Iterator[Staged]:
    """Read and check the whole source, in this process. The rows wait on disk until the block ends."""
    from eyetoeye.files.entries import Entries
    from eyetoeye.files.staging import Stage
    from eyetoeye.files.table import open_table

    reading, progress = job.reading, job.progress or (lambda done: None)
    with scratch_folder(store) as folder:
        with open_table(job.source, sheet=reading.sheet, encoding=reading.encoding) as table:
            entries = Entries(table, task, reading, job.part, raters)
            with Stage(folder) as stage:
                found = entries.stage(stage, lambda done: progress(READING_SHARE * done))
        progress(READING_SHARE)
        yield Staged(
            folder=folder,
            source=table.name,
            task=task,
            found=found.model_copy(update={"dry_run": job.dry_run}),
            raters=entries.raters(),
            create_items=job.create_items,
            skip_bad=job.skip_bad,
        )
        progress(1.0)


def add(store: Store, study_id: int, staged: Staged) -> ImportResult:
    result = importing.add_staged(store, study_id, staged)
    if result.skipped and not staged.skip_bad:
        raise BadRowsError(staged.source, result)
    return result


def run_import(study: StudyBase, job: Job) -> ImportResult:
    with study._store.held(share=True):
        raters = {rater.name: rater.kind for rater in labels.raters(study._store, study._id)}
        with staging(study._store, job, study.task, raters) as staged:
            return add(study._store, study._id, staged)


def import_as_new(workspace: "Workspace", name: str, task: Task, job: Job) -> ImportResult:
    """Create a study from a file. There is no study unless the whole file is good."""
    store = workspace._store
    with store.held(share=True):
        check_name_is_free(workspace, name)
        with staging(store, job, task, {}) as staged:
            trial = staged.model_copy(update={"found": staged.found.model_copy(update={"dry_run": True})})
            result = add(store, _NO_STUDY, trial)
            if job.dry_run:
                return result
            with on_trial(workspace, workspace.create_study(name, task)) as study:
                return add(store, study._id, staged)


def check_name_is_free(workspace: "Workspace", name: str) -> None:
    """Before a long read or download, rather than after."""
    if checked_name(name, "study") in workspace.studies():
        raise EyetoeyeError(f"A study named {name.strip()!r} already exists.")


@contextmanager
def on_trial(workspace: "Workspace", study: "Study") -> Iterator["Study"]:
    """A new study, which is deleted again if filling it fails."""
    try:
        yield study
    except BaseException:
        workspace.delete_study(study.name)
        raise
