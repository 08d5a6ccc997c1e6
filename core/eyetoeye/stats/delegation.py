"""The confidence from which a judge may label alone: Learn then Test (Angelopoulos et al. 2021).

Thresholds are tested from the highest down, each with a binomial test of the judge's error at or above it.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from eyetoeye.errors import unknown
from eyetoeye.model.delegation import Delegation, check_max_error
from eyetoeye.model.figure import counted
from eyetoeye.stats.confidence import agree
from eyetoeye.stats.intervals import Array
from eyetoeye.stats.sampling import of_best_and_worst
from eyetoeye.stats.sheet import Judged, Sheet, known

_RISK = 0.1
"""The chance that the promise fails."""
_STARTS = (0.15, 0.4, 0.7)
"""Shares of the sample's prompts. The risk is divided among the tests that start there."""
_MOST_THRESHOLDS = 100


@dataclass(frozen=True)
class Division:
    """A delegation, with marks on the sheet's items."""

    delegation: Delegation
    sure: Array
    """At or above the threshold."""
    rest: Array
    """Left to people, and not yet labelled."""


@dataclass(frozen=True)
class _Sample:
    """The labelled items that have a confidence. `error` is the share of an item's people who differ."""

    confidence: Array
    error: Array
    weight: Array
    prompt: Array

    def at(self, threshold: float) -> tuple[float, float, int]:
        """The error at or above `threshold`, its worth in independent labels, and its prompts.

        A prompt's labels are taken to err all together, so they are worth one label at most (Kish's
        effective size). They are worth less if the errors lie in the heavy prompts (Korn and Graubard 1998).
        """
        weight = self.weight * (self.confidence >= threshold)
        sizes, errors = np.bincount(self.prompt, weight), np.bincount(self.prompt, weight * self.error)
        if not (total := sizes.sum()):
            return 1, 0, 0
        rate = errors.sum() / total
        spread = np.square(errors - rate * sizes).sum() / (rate * (1 - rate)) if 0 < rate < 1 else 0
        return rate, total**2 / max(np.square(sizes).sum(), spread), int(np.count_nonzero(sizes))


def divide_work(sheet: Sheet, name: str, max_error: float) -> Division:
    """What the judge `name` takes of the sheet's items, if its error is to be at most `max_error`."""
    check_max_error(max_error)
    judges = {judge.name: judge for judge in sheet.judges}
    if name not in judges:
        raise unknown("judge", name, judges)
    judge = judges[name]
    sample = _sample(sheet, judge)
    work = ~sheet.items.tied  # Nobody is asked about a pair of identical responses.
    threshold = _lowest_safe(sample, _thresholds(judge.confidence[work]), max_error)
    sure = work & (judge.confidence >= (np.inf if threshold is None else threshold))
    asked = known(judge.values)
    asked[judge.failed] = True
    asked &= work
    unlabelled = (sheet.per_item(sheet.all_people) == 0) & ~known(sheet.gold_values)
    rest = asked & ~sure & unlabelled
    notes = [_obstacle(judge, sample, max_error)] if threshold is None else []
    if (unasked := int(work.sum() - asked.sum()) - judge.tuned_on) > 0:
        notes.append(f"Left out: {counted(unasked, 'item')} that the judge has not been asked about.")
    if judge.tuned_on:
        notes.append(f"Left out: {counted(judge.tuned_on, 'item')} that the judge was tuned on.")
    if len(sample.error) and not len(sheet.all_people):
        notes.append("Tested against gold, whose items are taken to be a random sample.")
    if sheet.weighted:
        notes.append("Each label is weighted by its item's chance of being drawn.")
    if aside := len(sheet.all_people) - len(sheet.people):
        notes.append(f"Left out of the test: {counted(aside, 'label')} outside the random sample.")
    if swayed := int(sheet.people.saw_judge.sum()):
        notes.append(
            f"{counted(swayed, 'label')} came from people who had seen a judge's, and may flatter it."
        )
    notes += of_best_and_worst(sheet)
    delegation = Delegation(
        criterion=sheet.criterion.name,
        judge=name,
        threshold=threshold,
        share=sure.sum() / max(1, asked.sum()),
        n=len(sample.error),
        max_error=max_error,
        error=None if threshold is None else sample.at(threshold)[0],
        taken=int((sure & unlabelled).sum()),
        rest=int(rest.sum()),
        notes=tuple(notes),
    )
    return Division(delegation, sure, rest)


def _sample(sheet: Sheet, judge: Judged) -> _Sample:
    labels = sheet.people if len(sheet.all_people) else sheet.gold
    error = sheet.item_means(labels, ~agree(sheet.criterion, labels.value, judge.values[labels.item]))
    tested = known(error) & known(judge.confidence)
    chance = sheet.sampling.chance
    weight = np.ones(len(tested)) if chance is None else 1 / chance
    prompt = np.unique(sheet.items.cluster[tested], return_inverse=True)[1]
    return _Sample(judge.confidence[tested], error[tested], weight[tested], prompt)


def _thresholds(confidence: Array) -> Array:
    """From the highest down. They are chosen without a look at the people's labels."""
    ordered = np.sort(confidence[known(confidence)])
    if len(levels := np.unique(ordered)) > _MOST_THRESHOLDS:
        levels = np.unique(ordered[np.arange(_MOST_THRESHOLDS) * len(ordered) // _MOST_THRESHOLDS])
    return np.asarray(levels[::-1])


def _fewest_prompts(max_error: float, risk: float) -> int:
    """How many must be without an error for a test to pass."""
    return math.ceil(math.log(risk) / math.log1p(-max_error))


def _lowest_safe(sample: _Sample, thresholds: Array, max_error: float) -> float | None:
    """A test that passes hands its risk on to the next, and one that fails loses it (Wiens 2003)."""
    if not len(sample.error):
        return None
    rate, worth, prompts = np.array([sample.at(threshold) for threshold in thresholds]).T
    # The binomial's chance of so few errors, were the true error `max_error`.
    chance = np.where(rate < max_error, betainc(worth * (1 - rate), worth * rate + 1, 1 - max_error), 1)
    each = _RISK / len(_STARTS)
    wanted = np.maximum(np.multiply(_STARTS, prompts[-1]), _fewest_prompts(max_error, each))
    starts = np.searchsorted(prompts, np.minimum(wanted, prompts[-1]))
    lowest, risk = None, 0.0
    for place, threshold in enumerate(thresholds):
        risk += each * int(np.count_nonzero(starts == place))
        if risk and chance[place] <= risk:
            lowest = float(threshold)
        else:
            risk = 0
    return lowest


def _obstacle(judge: Judged, sample: _Sample, max_error: float) -> str:
    """Why no threshold passed, and what to do."""
    if not known(judge.values).any():
        return "It has no labels on this criterion. Run it first."
    if not known(judge.confidence).any():
        return (
            "Its labels have no confidence. They get one from repeats, both orders, a panel, "
            "the parameter logprobs=true, or an imported confidence column."
        )
    needed, prompts = _fewest_prompts(max_error, _RISK / len(_STARTS)), len(np.unique(sample.prompt))
    if prompts < needed:
        return (
            f"People have labelled {counted(prompts, 'of its prompts', 'of its prompts')} at random. "
            f"That error takes about {needed:,} even from a judge that never errs. Label more."
        )
    rate, _, _ = sample.at(float(np.quantile(sample.confidence, 1 - _STARTS[0], method="lower")))
    advice = "Label more, or accept" if rate < max_error else "Improve the judge, or accept"
    return f"Where it is surest, its error is {rate:.1%} so far. {advice} a larger error."
