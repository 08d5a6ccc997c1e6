"""Which items to read first: those on which the raters are furthest apart."""

import numpy as np

from eyetoeye.model.figure import counted
from eyetoeye.stats.agreement import shared
from eyetoeye.stats.classes import bands, recoding_notes
from eyetoeye.stats.intervals import Array
from eyetoeye.stats.sheet import Judged, Labels, Sheet, equal_others, known


def _apart(sheet: Sheet, first: Array, second: Array) -> Array:
    """From 0 to 1. A tie lies halfway between two preferences."""
    if sheet.scored:
        return np.asarray(np.abs(sheet.score(first) - sheet.score(second)) / sheet.span)
    return np.asarray(np.sign(np.abs(first - second)))


def from_judge(sheet: Sheet, judge: Judged) -> Array:
    """Each item's mean distance between the judge and the people, else gold; NaN without either."""
    people = sheet.all_people
    distance = sheet.item_means(people, _apart(sheet, people.value, judge.values[people.item]))
    return np.where(known(distance), distance, _apart(sheet, sheet.gold_values, judge.values))


def among_people(sheet: Sheet) -> Array:
    """Each item's spread among the people; NaN without labels."""
    people = sheet.all_people
    if not sheet.scored:
        others = sheet.per_item(people)[people.item] - 1
        differing = others - equal_others(people.item, people.value)
        return sheet.item_means(people, differing / np.maximum(others, 1))
    scores = sheet.score(people.value)
    return sheet.item_means(people, np.abs(scores - sheet.item_means(people, scores)[people.item]).round(9))


def in_cell(sheet: Sheet, judge: Judged, people_said: int, judge_said: int) -> Labels:
    """The people's labels in one cell of the confusion matrix."""
    people = shared(sheet.for_recalls, judge)
    hit = (bands(sheet, people.value) == people_said) & (
        bands(sheet, judge.values[people.item]) == judge_said
    )
    return people[hit]


def cell_notes(sheet: Sheet, judge: Judged, paired: Labels) -> list[str]:
    """Why the items of the labels `in_cell` are not quite what the cell shows."""
    pairs = f"The matrix counts {counted(len(paired), 'pair')} here, one for each such label by a person."
    return [pairs, *recoding_notes(sheet, judge, paired)]


def furthest_first(distance: Array, wanted: Array, votes: Array) -> Array:
    """The places of the `wanted` items. More labels make a distance surer, and so break ties."""
    places = np.flatnonzero(wanted)
    return np.asarray(places[np.lexsort((-votes[places], -np.nan_to_num(distance[places], nan=-1)))])
