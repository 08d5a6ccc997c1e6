"""A study, with everything that can be done to it. Each base class lives in the file named for its job."""

from pathlib import Path

from eyetoeye.api.crowds import Crowds
from eyetoeye.api.delegating import Delegating
from eyetoeye.api.editing import Editing
from eyetoeye.api.experiments.generating import Generating
from eyetoeye.api.judging import Judging
from eyetoeye.api.modes import Modes
from eyetoeye.api.renaming import Renaming
from eyetoeye.api.reports.reporting import Reporting
from eyetoeye.api.reports.sizing import Sizing
from eyetoeye.api.rereading import Rereading
from eyetoeye.api.tasks import load_task, warn_if_large
from eyetoeye.api.teamwork import Teamwork
from eyetoeye.api.transfer.exporting import Exporting
from eyetoeye.api.transfer.importing import Importing
from eyetoeye.api.transfer.judge_files import JudgeFiles
from eyetoeye.api.tuning import Tuning
from eyetoeye.api.undoing import Undoing
from eyetoeye.model.task import Task
from eyetoeye.store import studies


class Study(
    Generating,
    Importing,
    Undoing,
    Editing,
    Teamwork,
    Crowds,
    Renaming,
    Judging,
    Tuning,
    Modes,
    Rereading,
    Delegating,
    JudgeFiles,
    Reporting,
    Sizing,
    Exporting,
):
    """A named task and its items. Get one from a `Workspace`."""

    def change_task(self, task: Task | str | Path) -> None:
        """Replace the rubric. A criterion that has labels must keep its name and scale."""
        warn_if_large(task := load_task(task))
        studies.change_task(self._store, self._id, task)
