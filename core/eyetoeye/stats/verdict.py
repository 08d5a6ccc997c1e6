"""Can this judge stand in for the people? The answer, its reasons, and what to collect next."""

import math
from dataclasses import dataclass

import numpy as np

from eyetoeye.figure import Estimate, Outcome, Verdict, counted
from eyetoeye.stats import agreement, alt_test
from eyetoeye.stats.alt_test import FEWEST_ITEMS, PASS_MARK, AltTest, Contest
from eyetoeye.stats.intervals import Array
from eyetoeye.stats.sheet import TIE, A, B, Judged, Sheet, distinct, known
from eyetoeye.task import number_text

LEAST_ALPHA = 0.3
"""Below this, people are too inconsistent to measure a judge against."""
_FEWEST_PEOPLE = 2
_SMALLEST_LEAD = 0.05
"""Of the scale: labels are never requested to detect a lead smaller than this."""
_OPEN: Outcome = "not enough evidence yet"


@dataclass(frozen=True)
class Baseline:
    metric: str
    name: str
    lead: Estimate
    copied: bool
    """The judge gave this baseline's answers, or another that is as trivial."""


@dataclass(frozen=True)
class Evidence:
    sheet: Sheet
    judge: Judged
    epsilon: float
    items: int
    alpha: Estimate
    baselines: tuple[Baseline, ...]
    contest: Contest
    test: AltTest
    ceiling: Estimate
    deficit: Estimate

    @property
    def tolerance(self) -> float:
        """How far below the human ceiling a judge may be."""
        return self.epsilon / 2 * self.sheet.span


@dataclass(frozen=True)
class _Finding:
    outcome: Outcome
    summary: str
    advice: str | None = None
    more_labels: int | None = None
    more_people: int | None = None


def evidence(sheet: Sheet, judge: Judged, alpha: Estimate, epsilon: float) -> Evidence:
    match = alt_test.contest(sheet, judge)
    both = known(judge.verdicts) & (sheet.votes > 0)
    return Evidence(
        sheet=sheet,
        judge=judge,
        epsilon=epsilon,
        items=int(both.sum()),
        alpha=alpha,
        baselines=_baselines(sheet, judge, both) if both.any() else (),
        contest=match,
        test=alt_test.alt_test(match, epsilon),
        ceiling=alt_test.ceiling_gap(match),
        deficit=alt_test.pooled_deficit(match),
    )


def _baselines(sheet: Sheet, judge: Judged, both: Array) -> tuple[Baseline, ...]:
    constant, text = _best_constant(sheet, both)
    lead = agreement.lead(sheet, judge.verdicts, np.full(len(both), constant))
    found = [
        Baseline("lead_over_constant", f"always answering {text}", lead, np.ptp(judge.verdicts[both]) == 0)
    ]
    a, b = sheet.items.length.T
    if sheet.criterion.scale == "preference" and (both := both & (a >= 0)).any():
        longer = np.select([a < 0, a > b, a < b], [np.nan, A, B], TIE)
        lead = agreement.lead(sheet, judge.verdicts, longer)
        copied = both.sum() >= FEWEST_ITEMS and (longer == judge.verdicts)[both].all()
        found.append(Baseline("lead_over_longer", "always picking the longer response", lead, copied))
    return tuple(found)


def _best_constant(sheet: Sheet, both: Array) -> tuple[float, str]:
    """The one answer that fits these people best, chosen in hindsight."""
    if not sheet.criterion.numeric:
        place = np.bincount(sheet.classed(sheet.people.value[both[sheet.people.item]])).argmax()
        return float(place), f"“{sheet.criterion.classes[place]}”"
    human = sheet.human_scores[both]
    best = float(np.median(human))
    if sheet.criterion.scale == "likert":
        best = min(math.floor(best), math.ceil(best), key=lambda point: np.abs(human - point).mean())
    return best, number_text(round(best, 2))


def verdict(facts: Evidence) -> Verdict:
    finding = _too_few(facts) or _trivial(facts) or _noisy_people(facts) or _beaten(facts) or _open(facts)
    finding = finding or _endorsed(facts.judge)
    name, reasons = facts.sheet.criterion.name, _reasons(facts)
    return Verdict(criterion=name, judge=facts.judge.name, reasons=reasons, **vars(finding))


