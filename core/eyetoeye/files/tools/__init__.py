"""Other tools' files, in which a row holds an item together with its labels."""

from eyetoeye.files.table import Table
from eyetoeye.files.tools.arena import Arena
from eyetoeye.files.tools.argilla import Argilla, FlatArgilla
from eyetoeye.files.tools.evals import Inspect, JudgeBench, Promptfoo
from eyetoeye.files.tools.label_studio import LabelStudio, LabelStudioMin
from eyetoeye.files.tools.preferences import Preferences
from eyetoeye.files.tools.tool import Tool
from eyetoeye.files.tools.traces import Traces

_TOOLS: tuple[type[Tool], ...] = (
    *(LabelStudio, LabelStudioMin, Argilla, FlatArgilla, Arena, Preferences),
    *(Inspect, Promptfoo, JudgeBench, Traces),
)


def recognise(table: Table) -> Tool | None:
    for tool in _TOOLS:
        if table.head and tool.wrote(table):
            return tool(table)
    return None
