"""People and a judge model label the same items; eyetoeye shows whether they agree.

The names in `__all__`, with their public methods, are the whole Python API. Submodules are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eyetoeye.api.experiment_results import ExperimentResults
    from eyetoeye.api.report import Report
    from eyetoeye.api.study import Study
    from eyetoeye.api.workspace import Workspace, connect
    from eyetoeye.checking import Check, Checker, Question
    from eyetoeye.errors import EyetoeyeError
    from eyetoeye.figure import Figure, Verdict
    from eyetoeye.plan import Plan
    from eyetoeye.standard import Standard
    from eyetoeye.task import Criterion, Task
    from eyetoeye.transfer import BadRowsError, ExportResult, ImportResult

__all__ = [
    "BadRowsError",
    "Check",
    "Checker",
    "Criterion",
    "ExperimentResults",
    "ExportResult",
    "EyetoeyeError",
    "Figure",
    "ImportResult",
    "Plan",
    "Question",
    "Report",
    "Standard",
    "Study",
    "Task",
    "Verdict",
    "Workspace",
    "connect",
]

# Loaded on first use, so that `eyetoeye --help` need not wait for DuckDB and Arrow.
_HOMES = {
    "BadRowsError": "transfer",
    "ExportResult": "transfer",
    "ImportResult": "transfer",
    "Check": "checking",
    "Checker": "checking",
    "Question": "checking",
    "Criterion": "task",
    "ExperimentResults": "api.experiment_results",
    "EyetoeyeError": "errors",
    "Figure": "figure",
    "Plan": "plan",
    "Report": "api.report",
    "Standard": "standard",
    "Study": "api.study",
    "Task": "task",
    "Verdict": "figure",
    "Workspace": "api.workspace",
    "connect": "api.workspace",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'eyetoeye' has no attribute {name!r}")
    return getattr(import_module(f"eyetoeye.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
