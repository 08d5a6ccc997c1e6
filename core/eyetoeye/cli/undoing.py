"""Commands that put right what is in a study."""

import json
from typing import Annotated

import typer

from eyetoeye.cli.common import StudyName, json_or_text, open_study, pairs

commands = typer.Typer()


@commands.command()
def remove(
    context: typer.Context,
    study: StudyName,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="The items' ids.")],
    undo: Annotated[bool, typer.Option("--undo", help="Bring them back, with their labels.")] = False,
) -> None:
    """Take items out of the queue, the figures and the exports."""
    from eyetoeye.model.figure import counted

    opened = open_study(context, study)
    if undo:
        changed = opened.restore_items(ids)
        print(f"Brought back {counted(changed, 'item')}.")
    else:
        changed = opened.remove_items(ids)
        print(f"Removed {counted(changed, 'item')}. Labels are kept, and --undo brings everything back.")
    if rest := len(set(ids)) - changed:
        print(f"{'Not removed in the first place' if undo else 'Removed already'}: {counted(rest, 'item')}.")


@commands.command()
def metadata(
    context: typer.Context,
    study: StudyName,
    item: Annotated[str, typer.Argument(metavar="ID", help="The item's id.")],
    changes: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FIELD=VALUE]...",
            help="A value is JSON if it can be, else text. An empty one drops the field.",
        ),
    ] = None,
) -> None:
    """Show or correct an item's metadata."""
    fields = {name: json_or_text(text) if text else None for name, text in pairs("metadata", changes).items()}
    print(json.dumps(open_study(context, study).change_metadata(item, fields), ensure_ascii=False))
