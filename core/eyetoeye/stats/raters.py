"""Rater by rater: accuracy against gold, agreement with the others, and agreement over time."""

import numpy as np

from eyetoeye.model.figure import Estimate, counted
from eyetoeye.model.record import Record
from eyetoeye.stats import intervals, weighting
from eyetoeye.stats.agreement import shared
from eyetoeye.stats.intervals import SHARE, Array, Range, totals
from eyetoeye.stats.sheet import Judged, Labels, Sheet, divide, equal_others, known
from eyetoeye.stats.sorting import order_of

MOST_IN_GRID = 16
_STEPS = 24
_NO_GOLD = "None of this rater's items has a gold label."


class Grid(Record):
    """`cells[i][j]` compares `names[i]` with `names[j]`. `hidden` less active raters are not shown."""

    names: list[str]
    cells: list[list[Estimate]]
    hidden: int


def _near(sheet: Sheet, values: Array, targets: Array) -> Array:
    """Equal; on a continuous scale, where that is too much to ask, within a tenth of the scale."""
    slack = sheet.slack if sheet.criterion.scale == "continuous" else 0
    return np.asarray(np.abs(values - targets) <= slack)


def _gold_caveat(sheet: Sheet, items: Array) -> str | None:
    adjudicated = int(np.isin(sheet.gold.item[sheet.gold.picked], items).sum())
    return (
        f"Includes {counted(adjudicated, 'adjudicated item')}, and such items are harder than most."
        if adjudicated
        else None
    )


def gold_accuracy(sheet: Sheet, item: Array, values: Array) -> Estimate:
    """The share of `values` that match their item's gold, averaged over items."""
    gold, size = sheet.gold_values[item], len(sheet.items)
    right = divide(np.bincount(item, _near(sheet, values, gold), size), np.bincount(item, known(gold), size))
    checked = np.flatnonzero(known(right))
    if not len(checked):
        return Estimate(note=_NO_GOLD)
    return intervals.mean(right[checked], sheet.items.block[checked]).noting(_gold_caveat(sheet, checked))


def by_rater(sheet: Sheet, labels: Labels, hit: Array, counts: Array) -> list[Estimate]:
    """For each of the sheet's raters, the share of `hit` among their labels that are marked in `counts`."""
    return intervals.means(hit[counts], sheet.block(labels)[counts], labels.rater[counts], len(sheet.raters))


def gold_accuracies(sheet: Sheet, people: Labels) -> list[Estimate]:
    gold = sheet.gold_values[people.item]
    shares = by_rater(sheet, people, _near(sheet, people.value, gold), known(gold))
    caveat = (
        "Includes adjudicated items, and such items are harder than most."
        if sheet.gold.picked.any()
        else None
    )
    return [share.noting(caveat) if share.n else Estimate(note=_NO_GOLD) for share in shares]


def agreement_with_others(sheet: Sheet, people: Labels) -> list[Estimate]:
    """Each rater's agreement with the other people, of whom the excluded do not count.

    On a continuous scale it is the share of items on which they are near the others' mean.
    """
    counts = np.array([not rater.excluded for rater in sheet.raters], bool)[people.rater]
    others = sheet.per_item(people, counts)[people.item] - counts
    if sheet.criterion.scale == "continuous":
        own = people.value * counts
        mean = divide(sheet.per_item(people, own)[people.item] - own, others)
        return by_rater(sheet, people, _near(sheet, people.value, mean), others > 0)
    block, size = sheet.block(people), len(sheet.raters)
    columns = (equal_others(people.item, people.value, counts), others, others > 0)
    tops, bottoms, items = (totals(block, column, people.rater, size) for column in columns)
    return intervals.ratios(tops, bottoms, items)


def _closeness(sheet: Sheet, first: Array, second: Array) -> tuple[Array, Range]:
    """Whether two answers are equal, or on a numeric scale their distance; and the ends of that measure."""
    if sheet.criterion.numeric:
        return np.abs(first - second), (0, sheet.span)
    return first == second, SHARE


def grid(sheet: Sheet) -> Grid:
    """The paired judges and busiest people against each other: agreement, or mean distance for scores."""
    people, activity = sheet.people, np.bincount(sheet.people.rater)
    busiest = [place for place in np.argsort(-activity, kind="stable") if activity[place]]
    answers = {}
    for judge in sheet.paired_judges:
        if len(items := np.flatnonzero(known(judge.values))):
            answers[judge.name] = (items, judge.values[items])
    judges = len(answers)
    everyone = sum(bool(known(judge.values).any()) for judge in sheet.judges) + len(busiest)
    for place in busiest[: max(MOST_IN_GRID - len(answers), 2)]:
        answers[sheet.raters[place].name] = (
            people.item[people.rater == place],
            people.value[people.rater == place],
        )
    cells = [[Estimate()] * len(answers) for _ in answers]
    for row, (items, values) in enumerate(answers.values()):
        own = np.full(len(sheet.items), np.nan)
        own[items] = values
        for column, (other_items, other_values) in enumerate(list(answers.values())[:row]):
            both = known(own[other_items])
            close, ends = _closeness(sheet, own[other_items[both]], other_values[both])
            blocks = sheet.items.block if row < judges else sheet.sample
            cell = intervals.mean(close, blocks[other_items[both]], ends)
            cells[row][column] = cells[column][row] = cell
    return Grid(names=list(answers), cells=cells, hidden=everyone - len(answers))


def accumulating(sheet: Sheet, judge: Judged) -> list[Estimate]:
    """Agreement (for scores, mean distance) after more and more of the people's labels, in their order."""
    people = shared(sheet, judge)
    if not len(people):
        return []
    close, ends = _closeness(sheet, people.value, judge.values[people.item])
    order = order_of(people.id)
    item, close = people.item[order], close[order]
    stops = np.unique(np.geomspace(min(3, len(people)), len(people), _STEPS).round())
    if sheet.weighted:
        return _weighted_steps(sheet, item, close, stops.astype(int), ends)
    turn, first_turn = np.arange(len(item)), np.full(len(sheet.items), len(item))
    np.minimum.at(first_turn, item, turn)
    new_item = first_turn[item] == turn
    step, block = np.searchsorted(stops, turn, side="right"), sheet.items.block[item]
    tops, counts, items = (totals(block, w, step, len(stops)).cumsum(axis=1) for w in (close, None, new_item))
    return intervals.ratios(tops, counts, items, ends)


def _weighted_steps(sheet: Sheet, item: Array, close: Array, stops: Array, ends: Range) -> list[Estimate]:
    """The mean of `close` up to each of the `stops` at which every group of items had a label."""
    cell = np.unique(weighting.cells(sheet.sampling.strata, len(sheet.items))[item], return_inverse=True)[1]
    sizes, found = np.bincount(cell, intervals.weights_of(sheet.sample[item])), []
    for stop in stops:
        if (so_far := np.bincount(cell[:stop], minlength=len(sizes))).all():
            weight = (sizes / so_far)[cell[:stop]]
            block = intervals.Weighted(sheet.items.block[item[:stop]], weight / weight.max())
            found.append(intervals.mean(close[:stop], block, ends))
    return found
