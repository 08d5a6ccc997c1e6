"""Creating a study from the one file that `export --format study` wrote."""

from eyetoeye.api.base import WorkspaceBase, store_of
from eyetoeye.api.new_studies import check_name_is_free, new_study
from eyetoeye.api.transfer.importing import ImportProgress, scratch_folder
from eyetoeye.errors import EyetoeyeError
from eyetoeye.files.staging import Stage
from eyetoeye.files.study_file import read_header, stage_study
from eyetoeye.files.table import Source, open_table
from eyetoeye.model.transfer import ImportResult
from eyetoeye.store import studies
from eyetoeye.store.duckdb import importing


def import_study(
    workspace: WorkspaceBase, file: Source, *, name: str | None = None, progress: ImportProgress | None = None
) -> str:
    """Gives the new study's name."""
    store = store_of(workspace)
    with store.held(share=True), scratch_folder(store) as folder:
        with open_table(file) as table, Stage(folder) as stage:
            header = read_header(table)
            name = header.name if name is None else name
            check_name_is_free(store, name)
            stage_study(table, header, stage, progress or (lambda done: None))
        staged = importing.Staged(
            folder=folder,
            source=table.name,
            task=header.task,
            found=ImportResult(),
            raters=list(header.raters),
            verbatim=True,
        )
        with new_study(store, name, header.task, header.about, header.seed) as row:
            if bad_rows := importing.add_staged(store, row.id, staged).bad_rows:
                raise EyetoeyeError(f"{table.name} is damaged. {bad_rows[0]}")
            studies.set_standard(store, row.id, header.standard)
            return row.name
