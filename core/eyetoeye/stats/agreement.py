"""How often raters give the same answer, and how much of that is beyond chance."""

from dataclasses import replace

import numpy as np

from eyetoeye.model.figure import Estimate
from eyetoeye.stats import intervals
from eyetoeye.stats.intervals import SIGNED, Array, Blocks, of_totals, totals
from eyetoeye.stats.sheet import TIE, Judged, Labels, Sampling, Sheet, divide, equal_others, known

NO_OVERLAP = "No item has labels from two people yet."
NOT_SHARED = "No item has both a person's label and this judge's label yet."
NO_TRIPLE = "No item has both two people's labels and this judge's label yet."
_ONE_CLASS = "{} is undefined while every label is the same: chance alone would agree every time."


def shared(sheet: Sheet, judge: Judged) -> Labels:
    """The people's labels on items with this judge's label."""
    return sheet.people[known(judge.values)[sheet.people.item]]


def hits(sheet: Sheet, answers: Array) -> tuple[Array, Array]:
    """For each item, how many people gave its entry in `answers`, and how many could have."""
    people = sheet.people
    return sheet.per_item(people, people.value == answers[people.item]), sheet.votes * known(answers)


def agreement(sheet: Sheet, judge: Judged, *, ties: bool = True) -> Estimate:
    """The share equal, over every pair of a person's label and the judge's label (Zheng et al. 2023)."""
    top, bottom = hits(sheet, judge.values)
    if not bottom.any():
        return Estimate(note=NOT_SHARED)
    if not ties:
        decided = judge.values != TIE
        tied = sheet.per_item(sheet.people, sheet.people.value == TIE)
        top, bottom = top * decided, (bottom - tied * known(judge.values)) * decided
    return _share_of_pairs(sheet, top, bottom)


def human_agreement(sheet: Sheet, *, ties: bool = True) -> Estimate:
    """The share equal, over every unordered pair of people on one item."""
    if not (sheet.votes > 1).any():
        return Estimate(note=NO_OVERLAP)
    counts = np.ones(len(sheet.people)) if ties else sheet.people.value != TIE
    votes = sheet.per_item(sheet.people, counts)
    return _share_of_pairs(
        sheet, sheet.per_item(sheet.people, sheet.alike * counts) / 2, votes * (votes - 1) / 2
    )


def _share_of_pairs(sheet: Sheet, equal: Array, pairs: Array) -> Estimate:
    if not pairs.any():
        return Estimate(note="Every pair of labels holds a tie.")
    return intervals.ratio(equal, pairs, sheet.sample)


def kappa(first: Array, second: Array, block: Blocks, *, quadratic: bool = False) -> Estimate:
    """Cohen's kappa (1960, 1968) between two raters' places among the classes."""
    if not len(first):
        return Estimate(note=NOT_SHARED)
    classes = int(max(first.max(), second.max())) + 1
    observed = totals(block, (first - second) ** 2 if quadratic else first != second)
    margins = [totals(block, None, side, classes) for side in (first, second)]
    return _beyond_chance("Kappa", observed, margins[0], margins[1], len(first), quadratic=quadratic)


def judge_kappa(sheet: Sheet, judge: Judged, *, quadratic: bool = False) -> Estimate:
    people = shared(sheet, judge)
    said = sheet.classed(judge.values[people.item])
    return kappa(sheet.classed(people.value), said, sheet.sample[people.item], quadratic=quadratic)


def human_kappa(sheet: Sheet, *, quadratic: bool = False) -> Estimate:
    """Cohen's kappa over every pair of people on one item, taken both ways round."""
    people = sheet.people[sheet.votes[sheet.people.item] > 1]
    if not len(people):
        return Estimate(note=NO_OVERLAP)
    place, block, others = (
        sheet.classed(people.value),
        sheet.sample[people.item],
        sheet.votes[people.item] - 1,
    )
    if quadratic:
        apart = 2 * (others + 1) * (place - sheet.item_means(people, place)[people.item]) ** 2
    else:
        apart = others - equal_others(people.item, place)
    margin = totals(block, others / 2, place, int(place.max()) + 1)
    pairs = others.sum() / 2
    return _beyond_chance("Kappa", totals(block, apart / 2), margin, margin, pairs, quadratic=quadratic)


