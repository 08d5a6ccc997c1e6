"""Judges that need no model: two baselines, and a panel's vote."""

import re
import secrets
import statistics
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from eyetoeye.model.item import Content, Item, message_text, tool_calls
from eyetoeye.model.judge import Call, Job, Judge
from eyetoeye.model.task import Criterion, Task, number_text
from eyetoeye.store import items, jobs
from eyetoeye.store.access import Store

_WORD = re.compile(r"\w+")


def rule_criteria(task: Task) -> list[Criterion]:
    """A rule can say which response has more of something, or how much one has, and nothing else."""
    scales = ("preference",) if task.kind == "pairwise" else ("binary", "likert", "continuous")
    return [criterion for criterion in task.criteria if criterion.scale in scales]


def apply_rule(store: Store, judge: Judge, due: Sequence[Job]) -> list[Call]:
    keys = [job.key for job in due]
    if judge.settings.members:
        return _panel(store, judge, due)
    criteria = rule_criteria(judge.settings.task)
    if judge.settings.model == "rule:overlap":
        found = items.get_items(store, keys)
        return [_overlap(job, found[job.key], criteria) for job in due]
    lengths = jobs.lengths(store, keys)
    percentiles = (
        jobs.length_percentiles(store, judge.study_id) if judge.settings.task.kind == "single" else []
    )
    return [_longer(job, *lengths[job.key], percentiles, criteria) for job in due]


def _call(job: Job, values: dict[str, str | None], reason: str, cause: str | None = None) -> Call:
    return Call(secrets.token_hex(8), job, values, "unscored" if cause else "ok", reason, cause, cost=0.0)


def _compared(a: float, b: float, criteria: Sequence[Criterion]) -> dict[str, str | None]:
    return {criterion.name: "a" if a > b else "b" if b > a else "tie" for criterion in criteria}


def _scaled(share: float, criteria: Sequence[Criterion]) -> dict[str, str | None]:
    """A share from 0 to 1 on each criterion's scale. Steps get equal parts of the range."""

    def value(criterion: Criterion) -> str:
        if criterion.scale == "continuous":
            low, high = criterion.bounds
            return number_text(min(high, max(low, round(low + share * (high - low), 4))))
        steps = criterion.classes if criterion.numeric else ("no", "yes")
        return steps[min(int(share * len(steps)), len(steps) - 1)]

    return {criterion.name: value(criterion) for criterion in criteria}


def _longer(
    job: Job, a: int, b: int | None, percentiles: Sequence[int], criteria: Sequence[Criterion]
) -> Call:
    if b is not None:
        return _call(job, _compared(a, b, criteria), f"Characters: {a:,} in response A, {b:,} in response B.")
    share = (bisect_left(percentiles, a) + bisect_right(percentiles, a)) / 2 / len(percentiles)
    reason = f"{a:,} characters: longer than about {share:.0%} of the study's responses."
    return _call(job, _scaled(share, criteria), reason)


def _words(content: Content) -> Counter[str]:
    if not isinstance(content, str):
        answers = [message for message in content if message.get("role") == "assistant"]
        content = " ".join(f"{message_text(message)} {tool_calls(message)}" for message in answers)
    return Counter(_WORD.findall(content.casefold()))


def _overlap(job: Job, item: Item, criteria: Sequence[Criterion]) -> Call:
    """The F1 of shared words, also known as ROUGE-1."""
    reference = _words(item.reference or "")
    if not reference:
        nothing: dict[str, str | None] = {criterion.name: None for criterion in criteria}
        return _call(job, nothing, "The item has no reference.", "no reference")
    a, *b = (
        2 * (words & reference).total() / (words.total() + reference.total())
        for words in map(_words, item.responses)
    )
    if b:
        reason = f"Words shared with the reference (F1): {a:.2f} in response A, {b[0]:.2f} in response B."
        return _call(job, _compared(a, b[0], criteria), reason)
    return _call(job, _scaled(a, criteria), f"Words shared with the reference (F1): {a:.2f}.")


def vote(values: Iterable[str], criterion: Criterion) -> str | None:
    """The median of scores, or else the commonest choice. None if two are as common."""
    if criterion.numeric:
        return number_text(statistics.median(map(float, values)))
    first, *others = statistics.multimode(values)
    return None if others else first


def _panel(store: Store, panel: Judge, due: Sequence[Job]) -> list[Call]:
    members, criteria = panel.settings.members, panel.settings.task.criteria
    answers: dict[tuple[int, str], dict[int, list[str | None]]] = defaultdict(lambda: defaultdict(list))
    for label in jobs.judge_labels(store, panel.study_id, list(members), [job.key for job in due]):
        answers[label.item_key, label.criterion][label.rater_id].append(label.value)
    calls = []
    for job in due:
        values: dict[str, str | None] = {}
        tallies, cause = [], None
        for criterion in criteria:
            merged = (criterion.merged(given) for given in answers[job.key, criterion.name].values())
            votes = [value for value in merged if value is not None]
            quorum = len(votes) > len(members) / 2
            split = "tie" if criterion.scale == "preference" else None
            values[criterion.name] = (vote(votes, criterion) or split) if quorum else None
            if values[criterion.name] is None:
                cause = "split vote" if quorum else "too few votes"
            tallies.append(f"Votes on {criterion.name}: {', '.join(sorted(votes)) or 'none'}.")
        calls.append(_call(job, values, " ".join(tallies), cause))
    return calls
