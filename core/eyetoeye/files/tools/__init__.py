"""Other tools' files, in which a row holds an item together with its labels."""

from eyetoeye.files.table import Table
from eyetoeye.files.tools.arena import Arena
from eyetoeye.files.tools.argilla import Argilla
from eyetoeye.files.tools.label_studio import LabelStudio, LabelStudioMin
from eyetoeye.files.tools.preferences import Preferences
from eyetoeye.files.tools.tool import Tool


def recognise(table: Table) -> Tool | None:
    for tool in (LabelStudio, LabelStudioMin, Argilla, Arena, Preferences):
        if table.head and tool.wrote(table):
            return tool(table)
    return None
