"""Commands that import and export."""

from pathlib import Path
from typing import Annotated

import typer

from eyetoeye.cli.common import StudyName, open_study, pairs

commands = typer.Typer()
imports = typer.Typer(help="Add items or labels from a file.", no_args_is_help=True)
commands.add_typer(imports, name="import")


@imports.command()
def items(
    context: typer.Context,
    study: StudyName,
    file: Path,
    columns: Annotated[list[str] | None, typer.Option("--map", metavar="FIELD=COLUMN")] = None,
) -> None:
    """Add items."""
    print(open_study(context, study).import_items(file, columns=pairs("--map", columns)))


@imports.command()
def labels(context: typer.Context, study: StudyName, file: Path, create_items: bool = False) -> None:
    """Add labels."""
    print(open_study(context, study).import_labels(file, create_items=create_items))


@commands.command()
def export(
    context: typer.Context,
    study: StudyName,
    output: Annotated[Path, typer.Option("--output", "-o")],
    format: str = "labels",
) -> None:
    """Write labels or items."""
    opened = open_study(context, study)
    frame = opened.labels() if format == "labels" else opened.items()
    if output.suffix == ".csv":
        frame.to_csv(output, index=False)
    else:
        frame.to_json(output, orient="records", lines=True, date_format="iso")