def _endorsed(judge: Judged) -> _Finding:
    summary = "It matches the people about as well as they match each other, and beats the trivial baselines."
    failed = len(judge.failed) / (len(judge.failed) + known(judge.verdicts).sum())
    advice = f"That holds where it answers: the other {failed:.0%} of the items still need people."
    return _Finding("can stand in", summary, advice if failed >= 0.01 else None)


def _too_few(facts: Evidence) -> _Finding | None:
    if facts.items >= FEWEST_ITEMS:
        return None
    summary = f"It shares {counted(facts.items, 'item')} with the people, and a verdict takes {FEWEST_ITEMS}."
    if tuned := facts.judge.tuned_on:
        summary += f" It was tuned on {counted(tuned, 'item')}, which cannot test it."
        return _request(
            summary, _FEWEST_PEOPLE * (FEWEST_ITEMS - facts.items), _FEWEST_PEOPLE, "on new prompts"
        )
    if np.count_nonzero(facts.sheet.votes) >= FEWEST_ITEMS:
        return _Finding(_OPEN, summary, "Have the judge label the items that the people have labelled.")
    return _more_overlap(facts, summary)


def _trivial(facts: Evidence) -> _Finding | None:
    constant, *others = facts.baselines
    people = agreement.shared(facts.sheet, facts.judge)
    if constant.copied and (people.value == facts.judge.verdicts[people.item]).all():
        advice = "Add items that deserve another label, and label about 30 of them."
        return _Finding(_OPEN, "Everyone gave one and the same label, which tests nothing.", advice, 30, 1)
    if constant.copied:
        return _Finding("cannot stand in", "It gives every item the same label.")
    if any(baseline.copied for baseline in others):
        return _Finding("cannot stand in", "It does no more than pick the longer response.")
    return None


def _noisy_people(facts: Evidence) -> _Finding | None:
    alpha = facts.alpha
    if alpha.value is None or alpha.value >= LEAST_ALPHA or alpha.n < FEWEST_ITEMS:
        return None
    summary = f"The people are too inconsistent to measure a judge against: their alpha is {alpha.text()}."
    advice = (
        "More of the same labels will not help. Sharpen the rubric or train the people, "
        f"then have 3 people each label the same {FEWEST_ITEMS} items afresh: {3 * FEWEST_ITEMS} labels."
    )
    return _Finding(_OPEN, summary, advice, 3 * FEWEST_ITEMS, 3)


def _beaten(facts: Evidence) -> _Finding | None:
    for baseline in facts.baselines:
        # A lead of under a hundredth of the scale is no better in practice.
        if baseline.lead.below(facts.sheet.span / 100) and not baseline.lead.above(0):
            return _Finding("cannot stand in", f"It does no better than {baseline.name}.")
    overlap = distinct(facts.contest.labels.item)
    if overlap >= FEWEST_ITEMS and (
        facts.ceiling.below(-facts.tolerance) or facts.deficit.above(facts.epsilon)
    ):
        return _Finding(
            "cannot stand in", "It matches the people clearly less well than they match each other."
        )
    return None


def _open(facts: Evidence) -> _Finding | None:
    unbeaten = [baseline for baseline in facts.baselines if not baseline.lead.above(0)]
    so_far = (
        f"It has not been shown to beat {unbeaten[0].name}" if unbeaten else "It beats the trivial baselines"
    )
    rate = facts.test.winning_rate
    if rate.value is None or rate.n < _FEWEST_PEOPLE:
        alone = distinct(facts.sheet.people.rater) == 1
        gap = (
            "with one person there is no telling"
            if alone
            else "too few items have two people's labels to tell"
        )
        return _more_overlap(facts, f"{so_far}, {'and' if unbeaten else 'but'} {gap} how well people agree.")
    if unbeaten:
        return _more_items(facts, f"{so_far}.", unbeaten[0].lead, 0)
    if rate.value < PASS_MARK:
        summary = f"{so_far}, but has not passed the alternative annotator test."
        if not (more := facts.test.shortfalls):
            return _more_items(facts, summary, facts.deficit, facts.epsilon, span=1)
        return _request(summary, sum(more), len(more), "already in the study")
    if (facts.ceiling.value or 0) < -facts.tolerance:
        summary = f"{so_far}, but seems to match the people less well than they match each other."
        return _more_items(facts, summary, facts.ceiling, -facts.tolerance)
    if facts.alpha.value is None:
        return _request(
            "The people's shared items all have one label.", 2 * FEWEST_ITEMS, 2, "on more varied items"
        )
    return None


