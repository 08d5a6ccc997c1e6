"""Commands that create example studies and experiments, and generate their responses."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from eyetoeye.cli.common import StudyName, open_study, open_workspace, pairs, print_table
from eyetoeye.errors import EyetoeyeError

if TYPE_CHECKING:
    from eyetoeye.api.experiment_results import ExperimentResults
    from eyetoeye.api.study import Study

commands = typer.Typer()


@commands.command()
def example(
    context: typer.Context,
    name: Annotated[
        str,
        typer.Argument(metavar="NAME", help="starter-pairs, starter-scores, mt-bench, rag, tools or sudoku."),
    ],
) -> None:
    """Create the example study NAME."""
    from eyetoeye.api.examples import create_example

    _announce(create_example(open_workspace(context, create=True), name))


@commands.command()
def experiment(
    context: typer.Context,
    study: StudyName,
    kind: Annotated[
        Literal["rag", "tools", "answers"],
        typer.Argument(
            metavar="KIND", help="rag (over documents), tools (tool calls) or answers (any prompts)."
        ),
    ],
    questions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of prompts and references.")
    ] = None,
    examples: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table like it, for few-shot strategies.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="FIELD=COLUMN", help="Where those tables keep a field."),
    ] = None,
    instructions: Annotated[str, typer.Option(metavar="TEXT", help="A system message for the models.")] = "",
    paired: Annotated[bool, typer.Option("--pairs", help="Set models against each other in pairs.")] = False,
    documents: Annotated[
        Path | None, typer.Option(metavar="PATH", help="rag: a folder of text files, or a table.")
    ] = None,
    top_k: Annotated[
        int | None, typer.Option(metavar="K", help="rag: passages to retrieve. Default: 4.")
    ] = None,
    write_questions: Annotated[
        int | None, typer.Option(metavar="N", help="rag: questions for a model to write on each document.")
    ] = None,
    plant: Annotated[
        int | None, typer.Option(metavar="N", help="rag: wrong answers for a model to make.")
    ] = None,
    tools: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="tools: the function definitions.")
    ] = None,
    free_text: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ARGUMENT", help="tools: compare only these by meaning. Default: plain strings."
        ),
    ] = None,
    checker: Annotated[
        str | None, typer.Option(metavar="NAME", help="answers: exact, number or FILE.py:NAME.")
    ] = None,
    tolerance: Annotated[
        float | None, typer.Option(metavar="X", help="answers: how far off a number may be.")
    ] = None,
) -> None:
    """Create a study from your questions, for `generate` to fill."""
    from eyetoeye.experiments.checkers import load_checker

    own = checker is not None and (":" in checker or checker.endswith(".py"))
    created = open_workspace(context, create=True).create_experiment(
        study,
        kind,
        questions=questions,
        examples=examples,
        columns=pairs("--map", columns),
        instructions=instructions,
        pairs=paired,
        documents=documents,
        top_k=top_k,
        write_questions=write_questions,
        plant=plant,
        tools=tools,
        free_text=free_text,
        checker=load_checker(checker) if checker and own else checker,
        tolerance=tolerance,
    )
    _announce(created, *(["--checker", checker] if checker and own else []))


def _announce(study: "Study", *flags: str) -> None:
    from eyetoeye.api import generating
    from eyetoeye.api.experiment_results import contents

    found = generating.experiment(study)
    holding = f", with {contents(found)}" if found else ""
    print(f"Created the study {study.name!r}{holding}. {study.about}".strip())
    if found:
        print(
            "Next:",
            shlex.join(["eyetoeye", "generate", study.name, "--model", "MODEL", "--base-url", "URL", *flags]),
        )
    else:
        print("Next: run `eyetoeye` to open it.")


@commands.command()
def generate(
    context: typer.Context,
    study: StudyName,
    model: Annotated[list[str], typer.Option(metavar="M", help="A model to ask. Repeat it for several.")],
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The endpoint. Default: OpenAI.")
    ] = None,
    key_env: Annotated[str, typer.Option(metavar="VARIABLE", help="Holds the key.")] = "OPENAI_API_KEY",
    strategy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="none (the default), text, messages, fixed or nearest. Repeatable."
        ),
    ] = None,
    k: Annotated[int, typer.Option("--k", metavar="K", help="Examples for fixed and nearest.")] = 3,
    games: Annotated[bool, typer.Option("--games", help="Play the whole games, move by move.")] = False,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only the first N questions.")] = None,
    temperature: Annotated[float | None, typer.Option(metavar="T", help="Default: the endpoint's.")] = None,
    max_tokens: Annotated[int | None, typer.Option(metavar="N", help="The longest reply.")] = None,
    concurrency: Annotated[int, typer.Option(metavar="N", help="Calls at once.")] = 8,
    deadline: Annotated[float, typer.Option(metavar="SECONDS", help="For one attempt at a call.")] = 180,
    budget: Annotated[float | None, typer.Option(metavar="DOLLARS", help="For the whole experiment.")] = None,
    price: Annotated[
        tuple[float, float] | None, typer.Option(metavar="IN OUT", help="Dollars per million tokens.")
    ] = None,
    helper_model: Annotated[
        str | None,
        typer.Option(
            metavar="M", help="Compares free text, writes questions, plants errors. Default: the first model."
        ),
    ] = None,
    extractor: Annotated[
        str | None, typer.Option(metavar="M", help="Reads replies that the checker cannot.")
    ] = None,
    embeddings: Annotated[str | None, typer.Option(metavar="M", help="Used in place of TF-IDF.")] = None,
    helper_base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Serves those three, if elsewhere.")
    ] = None,
    helper_key_env: Annotated[
        str | None, typer.Option(metavar="VARIABLE", help="Holds the key for that.")
    ] = None,
    checker: Annotated[str | None, typer.Option(metavar="FILE.py:NAME", help="Your own checker.")] = None,
) -> None:
    """Have models answer an experiment's questions. Run it again to resume, or to retry failures."""
    from eyetoeye.cli.progress import steps_shown
    from eyetoeye.experiments.checkers import load_checker

    opened = open_study(context, study)
    with steps_shown() as show:
        found = opened.generate(
            model,
            base_url=base_url,
            key_env=key_env,
            strategy=strategy or "none",
            k=k,
            games=games,
            limit=limit,
            temperature=temperature,
            max_tokens=max_tokens,
            concurrency=concurrency,
            deadline=deadline,
            budget=budget,
            price=price,
            helper_model=helper_model,
            extractor=extractor,
            embeddings=embeddings,
            helper_base_url=helper_base_url,
            helper_key_env=helper_key_env,
            checker=load_checker(checker) if checker else None,
            progress=show,
        )
    _print(found)
    if not any(tally.responses for tally in found.tallies):
        raise EyetoeyeError("No response was generated.")


@commands.command()
def results(
    context: typer.Context,
    study: StudyName,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Show an experiment's results, failures and cost."""
    found = open_study(context, study).experiment_results()
    if as_json:
        print(found.model_dump_json(indent=2))
    else:
        _print(found)


def _print(found: "ExperimentResults") -> None:
    from eyetoeye.api.experiment_results import tables

    for table in tables(found):
        print(f"{table.title}. {table.explanation}")
        print_table(table.columns, ([row.get(column) for column in table.columns] for row in table.rows))
        print()
    for note in found.notes:
        print(note)
    if not found.tallies:
        print("Nothing has been generated yet.")
    elif not found.figures:
        print("Nobody has rated the responses yet. Label them in the app, or add a judge.")