def _beyond_chance(
    name: str,
    observed: Array,
    rows: Array,
    columns: Array,
    n: float,
    *,
    quadratic: bool = False,
    own_pair: float = 0,
) -> Estimate:
    """One minus observed over expected disagreement, from per-block totals of it and of the two margins.

    Alpha's chance pairs are drawn without replacement, so a label's `own_pair` is taken out.
    """
    used = np.flatnonzero(rows.any(axis=0) | columns.any(axis=0))
    if len(used) < 2:
        return Estimate(n=round(n), note=_ONE_CLASS.format(name))
    rows, columns, size = rows[:, used], columns[:, used], len(used)
    distance = np.subtract.outer(used, used) ** 2.0 if quadratic else 1 - np.eye(size)

    def statistic(total: Array) -> Array:
        left, right = total[1 : size + 1], total[size + 1 :]
        expected = (left * (distance @ right)).sum(axis=0)
        return np.asarray(1 - (left.sum(axis=0) - own_pair) * total[0] / expected)

    left, right, masses = _imaginary_pairs(size)
    imaginary = np.column_stack([distance[left, right], np.eye(size)[left], np.eye(size)[right]])
    sums, sizes = np.hstack([observed, rows, columns]), rows.sum(axis=1)
    return of_totals(statistic, sums, imaginary, masses, sizes, n, SIGNED)


def _imaginary_pairs(size: int) -> tuple[Array, Array, tuple[float, ...]]:
    """One agreeing and one disagreeing pair in all, spread over the classes and their neighbours."""
    each = np.arange(size)
    left = np.concatenate([each, each[:-1], each[1:]])
    right = np.concatenate([each, each[1:], each[:-1]])
    return left, right, (1 / size,) * size + (0.5 / (size - 1),) * (2 * size - 2)


def concordance_columns(first: Array, second: Array) -> list[Array]:
    """The terms whose totals `concordance_of` takes."""
    first, second = first - first.mean(), second - first.mean()
    return [(first - second) ** 2, np.ones(len(first)), first, second, first**2 + second**2]


def concordance_extremes(distance: float) -> Array:
    """Those terms for an agreeing and a differing pair of scores, at this distance from the mean."""
    return np.array([[0, 1, 0, 0, 2 * distance**2], [4 * distance**2, 1, 0, 0, 2 * distance**2]])


def concordance_of(total: Array) -> Array:
    """Lin's concordance (1989), which for whole scores is the quadratic kappa."""
    apart, n, first, second, squares = total
    return np.asarray(1 - n * apart / (n * squares - 2 * first * second))


def concordance(sheet: Sheet, judge: Judged) -> Estimate:
    """Between the judge's score and a person's, over every such pair on one item."""
    people = shared(sheet, judge)
    if not len(people):
        return Estimate(note=NOT_SHARED)
    said = judge.values[people.item]
    if (spread := np.concatenate([people.value, said]).std()) < 1e-9:
        return Estimate(n=len(people), note=_ONE_CLASS.format("Concordance"))
    sums = np.hstack(
        [totals(sheet.sample[people.item], each) for each in concordance_columns(people.value, said)]
    )
    imaginary = concordance_extremes(spread)
    return of_totals(concordance_of, sums, imaginary, (0.5, 0.5), sums[:, 1], len(people), SIGNED)