def _more_overlap(facts: Evidence, summary: str) -> _Finding:
    """What it takes for two people to be tested: the busiest, each on 30 items that both have labelled."""
    size, people = len(facts.sheet.raters) + _FEWEST_PEOPLE, facts.sheet.people
    has = np.bincount(people.rater, minlength=size)
    overlapping = np.bincount(people.rater, facts.sheet.votes[people.item] > 1, size)
    lead, second = np.lexsort((-has, -overlapping))[:_FEWEST_PEOPLE]
    missing = [int(max(FEWEST_ITEMS - count, 0)) for count in (has[lead], overlapping[second])]
    if not any(missing):
        return _Finding(_OPEN, summary, "Have the judge label the items that the people have labelled.")
    people_needed = sum(count > 0 for count in missing)
    advice = (
        f"Collect at least {counted(sum(missing), 'more label')}, by "
        f"{counted(people_needed, 'person', 'people')}, so that two people have "
        f"labelled the same {FEWEST_ITEMS} items. Three people on 50 to 100 items usually settle it."
    )
    return _Finding(_OPEN, summary, advice, sum(missing), people_needed)


def _more_items(facts: Evidence, summary: str, gap: Estimate, level: float, span: float = 0) -> _Finding:
    """Labels until an interval of this shape would clear `level` four times in five."""
    if gap.value is None or gap.low is None or gap.high is None:
        return _request(summary, _FEWEST_PEOPLE * FEWEST_ITEMS, _FEWEST_PEOPLE, "on new prompts")
    distance = max(abs(gap.value - level), _SMALLEST_LEAD * (span or facts.sheet.span))
    growth = max(((gap.high - gap.low) / 2 * 2.8 / 1.96 / distance) ** 2 - 1, 0.25)
    labels = agreement.shared(facts.sheet, facts.judge)
    return _request(
        summary, math.ceil(len(labels) * growth), max(facts.test.winning_rate.n, 2), "on new prompts"
    )


def _request(summary: str, labels: int, people: int, where: str) -> _Finding:
    step = 10 ** max(len(str(labels)) - 2, 1)
    labels = math.ceil(labels / step) * step
    advice = (
        f"Collect about {labels:,} more labels, by {counted(people, 'person', 'people')} {where}. "
        "Each item needs two people's labels."
    )
    return _Finding(_OPEN, summary, advice, labels, people)


def _reasons(facts: Evidence) -> tuple[str, ...]:
    numeric = facts.sheet.criterion.numeric
    form, measure = ("+.2f", "closeness to the people's score") if numeric else ("+.1%", "agreement")
    reasons = [f"Against {each.name}: {each.lead.text(form)} in {measure}." for each in facts.baselines]
    if facts.sheet.criterion.scale == "preference" and len(facts.baselines) == 1:
        reasons.append("Against always picking the longer response: unknown, since the items have no text.")
    if facts.ceiling.n:
        reasons.append(
            f"Against a person, on items with two or more: {facts.ceiling.text(form)} in {measure}."
        )
    rate = facts.test.winning_rate
    if rate.value is not None:
        reasons.append(
            f"Alternative annotator test (ε = {facts.epsilon:g}): shown to be as good as "
            f"{round(rate.value * rate.n)} of {counted(rate.n, 'person', 'people')}; half passes."
        )
    if facts.alpha.value is not None:
        reasons.append(
            f"The people among themselves: alpha {facts.alpha.text()}; {LEAST_ALPHA} is the least."
        )
    if swayed := int(facts.sheet.people.saw_judge.sum()):
        reasons.append(f"Given after seeing a judge's verdict, which can sway: {counted(swayed, 'label')}.")
    return tuple(reasons + ([facts.judge.caveat] if facts.judge.caveat else []))
