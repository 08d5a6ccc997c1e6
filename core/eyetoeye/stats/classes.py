"""Class by class: the confusion matrix, precision and recall, use of the scale, and calibration."""

from itertools import pairwise

import numpy as np

from eyetoeye.model.figure import Estimate, counted
from eyetoeye.model.record import Record
from eyetoeye.stats import intervals
from eyetoeye.stats.agreement import shared
from eyetoeye.stats.intervals import SHARE, Array, Blocks, totals
from eyetoeye.stats.sheet import OWN_LABEL, Judged, Labels, Sheet, divide, equal_others, known
from eyetoeye.stats.sorting import distinct, levels

_BANDS = 10


class ClassScore(Record):
    name: str
    precision: Estimate
    recall: Estimate


class Confusion(Record):
    """`counts[i][j]` pairs on `items[i][j]` items: a person said `classes[i]`, the judge `classes[j]`."""

    classes: tuple[str, ...]
    counts: list[list[int]]
    items: list[list[int]]
    notes: list[str]
    """How labels came to be counted in another class than they were given in."""
    shares: list[list[float]] | None = None
    """Each cell's share of all pairs, weighted by their items' chances. None if the counts show that."""


def band_names(sheet: Sheet) -> tuple[str, ...]:
    """The scale's classes. A continuous scale is cut into ten equal bands."""
    edges = np.linspace(*sheet.ends, _BANDS + 1).round(10)
    return sheet.criterion.classes or tuple(f"{low:g} to {high:g}" for low, high in pairwise(edges))


def bands(sheet: Sheet, values: Array) -> Array:
    """Places among the `band_names`."""
    if sheet.criterion.classes:
        return sheet.classed(values)
    places = ((values - sheet.ends[0]) / sheet.span * _BANDS).round(8)
    return np.asarray(np.minimum(places, _BANDS - 1).astype(np.intp))


def confusion(sheet: Sheet, judge: Judged) -> Confusion:
    sheet = sheet.for_recalls
    people, names = shared(sheet, judge), band_names(sheet)
    cell = bands(sheet, people.value) * len(names) + bands(sheet, judge.values[people.item])
    size = len(names) ** 2
    once = levels(people.item.astype(np.int64) * size + cell) % size
    counts, items = (
        np.bincount(each, minlength=size).reshape(len(names), -1).tolist() for each in (cell, once)
    )
    notes, shares = recoding_notes(sheet, judge, people), None
    if sheet.weighted and len(people):
        weights = np.bincount(cell, intervals.weights_of(sheet.sample[people.item]), size)
        shares = (weights / weights.sum()).reshape(len(names), -1).tolist()
        notes.append("The cells are shares of all items, weighted by each item's chance of being drawn.")
    elif (people.grouped == OWN_LABEL).any():
        notes.append("Items were drawn by the people's label, so compare cells only within a row.")
    return Confusion(classes=names, counts=counts, items=items, notes=notes, shares=shares)


def recoding_notes(sheet: Sheet, judge: Judged, people: Labels) -> list[str]:
    """What was merged or rounded in the pairs of these `people`'s labels with the judge's."""
    said, notes = judge.values[people.item], []
    changed = sheet.per_item(judge.calls, judge.calls.value != judge.values[judge.calls.item]) > 0
    if merged := distinct(people.item[changed[people.item]]):
        result = "their mean" if sheet.criterion.numeric else "a tie"
        notes.append(f"On {counted(merged, 'item')}, the judge's two orders differed, and count as {result}.")
    if sheet.criterion.scale == "likert" and (
        between := int(((said % 1 > 0) | (people.value % 1 > 0)).sum())
    ):
        notes.append(f"In {counted(between, 'pair')}, a score is rounded to the nearest point. Halves go up.")
    return notes


def distribution(sheet: Sheet, values: Array, item: Array, blocks: Blocks) -> dict[str, Estimate]:
    """The share of `values` in each band. An item weighs no more for having several labels."""
    names, block = band_names(sheet), blocks[item]
    weights = 1 / np.bincount(item)[item]
    items = np.repeat(totals(block, weights), len(names), axis=1)
    n = np.full(len(names), weights.sum())
    shares = intervals.ratios(totals(block, weights, bands(sheet, values), len(names)), items, items, n=n)
    return dict(zip(names, shares, strict=True))


