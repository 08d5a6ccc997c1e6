"""What the commands share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from eyetoeye.errors import EyetoeyeError

if TYPE_CHECKING:
    from eyetoeye.api.study import Study
    from eyetoeye.api.workspace import Workspace

StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="The study's name.")]


def open_workspace(context: typer.Context, *, create: bool = False) -> "Workspace":
    """The workspace, held and shared until the command ends."""
    from eyetoeye.api.workspace import connect

    workspace = connect(context.obj)
    if not create and not workspace.path.exists():
        raise EyetoeyeError(f"There is no database at {workspace.path}. Create a study first, or give --db.")
    context.with_resource(workspace._store.held(share=True))
    return workspace


def open_study(context: typer.Context, name: str) -> "Study":
    return open_workspace(context).study(name)


def pairs(option: str, values: Iterable[str] | None) -> dict[str, str]:
    """Repeated KEY=VALUE options as a dict."""
    found: dict[str, str] = {}
    for text in values or ():
        key, equals, value = text.partition("=")
        if not key or not equals:
            raise EyetoeyeError(f"{option} takes KEY=VALUE, not {text!r}.")
        if key in found:
            raise EyetoeyeError(f"{option} names {key!r} twice.")
        found[key] = value
    return found


def print_table(columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    # Users' text is not markup, and a pipe has no width to fold it to.
    terminal = Console().is_terminal
    Console(markup=False, emoji=False, highlight=False, width=None if terminal else 10_000).print(table)