def alpha(sheet: Sheet) -> Estimate:
    """Krippendorff's alpha among the people: nominal, ordinal for likert, interval for continuous."""
    paired = sheet.votes[sheet.people.item] > 1
    people, items = sheet.people[paired], int(np.count_nonzero(sheet.votes > 1))
    if not items:
        return Estimate(note=NO_OVERLAP)
    if np.ptp(people.value) == 0:
        return Estimate(n=items, note=_ONE_CLASS.format("Alpha"))
    block, others = sheet.sample[people.item], sheet.votes[people.item] - 1
    weight = intervals.weights_of(block)
    one = 1 if weight is None else weight.mean()
    if not sheet.criterion.numeric:
        margin = totals(block, None, sheet.classed(people.value), len(sheet.criterion.classes))
        observed = totals(block, 1 - sheet.alike[paired] / others)
        return _beyond_chance("Alpha", observed, margin, margin, items, own_pair=one)
    # The ordinal distance between two values is the distance between their mid-ranks.
    values = mid_ranks(people.value, weight) if sheet.criterion.scale == "likert" else people.value
    values = (values - values.mean()) / values.std()
    within = (values - sheet.item_means(people, values)[people.item]) ** 2 * (others + 1) / others
    sums = np.hstack([totals(block, column) for column in (within, None, values, values**2)])

    def statistic(total: Array) -> Array:
        within, n, first, second = total
        return np.asarray(1 - (n - one) * within / (n * second - first**2))

    # Two pairs of labels that lie one deviation from the mean: one pair agrees, and one does not.
    imaginary = np.array([[0.0, 2, 0, 2], [4, 2, 0, 2]])
    return of_totals(statistic, sums, imaginary, (0.5, 0.5), sums[:, 1], items, SIGNED)


def mid_ranks(values: Array, weights: Array | None = None) -> Array:
    place = np.unique(values, return_inverse=True)[1]
    counts = np.bincount(place, weights)
    return np.asarray((counts.cumsum() - counts / 2)[place])


def order_consistency(sheet: Sheet, judge: Judged) -> Estimate | None:
    """The share of pairs with the same answer in both orders; None if the judge's orders are unknown."""
    calls = judge.calls[judge.calls.first >= 0]
    if not len(calls):
        return None
    one, other = (sheet.item_means(side, side.value) for side in (calls[calls.first == s] for s in (0, 1)))
    both = known(one) & known(other)
    if not both.any():
        return Estimate(note="No pair has labels in both orders.")
    return intervals.mean((one == other)[both], sheet.items.block[both])


def self_agreement(sheet: Sheet, judge: Judged) -> Estimate | None:
    """The share of pairs of runs that gave one answer to the very same question; None without reruns."""
    if not len(judge.reruns):
        return None
    runs = (judge.calls, judge.reruns[known(judge.reruns.value)])
    item, first, value = map(np.concatenate, zip(*((r.item, r.first, r.value) for r in runs), strict=True))
    question, size = item.astype(np.int64) * 3 + first + 1, len(sheet.items)
    pairs = np.bincount(item, np.bincount(question)[question] - 1, size) / 2
    if not pairs.any():
        return Estimate(note="No item has labels from two repeats.")
    return intervals.ratio(
        np.bincount(item, equal_others(question, value), size) / 2, pairs, sheet.items.block
    )


def fit(sheet: Sheet, answers: Array) -> tuple[Array, Array]:
    """How well `answers` match the people, as each item's top and bottom; higher is better.

    Pooled, that is the agreement, or on a numeric scale minus the mean absolute error.
    """
    if not sheet.criterion.numeric:
        return hits(sheet, answers)
    error = np.abs(answers - sheet.human_scores)
    return -np.nan_to_num(error), known(error).astype(float)


def pooled_gap(sheet: Sheet, top: Array, bottom: Array) -> Estimate:
    """A pooled difference of shares or of errors, from each item's sum of differences and their count."""
    if not sheet.criterion.numeric:
        return intervals.ratio(top, bottom, sheet.sample, SIGNED)
    ends = intervals.likely_ends(divide(top, bottom)[bottom > 0], sheet.span)
    return intervals.ratio(top, bottom, sheet.sample, ends, (-sheet.span, sheet.span))


def lead(sheet: Sheet, first: Array, second: Array) -> Estimate:
    """How much better the `first` answers `fit` than the `second`, on the items that have both."""
    return pooled_gap(sheet, *gaps(sheet, first, second))


def gaps(sheet: Sheet, first: Array, second: Array) -> tuple[Array, Array]:
    """What `lead` pools: each item's sum of differences, and their count."""
    (one, one_count), (other, other_count) = fit(sheet, first), fit(sheet, second)
    both = np.minimum(one_count, other_count)
    return (one - other) * (both > 0), both


def against_gold(sheet: Sheet) -> Sheet:
    """The sheet with gold in the people's place."""
    return replace(sheet, people=sheet.gold, all_people=sheet.gold, sampling=Sampling())
