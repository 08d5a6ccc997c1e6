"""Tuning a judge on the development set, and measuring the result on the sealed test set."""

import json
import random
import secrets
from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from eyetoeye.errors import EyetoeyeError
from eyetoeye.judging import prompts
from eyetoeye.judging.drafting import free_name, hashed, with_examples
from eyetoeye.judging.kinds import kind_of
from eyetoeye.judging.kinds.endpoint import open_client
from eyetoeye.judging.reading import json_objects, without_reasoning
from eyetoeye.judging.templates import blocks, conversation, shipped, variables_in
from eyetoeye.judging.trials import Answers, TrialProgress, Trials, measure_name
from eyetoeye.llm.replies import CallFailedError
from eyetoeye.llm.schemas import object_schema
from eyetoeye.model.figure import Estimate, counted
from eyetoeye.model.item import Content, Item, Message, message_text, storable
from eyetoeye.model.judge import Call, Job, Judge, surviving
from eyetoeye.model.strategy import Strategy
from eyetoeye.model.tuning import (
    FEWEST_ITEMS,
    MOST_DEVELOPMENT_ITEMS,
    MOST_TEST_ITEMS,
    Improvement,
    Labelled,
    StrategyComparison,
    StrategyScore,
)
from eyetoeye.stats import intervals
from eyetoeye.store import calls, items, judges, studies, tuning
from eyetoeye.store.access import Store

_CASES, _CASE_CHARACTERS = 6, 1_500
_GUIDANCE_SCHEMA = object_schema(reasoning={"type": "string"}, guidance={"type": "string"})


def _sets(store: Store, judge: Judge) -> tuple[list[Labelled], list[Labelled]]:
    if not kind_of(judge.settings.model).has_prompt:
        raise EyetoeyeError(f"{judge.name!r} has no prompt to tune.")
    asked = judge.settings.task
    if surviving(asked, studies.get_study(store, judge.study_id).task) != list(asked.criteria):
        raise EyetoeyeError(f"People no longer use the scales that {judge.name!r} does. Add a new judge.")
    development = tuning.labelled(store, judge.study_id, "development", MOST_DEVELOPMENT_ITEMS)
    test = tuning.labelled(store, judge.study_id, "test", MOST_TEST_ITEMS)
    if min(len(development), len(test)) < FEWEST_ITEMS:
        raise EyetoeyeError(
            f"Tuning needs people's labels on {FEWEST_ITEMS} development and {FEWEST_ITEMS} test items. "
            f"There are {len(development)} and {len(test)}. Label some more."
        )
    return development, test


def _matches(judge: Judge, answers: Answers, sample: Sequence[Labelled]) -> intervals.Array:
    """For each item, how well the judge matches people, from 0 to 1. NaN where it gave no label."""
    return np.array([answers.match(each, judge.settings.task.criteria) for each in sample], dtype=float)


def _estimate(
    values: intervals.Array, test: Sequence[Labelled], ends: intervals.Range = intervals.SHARE
) -> Estimate:
    known = ~np.isnan(values)
    block = intervals.blocks(np.array([each.cluster for each in test], dtype=np.uint64))
    note = f"Left out: {counted(int((~known).sum()), 'item')} without a label." if not known.all() else None
    return intervals.mean(values[known], block[known], ends).noting(note)


async def improve(
    store: Store, judge: Judge, name: str | None, candidates: int, writer: str | None, progress: TrialProgress
) -> Improvement:
    development, test = _sets(store, judge)
    name = free_name(store, judge, name)
    takes_guidance = "guidance" in variables_in(judge.settings.template)
    if not (kind_of(judge.settings.model).uses_endpoint and takes_guidance):
        raise EyetoeyeError(
            "Only a judge at an endpoint, with {{ guidance }} in its prompt, can be rewritten."
        )
    trials = Trials(store, judge, progress)
    present = await trials.of_the_judge("Asking the judge as it is", development)
    progress("Writing new guidance", 0, candidates)
    rewrites = await _rewrites(trials, present, development, candidates, writer or judge.settings.model)
    tried = [
        hashed(judge.settings.model_copy(update={"guidance": text, "derived_from": judge.name}))
        for text in rewrites
    ]
    answers = [await trials.of(f"Trying candidate {n}", each, development) for n, each in enumerate(tried, 1)]
    # In choosing, a missing label is a miss: a candidate must not win by dodging the hard items.
    scores = [float(np.nan_to_num(_matches(judge, each, development)).mean()) for each in (present, *answers)]
    result = Improvement(
        judge=judge.name, measure=measure_name(judge.settings.task.criteria), development=tuple(scores)
    )
    best = scores.index(max(scores))
    if not best:
        return result.model_copy(update={"looks": len(tuning.looks(store, judge.study_id))})
    heir = judge.model_copy(update={"name": name, "settings": tried[best - 1], "state": "paused"})
    heir = judges.add_judge(store, heir, [each.key for each in development])
    result = result.model_copy(update=await _tested(trials, heir, test))
    return result.model_copy(update={"looks": tuning.count_look(store, judge.study_id, result)})


