"""Creating a study from the one file that `export --format study` wrote."""

from typing import TYPE_CHECKING

from eyetoeye.api.importing import Progress, check_name_is_free, on_trial, scratch_folder
from eyetoeye.errors import EyetoeyeError
from eyetoeye.files.staging import Stage
from eyetoeye.files.study_file import read_header, stage_study
from eyetoeye.files.table import Source, open_table
from eyetoeye.store import importing, studies
from eyetoeye.transfer import ImportResult

if TYPE_CHECKING:
    from eyetoeye.api.study import Study
    from eyetoeye.api.workspace import Workspace


def import_study(
    workspace: "Workspace", file: Source, *, name: str | None = None, progress: Progress | None = None
) -> "Study":
    store = workspace._store
    with store.held(share=True), scratch_folder(store) as folder:
        with open_table(file) as table, Stage(folder) as stage:
            header = read_header(table)
            name = header.name if name is None else name
            check_name_is_free(workspace, name)
            stage_study(table, header, stage, progress or (lambda done: None))
        staged = importing.Staged(
            folder=folder,
            source=table.name,
            task=header.task,
            found=ImportResult(),
            raters=list(header.raters),
            verbatim=True,
        )
        created = workspace.create_study(name, header.task, about=header.about, seed=header.seed)
        with on_trial(workspace, created) as study:
            if bad_rows := importing.add_staged(store, study._id, staged).bad_rows:
                raise EyetoeyeError(f"{table.name} is damaged. {bad_rows[0]}")
            studies.set_standard(store, study._id, header.standard)
            return study
