"""A whole study as one file: gathering its parts, and creating a study from them."""

from collections.abc import Iterable

from eyetoeye.api.base import StudyBase, WorkspaceBase, located, store_of
from eyetoeye.api.new_studies import check_name_is_free, new_study
from eyetoeye.api.transfer.importing import ImportProgress
from eyetoeye.errors import EyetoeyeError
from eyetoeye.files.mapping.staging import Stage
from eyetoeye.files.mapping.study_file import Extras, Header, read_header, stage_study
from eyetoeye.files.tables.table import Source, open_table
from eyetoeye.model.experiment import PortableExperiment
from eyetoeye.model.label import Rater
from eyetoeye.model.plan import Plan
from eyetoeye.model.transfer import ImportResult
from eyetoeye.store import crowds, editing, experiments, generations, modes, remarks, retiring, studies
from eyetoeye.store.access import Store, scratch_folder
from eyetoeye.store.duckdb import importing
from eyetoeye.store.queue import plans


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
            extras = stage_study(table, header, stage, progress or (lambda done: None))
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
            plans.set_plan(store, row.id, header.plan)
            _add_extras(store, row.id, extras)
            for criterion in header.retired:
                retiring.set_retired(store, row.id, criterion, True)
        return row.name


def _add_extras(store: Store, study_id: int, extras: Extras) -> None:
    if extras.removed:
        editing.set_removed(store, study_id, extras.removed, True)
    if extras.remarks:
        remarks.add(store, study_id, extras.remarks)
    for mode in extras.modes:
        modes.group(store, study_id, mode)
    if extras.recruitment:
        crowds.restore(store, study_id, extras.recruitment)
    if experiment := extras.experiment:
        experiments.create(store, study_id, experiment.setup, experiment.inputs)
        experiments.set_arms(store, study_id, experiment.arms)
        generations.save(store, study_id, extras.generations[: experiment.published])
        generations.mark_published(store, study_id, generations.newest_id(store, study_id))
        generations.save(store, study_id, extras.generations[experiment.published :])


def header_of(study: StudyBase, plan: Plan, raters: Iterable[Rater]) -> Header:
    row = studies.get_study(*located(study))
    fields = row.model_dump(exclude={"id", "task", "whole_task"})
    return Header(**fields, task=row.whole_task, plan=plan, raters=tuple(raters))


def extras_of(study: StudyBase) -> Extras:
    """Call before listing the study's items and raters, so that those hold all that these name."""
    extras = Extras(remarks.portable(*located(study)), removed=editing.removed_ids(*located(study)))
    extras.modes = modes.portable(*located(study))
    extras.recruitment = crowds.portable(*located(study))
    if found := experiments.find(*located(study)):
        extras.generations, published = generations.history(*located(study))
        inputs = experiments.inputs(*located(study))
        extras.experiment = PortableExperiment(
            setup=found.setup, arms=found.arms, inputs=inputs, published=published
        )
    return extras
