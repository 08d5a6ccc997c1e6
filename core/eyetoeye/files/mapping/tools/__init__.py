"""Other tools' files, in which a row holds an item together with its labels."""

from eyetoeye.files.mapping.tools.arena import Arena
from eyetoeye.files.mapping.tools.argilla import Argilla, FlatArgilla
from eyetoeye.files.mapping.tools.evals import Inspect, JudgeBench, Promptfoo
from eyetoeye.files.mapping.tools.label_studio import LabelStudio, LabelStudioMin
from eyetoeye.files.mapping.tools.preferences import Preferences
from eyetoeye.files.mapping.tools.tool import Tool
from eyetoeye.files.mapping.tools.traces import Traces
from eyetoeye.files.tables.table import Table

_TOOLS: tuple[type[Tool], ...] = (
    *(LabelStudio, LabelStudioMin, Argilla, FlatArgilla, Arena, Preferences),
    *(Inspect, Promptfoo, JudgeBench, Traces),
)


def recognise(table: Table) -> Tool | None:
    for tool in _TOOLS:
        if table.head and tool.wrote(table):
            return tool(table)
    return None
