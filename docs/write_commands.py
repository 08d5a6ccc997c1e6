"""Prints docs/commands.md from the commands themselves: python -m docs.write_commands > docs/commands.md"""

from collections.abc import Iterator
from typing import Any, get_args

import typer

from eyetoeye.cli import app

_HEAD = """# Commands

`eyetoeye [--db FILE] COMMAND` uses `FILE`, else `$EYETOEYE_DB`, else `./eyetoeye.duckdb`. With no command it
starts the app. Commands work whether or not a server has the file open. Errors go to standard error, with a
status other than 0.

<!-- Made by: python -m docs.write_commands > docs/commands.md -->
"""


def _value(parameter: Any) -> str:
    choices = get_args(parameter.type_descriptor.annotation)
    choices = choices if all(isinstance(choice, str) for choice in choices) else ()
    return str(parameter.metavar or (", ".join(choices) if choices else parameter.name.upper()))


def _row(parameter: Any) -> str:
    option = parameter.param_type_name == "option"
    words = [", ".join([*parameter.opts, *parameter.secondary_opts])] if option else []
    if not (option and parameter.is_flag):
        words.append(_value(parameter))
    usual = parameter.default not in (None, False, "", (), [])
    notes = [
        parameter.help,
        option and parameter.required and "Required.",
        usual and f"Default: {parameter.default}.",
    ]
    cells = [f"`{' '.join(words)}`", " ".join(note for note in notes if note)]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _listed(parameter: Any) -> bool:
    """An argument that is only a name is plain from the heading."""
    if parameter.param_type_name == "argument":
        return bool(parameter.help) and not parameter.help.endswith("'s name.")
    return not parameter.hidden


def _sections(group: Any, path: str) -> Iterator[str]:
    earlier_name, earlier = "", list[str]()
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _sections(command, f"{path}{name} ")
            continue
        arguments = [_value(one) for one in command.params if one.param_type_name == "argument"]
        text = " ".join(command.help.split())
        every = rows = [_row(one) for one in command.params if _listed(one)]
        if earlier and set(earlier) < set(every):
            text += f" It takes all that `{path}{earlier_name}` does, and:"
            rows = [row for row in every if row not in earlier]
        earlier_name, earlier = name, every
        table = "\n".join(["\n| takes | meaning |\n| --- | --- |", *rows, ""]) if rows else ""
        yield f"## {' '.join([path + name, *arguments])}\n\n{text}\n{table}"


def reference() -> str:
    return "\n".join([_HEAD, *_sections(typer.main.get_command(app), "")])


if __name__ == "__main__":
    print(reference(), end="")
