"""From what a user chose to a judge that is known to be sound, before it is tried or stored."""

import hashlib
from collections.abc import Sequence
from itertools import count

from eyetoeye.errors import EyetoeyeError, unknown
from eyetoeye.judging.prompts import check_template, load_template
from eyetoeye.judging.rules import rule_criteria, vote
from eyetoeye.judging.templates import variables_in
from eyetoeye.llm import local
from eyetoeye.llm.prices import require_price
from eyetoeye.model.endpoint import Endpoint
from eyetoeye.model.judge import RULES, Design, Judge, Limits, Settings, WorkedExample
from eyetoeye.model.record import checked_name
from eyetoeye.model.task import Criterion, Task
from eyetoeye.model.tuning import Labelled
from eyetoeye.store import labels, studies, tuning
from eyetoeye.store.access import Store

_MOST_SHOWN, _MOST_TO_CHOOSE_FROM = 12, 200


def draft(store: Store, study_id: int, name: str, design: Design, limits: Limits) -> Judge:
    task = studies.get_study(store, study_id).task
    if not design.asks_a_model:
        settings = _without_a_model(design, task)
    else:
        settings = _with_a_model(design, task)
        settings = with_examples(store, study_id, settings)
    judge = Judge(study_id=study_id, name=name, settings=hashed(settings), limits=limits)
    check_limits(judge)
    return judge


def _without_a_model(design: Design, task: Task) -> Settings:
    if design.kind == "panel" and len(set(design.members)) < max(2, len(design.members)):
        raise EyetoeyeError("A panel needs two or more different judges.")
    if design.kind == "rule" and design.model not in RULES:
        raise unknown("rule", design.model, RULES)
    if design.kind == "rule" and not rule_criteria(task):
        raise EyetoeyeError("A rule can give only a preference or a score, and this rubric asks for neither.")
    return Settings(model=design.model, members=design.members, key_env=None, orders=None, task=task)


def _with_a_model(design: Design, task: Task) -> Settings:
    fields = dict(design) | {"task": task, "orders": design.orders if task.kind == "pairwise" else None}
    fields["template"] = design.template or load_template("one-word" if design.kind == "local" else "rubric")
    if design.kind == "local":
        if not local.installed():
            raise EyetoeyeError(local.INSTALL_ADVICE)
        if design.embeddings or design.extractor:
            raise EyetoeyeError(
                "A local judge has no endpoint, so it takes no embeddings model or extractor."
            )
        fields |= {"base_url": None, "key_env": None, "parameters": {}}
    else:
        given = design.model_dump(include={"model", "base_url", "key_env", "parameters"})
        fields |= Endpoint.checked(given, "The endpoint").model_dump(include=set(given))
    settings = Settings.model_validate(fields)
    check_template(settings)
    if design.guidance and "guidance" not in variables_in(settings.template):
        raise EyetoeyeError("This prompt has no place for guidance. Add {{ guidance }} to it.")
    return settings


def check_limits(judge: Judge) -> None:
    if judge.limits.repeats > 1 and judge.settings.kind != "endpoint":
        raise EyetoeyeError("This judge always gives the same label, so repeats would show nothing.")
    if judge.limits.budget is not None and judge.settings.kind == "endpoint":
        for model in filter(
            None, [judge.settings.model, judge.settings.extractor, judge.settings.embeddings]
        ):
            require_price(judge.endpoint(model))


def hashed(settings: Settings) -> Settings:
    """With the hash of everything that decides what is sent."""
    parts = {"task", "template", "guidance", "strategy", "k", "examples", "embeddings"}
    digest = hashlib.sha256(settings.model_dump_json(include=parts).encode()).hexdigest()
    return settings.model_copy(update={"prompt_hash": digest[:12]})


def with_examples(store: Store, study_id: int, settings: Settings) -> Settings:
    """With the examples that its strategy needs, from the development set alone."""
    if settings.strategy == "none":
        return settings.model_copy(update={"examples": ()})
    development = tuning.labelled(store, study_id, "development", 5 * _MOST_TO_CHOOSE_FROM)
    pool = [example for each in development if (example := _agreed(each, settings.task.criteria))]
    if not pool:
        raise EyetoeyeError(
            "Examples come from the development half of people's labels, and it holds none yet that people "
            "agree on. Label some more items first."
        )
    size = {"fixed": settings.k, "nearest": _MOST_TO_CHOOSE_FROM}.get(settings.strategy, _MOST_SHOWN)
    return settings.model_copy(update={"examples": tuple(pool[:size])})


def _agreed(labelled: Labelled, criteria: Sequence[Criterion]) -> WorkedExample | None:
    values = {}
    for criterion in criteria:
        votes = labelled.values.get(criterion.name)
        if not votes:
            return None
        # A score that somebody really gave, since a judge should not learn half points from a median.
        value = (
            sorted(votes, key=float)[(len(votes) - 1) // 2] if criterion.numeric else vote(votes, criterion)
        )
        if value is None:
            return None
        values[criterion.name] = value
    return WorkedExample(key=labelled.key, values=values)


def free_name(store: Store, judge: Judge, wanted: str | None = None) -> str:
    """A name for a new version of `judge`."""
    taken = {rater.name for rater in labels.raters(store, judge.study_id)}
    if wanted is None:
        wanted = next(name for n in count(2) if (name := f"{judge.name} v{n}") not in taken)
    if checked_name(wanted, "judge") in taken:
        raise EyetoeyeError(f"This study already has a rater named {wanted!r}.")
    return wanted