def majority(sheet: Sheet) -> Array:
    """Each item's most common class among the people; NaN where two classes share the lead."""
    item, place = sheet.people.item, sheet.classed(sheet.people.value)
    support = (equal_others(item, place) if sheet.criterion.numeric else sheet.alike) + 1
    most = np.zeros(len(sheet.items))
    np.maximum.at(most, item, support)
    leads = support == most[item]
    found = np.full(len(sheet.items), np.nan)
    found[item[leads]] = place[leads]
    return np.where(sheet.per_item(sheet.people, leads) == most, found, np.nan)


def _paired_classes(sheet: Sheet, judge: Judged, truths: Array) -> tuple[Array, Array, Blocks]:
    """The true class and the judge's, on the items that have both."""
    both = known(truths) & known(judge.values)
    return truths[both].astype(np.intp), sheet.classed(judge.values[both]), sheet.sample[both]


def macro_f1(sheet: Sheet, judge: Judged, truths: Array) -> Estimate:
    """The mean F1 over the classes that occur. `truths` is the sheet's `majority`."""
    truth, said, block = _paired_classes(sheet, judge, truths)
    classes = len(sheet.criterion.classes)
    right = totals(block, truth == said, truth, classes)
    called, actual = totals(block, None, said, classes), totals(block, None, truth, classes)
    used = (called + actual).any(axis=0)
    if not (size := int(used.sum())):
        return Estimate(note="No item has both a majority among the people and this judge's label yet.")
    each = np.eye(size)
    return intervals.of_totals(
        lambda total: (2 * total[:size] / total[size:]).mean(axis=0),
        np.hstack([right[:, used], (called + actual)[:, used]]),
        np.block([[each, 2 * each], [0 * each, each]]),
        (0.5,) * size + (1.0,) * size,
        sizes=actual.sum(axis=1),
        n=len(truth),
        limits=SHARE,
    )


def class_scores(sheet: Sheet, judge: Judged, truths: Array) -> list[ClassScore]:
    """`truths` is the sheet's `majority`."""
    size, never_said = len(sheet.criterion.classes), "The judge never gave this label."
    truth, said, block = _paired_classes(sheet, judge, truths)
    precisions = intervals.means(truth == said, intervals.within_groups(block, said), said, size)
    if (wider := sheet.for_recalls) is not sheet:
        truth, said, block = _paired_classes(wider, judge, majority(wider))
        never_said = "This needs a random sample, and labels drawn by the people's own label are none."
    recalls = intervals.means(truth == said, block, truth, size)
    return [
        ClassScore(
            name=name,
            precision=precision if precision.n else Estimate(note=never_said),
            recall=recall if recall.n else Estimate(note="The people's majority never gave this label."),
        )
        for name, precision, recall in zip(sheet.criterion.classes, precisions, recalls, strict=True)
        if precision.n or recall.n
    ]


class CalibrationPoint(Record):
    """What people made of the items that the judge gave one answer. A calibrated judge has `ideal`."""

    answer: str
    ideal: float
    people: Estimate


def calibration(sheet: Sheet, judge: Judged) -> list[CalibrationPoint]:
    """The people's mean score by the judge's answer; for categories, the share of them who agree."""
    both = known(judge.values) & (sheet.votes > 0)
    said, names = judge.values[both], band_names(sheet)
    if sheet.scored:
        human, ideal = sheet.human_scores[both], sheet.score(said)
    else:
        agrees = sheet.people.value == judge.values[sheet.people.item]
        human, ideal = sheet.item_means(sheet.people, agrees)[both], np.ones(len(said))
    band = bands(sheet, said)
    block = intervals.within_groups(sheet.sample[both], band)
    means = intervals.means(human, block, band, len(names), sheet.ends)
    ideals = divide(*(totals(block, each, band, len(names)).sum(axis=0) for each in (ideal, None)))
    return [
        CalibrationPoint(answer=name, ideal=expected, people=mean)
        for name, expected, mean in zip(names, ideals, means, strict=True)
        if mean.n
    ]