async def _tested(trials: Trials, heir: Judge, test: list[Labelled]) -> dict[str, object]:
    save = partial(calls.save_calls, trials.store, heir.id, heir.study_id, heir.settings.task)
    before = _matches(heir, await trials.of_the_judge("Testing the judge as it was", test), test)
    after = _matches(heir, await trials.of("Testing the new judge", heir.settings, test, save), test)
    gain = after - before
    before[np.isnan(gain)] = after[np.isnan(gain)] = np.nan
    return {
        "new_judge": heir.name,
        "guidance": heir.settings.guidance,
        "before": _estimate(before, test),
        "after": _estimate(after, test),
        "gain": _estimate(gain, test, intervals.SIGNED),
    }


async def _rewrites(
    trials: Trials, present: Answers, development: list[Labelled], wanted: int, writer: str
) -> list[str]:
    judge = trials.judge
    matches = _matches(judge, present, development)
    missed = [development[place] for place in np.argsort(matches, kind="stable") if matches[place] < 1]
    if not missed:
        raise EyetoeyeError(
            f"{judge.name!r} gave no label on the development set that differs from people's."
        )
    missed = missed[: wanted * _CASES]
    texts = items.get_items(trials.store, [each.key for each in missed])
    written: list[str] = []
    problem = "its replies held none"
    async with await open_client(judge, writer, trials.budget) as client:
        for seed in range(wanted):
            chosen = random.Random(seed).sample(missed, min(_CASES, len(missed)))
            messages = _request(judge, [_case(judge, texts[each.key], each, present) for each in chosen])
            try:
                reply = await client.chat(messages, schema=_GUIDANCE_SCHEMA)
            except CallFailedError as failure:
                problem = str(failure)
                continue
            sent = json.dumps(messages)
            trials.book(
                [Call(secrets.token_hex(8), Job(0), {}, prompt=sent, reply=reply.text, **vars(reply.usage))]
            )
            found = [
                fields["guidance"] for fields in json_objects(without_reasoning(reply.text), ["guidance"])
            ]
            written += [
                storable(text.strip()) for text in found[-1:] if isinstance(text, str) and text.strip()
            ]
    if not written:
        raise EyetoeyeError(f"{writer} wrote no new guidance: {problem}.")
    return list(dict.fromkeys(written))


def _request(judge: Judge, cases: list[str]) -> list[Message]:
    task = judge.settings.task
    variables = {"instructions": task.instructions, "rubric": prompts.rubric(task.criteria), "cases": cases}
    return conversation(shipped("improve"), variables | blocks({"guidance": judge.settings.guidance or None}))


def _case(judge: Judge, item: Item, labelled: Labelled, answers: Answers) -> str:
    def start(content: Content | None) -> str | None:
        text = "\n".join(map(message_text, content)) if isinstance(content, list) else content
        return text and text[:_CASE_CHARACTERS] + (" [shortened]" if len(text) > _CASE_CHARACTERS else "")

    names = ("response_a", "response_b") if len(item.responses) == 2 else ("response",)
    said = {each.name: answers.label(labelled.key, each) for each in judge.settings.task.criteria}
    parts: dict[str, Content | None] = {
        "context": item.context,
        "prompt": item.prompt,
        "reference": item.reference,
        **dict(zip(names, item.responses, strict=True)),
        "model_rating": json.dumps(said, ensure_ascii=False),
        "model_reasons": answers.reasons.get(labelled.key),
        "people_ratings": json.dumps(labelled.values, ensure_ascii=False),
        "people_notes": "\n".join(labelled.notes) or None,
    }
    return "\n".join(filter(None, blocks({name: start(part) for name, part in parts.items()}).values()))


async def compare(
    store: Store, judge: Judge, models: Sequence[str], strategies: Sequence[Strategy], progress: TrialProgress
) -> StrategyComparison:
    _, test = _sets(store, judge)
    if any(kind_of(model) is not kind_of(judge.settings.model) for model in models):
        raise EyetoeyeError(
            "The models must all be served the way that the judge is: at its endpoint, or local."
        )
    trials = Trials(store, judge, progress)
    scores = []
    for model, strategy in product(models, strategies):
        settings = judge.settings.model_copy(update={"model": model, "strategy": strategy})
        answers = await trials.of(
            f"{model}, {strategy}", with_examples(store, judge.study_id, settings), test
        )
        match = _estimate(_matches(judge, answers, test), test)
        scores.append(StrategyScore(model=model, strategy=strategy, match=match))
    result = StrategyComparison(
        judge=judge.name, measure=measure_name(judge.settings.task.criteria), scores=tuple(scores)
    )
    return result.model_copy(update={"looks": tuning.count_look(store, judge.study_id, result)})
