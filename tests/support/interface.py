"""Everything that a user's program can name: Python's names and arguments, and the commands' options."""

import inspect

import typer

import eyetoeye
from eyetoeye.cli import app


def interface():
    return {*_python(), *_commands(typer.main.get_command(app), "eyetoeye")}


def _python():
    for name in eyetoeye.__all__:
        public = getattr(eyetoeye, name)
        yield name
        if inspect.isfunction(public):
            yield from _arguments(name, public)
        yield from (f"{name}.{field}" for field in getattr(public, "model_fields", ()))
        own = [base for base in getattr(public, "__mro__", ()) if base.__module__.startswith("eyetoeye")]
        for member, value in (entry for base in own for entry in vars(base).items()):
            if not member.startswith(("_", "model_")):
                yield f"{name}.{member}"
                if inspect.isfunction(value):
                    yield from _arguments(f"{name}.{member}", value, skip=1)


def _arguments(name, function, skip=0):
    for place, argument in enumerate(list(inspect.signature(function).parameters.values())[skip:]):
        by_place = f" at {place}" if argument.kind == argument.POSITIONAL_OR_KEYWORD else ""
        yield f"{name}({argument.name}{by_place})"


def _commands(command, path):
    yield path
    for parameter in command.params:
        if parameter.param_type_name == "option":
            yield from (f"{path} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts))
    for name, below in getattr(command, "commands", {}).items():
        yield from _commands(below, f"{path} {name}")
