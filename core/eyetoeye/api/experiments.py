"""Creating an experiment: a study that holds questions, and gets its responses from `generate`."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from eyetoeye.api.importing import on_trial
from eyetoeye.api.study import Study
from eyetoeye.api.tasks import load_preset
from eyetoeye.errors import EyetoeyeError
from eyetoeye.experiment import OWN_CHECKER, Inputs, Kind, Setup
from eyetoeye.experiments import tasks
from eyetoeye.store import experiments
from eyetoeye.task import Task

if TYPE_CHECKING:
    from eyetoeye.api.workspace import Workspace
    from eyetoeye.experiments.checkers import OwnChecker
    from eyetoeye.files.table import Source

_KIND_OF_OPTION: dict[str, Kind] = {
    **dict.fromkeys(("documents", "top_k", "write_questions", "plant"), "rag"),
    **dict.fromkeys(("tools", "free_text"), "tools"),
    "checker": "answers",
}


def create_experiment(
    self: "Workspace",
    name: str,
    kind: Kind,
    *,
    questions: "Source | None" = None,
    examples: "Source | None" = None,
    columns: Mapping[str, str] | None = None,
    instructions: str = "",
    pairs: bool = False,
    about: str = "",
    documents: "Source | None" = None,
    top_k: int | None = None,
    write_questions: int | None = None,
    plant: int | None = None,
    tools: "Source | None" = None,
    free_text: Iterable[str] | None = None,
    checker: "str | OwnChecker | None" = None,
    tolerance: float | None = None,
) -> Study:
    """Create a study that `Study.generate` fills. Tables are files, DataFrames or iterables of dicts.

    kind: "rag" (questions over documents), "tools" (tool calls) or "answers" (any other prompts).
    questions: a table with `prompt`, and perhaps `id` and `reference`. `columns` maps fields to other names.
    examples: a separate table like it, for the few-shot strategies.
    instructions: a system message, which raters see too.
    pairs: set every two models or strategies against each other, rather than rate each response.
    documents: a folder of text files, or a table with `text`. `top_k` passages are retrieved, 4 by default.
    write_questions: how many questions the helper model writes for each document.
    plant: how many wrong answers it makes, beside those in the questions' `wrong_answer` column.
    tools: OpenAI function definitions, for the questions that have no `tools` of their own.
    free_text: the arguments that are compared by meaning. By default, every unconstrained string.
    checker: "exact", "number" (within `tolerance`), a function of the reply and the question, or a `Checker`.
    """
    from eyetoeye.api.experiment_files import read_inputs
    from eyetoeye.experiments.checkers import named_checker

    options = {
        "top_k": top_k,
        "write_questions": write_questions,
        "plant": plant,
        "free_text": [free_text] if isinstance(free_text, str) else free_text,
        "checker": checker if isinstance(checker, str | None) else OWN_CHECKER,
        "tolerance": tolerance,
    }
    given = {option: value for option, value in options.items() if value is not None}
    setup = Setup.checked(
        {"kind": kind, "pairs": pairs, "instructions": instructions, **given}, "The experiment"
    )
    _check_options(setup, options | {"documents": documents, "tools": tools})
    if isinstance(checker, str):
        named_checker(checker, setup.tolerance)
    inputs = read_inputs(setup, questions, examples, documents, tools, columns or {})
    _check_inputs(setup, inputs)
    with on_trial(self, self.create_study(name, _task_for(setup), about=about)) as study:
        experiments.create(self._store, study._id, setup, inputs)
    return study


def _check_options(setup: Setup, options: Mapping[str, object]) -> None:
    for option, kind in _KIND_OF_OPTION.items():
        if options[option] is not None and setup.kind != kind:
            raise EyetoeyeError(f"The option {option} is for the kind {kind}, not for {setup.kind}.")
    if options["tolerance"] is not None and setup.checker != "number":
        raise EyetoeyeError("A tolerance is for the checker number.")


def _check_inputs(setup: Setup, inputs: Inputs) -> None:
    if setup.kind == "rag" and not inputs.documents:
        raise EyetoeyeError("Give the documents: a folder of text files, or a table with a text column.")
    if not inputs.questions and not setup.write_questions:
        written = ", or a number of questions to write for each document" * (setup.kind == "rag")
        raise EyetoeyeError(f"Give a table of questions{written}.")
    if setup.plant and not setup.write_questions and not any(each.reference for each in inputs.questions):
        raise EyetoeyeError("A wrong answer is made from a right one, so planting needs a reference column.")
    if setup.pairs and any(question.moves for question in inputs.questions):
        raise EyetoeyeError("Games cannot be paired, since two models soon face different positions.")


def _task_for(setup: Setup) -> Task:
    if setup.pairs and setup.scores:
        return tasks.CORRECT_OF_TWO
    if setup.pairs:
        return load_preset("pairwise-reference" if setup.kind == "rag" else "pairwise")
    if setup.scores:
        return tasks.TOOL_CALLS if setup.kind == "tools" else tasks.CORRECT
    return load_preset("correctness-groundedness" if setup.kind == "rag" else "rating-5")
