"""The alternative annotator test (Calderon, Reichart and Dror 2025), and the lead over a person."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from eyetoeye.model.figure import Estimate
from eyetoeye.stats import intervals
from eyetoeye.stats.agreement import pooled_gap
from eyetoeye.stats.intervals import SHARE, Array, totals
from eyetoeye.stats.sheet import Judged, Labels, Sheet, known

_FEWEST_ITEMS = 30
_LEVEL = 0.05
_ROUNDING = 1e-9
_UNTESTED = (
    f"The test needs a person with {_FEWEST_ITEMS} items that the judge and someone else also labelled."
)


@dataclass(frozen=True)
class Contest:
    """For each label on an item with two or more: how well it, and the judge, match the remaining people."""

    sheet: Sheet
    labels: Labels
    person: Array
    judge: Array

    @property
    def judge_won(self) -> Array:
        return np.asarray(self.judge >= self.person - _ROUNDING)

    @property
    def deficit(self) -> Array:
        """1 where only the person won, -1 where only the judge did, and 0 for a draw."""
        return np.asarray((self.person >= self.judge - _ROUNDING).astype(float) - self.judge_won)

    @property
    def lead(self) -> tuple[Array, Array]:
        """Each item's sum of the judge's leads over whoever is left out, and their count."""
        return self.sheet.per_item(self.labels, self.judge - self.person), self.sheet.per_item(self.labels)


@dataclass(frozen=True)
class AltTest:
    winning_rate: Estimate
    advantage: Estimate


def contest(sheet: Sheet, judge: Judged) -> Contest:
    usable = ((sheet.votes > 1) & known(judge.values))[sheet.people.item]
    labels = sheet.people[usable]
    others, said = sheet.votes[labels.item] - 1, judge.values[labels.item]
    if sheet.criterion.numeric:
        # Whoever is nearer the others' mean also has the smaller root mean squared difference.
        mean = (sheet.per_item(labels, labels.value)[labels.item] - labels.value) / others
        return Contest(sheet, labels, -np.abs(labels.value - mean), -np.abs(said - mean))
    matches = labels.value == said
    with_judge = sheet.per_item(labels, matches)[labels.item] - matches
    return Contest(sheet, labels, sheet.alike[usable] / others, with_judge / others)


def lead_over_person(match: Contest) -> Estimate:
    """How much better the judge matches the remaining people than the person left out does."""
    return pooled_gap(match.sheet, *match.lead)


def alt_test(match: Contest, epsilon: float) -> AltTest:
    if match.sheet.weighted:
        return AltTest(Estimate(note=intervals.UNWEIGHTABLE), Estimate(note=intervals.UNWEIGHTABLE))
    enough = np.bincount(match.labels.rater) >= _FEWEST_ITEMS
    if not (tested := int(enough.sum())):
        return AltTest(Estimate(note=_UNTESTED), Estimate(note=_UNTESTED))
    rows = enough[match.labels.rater]
    person, block = (enough.cumsum() - 1)[match.labels.rater[rows]], match.sheet.block(match.labels)[rows]
    deficit = match.deficit[rows]
    sums = np.hstack(
        [totals(block, w, person, tested) for w in (None, deficit, deficit**2, match.judge_won[rows])]
    )
    whole, draws = np.split(sums.sum(axis=0)[:, None], 4), np.split(intervals.resampled(sums), 4)
    sizes = sums[:, :tested].sum(axis=1)

    beaten = _rejected(_p_values(whole[0], whole[0], whole[1], whole[2], epsilon))
    rates = _rejected(_p_values(whole[0], draws[0], draws[1], draws[2], epsilon)) / tested
    # The two imaginary items are shared out among the people.
    lost, won = intervals.imaginary_weights((0.5, 0.5)) / tested
    advantages = ((draws[3] + won) / (draws[0] + won + lost)).mean(axis=0)
    return AltTest(
        winning_rate=intervals.interval(beaten[0] / tested, rates, sizes, tested, SHARE),
        advantage=intervals.interval((whole[3] / whole[0]).mean(), advantages, sizes, tested, SHARE),
    )


def _p_values(n: Array, weight: Array, first: Array, second: Array, epsilon: float) -> Array:
    """One-sided t-tests that the mean is below epsilon, from sums of weights, values and squares."""
    mean = first / weight
    error = np.sqrt(np.maximum(second / weight - mean**2, 1e-24) / (n - 1))
    t = (mean - epsilon) / error
    # Beyond these values the outcome is settled, and the t distribution is slow to evaluate.
    p, open_ = (t > 0).astype(float), (t > -12) & (t <= 0)
    p[open_] = stdtr(np.broadcast_to(n - 1, t.shape)[open_], t[open_])
    return np.asarray(p)


def _thresholds(tests: int) -> Array:
    ranks = np.arange(1, tests + 1)
    return np.asarray(_LEVEL * ranks / tests / (1 / ranks).sum())


def _rejected(p: Array) -> Array:
    """How many of each column's hypotheses Benjamini and Yekutieli (2001) reject."""
    passes = np.sort(p, axis=0) <= _thresholds(len(p))[:, None]
    return np.asarray((passes * np.arange(1, len(p) + 1)[:, None]).max(axis=0))
