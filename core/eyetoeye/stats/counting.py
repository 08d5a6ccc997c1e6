"""Which labels count: a judge's labels, the people's random sample, and gold."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from eyetoeye.model.label import Rater, RaterKind
from eyetoeye.model.task import Criterion
from eyetoeye.stats import weighting
from eyetoeye.stats.confidence import confidences
from eyetoeye.stats.intervals import Array
from eyetoeye.stats.sheet import (
    JUDGES_LABEL,
    OWN_LABEL,
    TIE,
    Items,
    Judged,
    Labels,
    Sampling,
    Sheet,
    divide,
)
from eyetoeye.stats.sorting import distinct, order_of
from eyetoeye.stats.weighting import Strata


def latest(labels: Labels, raters: Sequence[Rater]) -> Labels:
    """The labels that count, sorted: each rater's last, and a judge's last in each order and run.

    Those whose item or rater is -1 arrived after the items and raters were read, and wait for next time.
    """
    return labels[_latest_rows(labels, raters)]


def _latest_rows(labels: Labels, raters: Sequence[Rater]) -> Array:
    """A function of its own, so that these long arrays are freed before the labels are copied."""
    by_judge = np.array([rater.kind == "judge" for rater in raters] + [False])[labels.rater]
    runs = int(labels.repeat.max(initial=0)) + 1
    slot = ((labels.item.astype(np.int64) * len(raters) + labels.rater) * runs + labels.repeat) * 3
    slot += (labels.first + 1) * by_judge
    rows = np.flatnonzero((labels.item >= 0) & (labels.rater >= 0))
    rows = rows[order_of(slot[rows])]
    starts, ids = np.diff(slot[rows], prepend=-1) != 0, labels.id[rows]
    newest = np.maximum.reduceat(ids, np.flatnonzero(starts))
    return np.asarray(rows[ids == newest[starts.cumsum() - 1]])


def assemble(
    criterion: Criterion,
    items: Items,
    raters: Sequence[Rater],
    labels: Labels,
    tuning: Mapping[int, Array],
    left_out: Collection[str] = (),
    strata: Sequence[Strata] = (),
) -> Sheet:
    """`tuning` holds each judge's tuning items by rater id. `left_out` names raters outside the slice.

    `strata` are the groups of every draw by a judge's label that these labels come from.
    """

    def by(kind: RaterKind) -> Array:
        wanted = [rater.kind == kind and not rater.excluded for rater in raters]
        return np.asarray(np.array(wanted, bool)[labels.rater])

    asked_for = np.array([rater.name not in left_out for rater in raters], bool)[labels.rater]
    in_slice = items.chosen[labels.item] & asked_for
    human = by("human") & ~np.isnan(labels.value)
    # The sample is settled on the whole study, so that a slice holds the same labels as the whole.
    sampled, sampling = _sample(labels, human, asked_for, items, strata)
    all_people = labels[human & in_slice]
    judges = [
        _judged(
            criterion, len(items), rater, labels[(labels.rater == place) & in_slice], tuning.get(rater.id)
        )
        for place, rater in sorted(enumerate(raters), key=lambda entry: entry[1].id)
        if rater.kind == "judge" and not rater.excluded and rater.name not in left_out
        if rater.is_asked(criterion.name) or (labels.rater == place).any()
    ]
    return Sheet(
        criterion=criterion,
        items=items,
        raters=tuple(raters),
        people=labels[sampled & in_slice] if (human & ~sampled).any() else all_people,
        all_people=all_people,
        gold=_last_gold(labels[by("gold") & in_slice & ~np.isnan(labels.value)]),
        judges=tuple(judges),
        sampling=sampling,
    )


def _sample(
    labels: Labels, human: Array, asked_for: Array, items: Items, strata: Sequence[Strata]
) -> tuple[Array, Sampling]:
    """Marks the people's labels that can speak for all items, and says how they are to be weighted."""

    def in_turn(among: Array, groups: Sequence[Strata]) -> Array:
        marks = among.copy()
        if labels.picked[among].any():
            marks[among] = random_sample(labels[among], items, weighting.cells(groups, len(items)))
        return marks

    # Anyone would agree on a pair of identical responses, so a label there says nothing of a judge.
    usable = human & (labels.grouped != OWN_LABEL) & ~items.tied[labels.item]
    by_judge = labels.grouped == JUDGES_LABEL
    if not (usable & by_judge & asked_for).any():
        return in_turn(usable & ~by_judge, ()), Sampling()
    sampled = in_turn(usable, strata)
    labelled = np.bincount(labels.item[sampled & asked_for], minlength=len(items)) > 0
    gap = (
        weighting.gap(strata, labelled, ~items.tied)
        if strata
        else "that judge's labels are not in this study"
    )
    if gap:
        return in_turn(usable & ~by_judge, ()), Sampling(unusable=gap)
    return sampled, Sampling(tuple(strata), weighting.chances(strata, labelled, ~items.tied))


def random_sample(people: Labels, items: Items, cell: Array) -> Array:
    """Marks the labels that a random order would have collected.

    An item served out of turn is not served again, so leaving all such items out would favour easy ones.
    It counts once the random order has reached it, with as many labels as an item usually gets.
    Each `cell` of items that are drawn at one rate has an order of its own.
    """
    in_turn = np.bincount(people.item[~people.picked], minlength=len(items))
    usual = np.ceil(np.median(in_turn[in_turn > 0])) if in_turn.any() else np.inf
    order = np.lexsort((people.id, people.item))
    earlier = np.empty(len(people), int)
    earlier[order] = np.arange(len(people)) - np.searchsorted(people.item, people.item)
    stands_in = (in_turn[people.item] == 0) & _reached(people, items, cell)[people.item] & (earlier < usual)
    return np.asarray(~people.picked | stands_in)


def _reached(people: Labels, items: Items, cell: Array) -> Array:
    """Marks the items that the random order has passed.

    Items that are added later take places all through the order, so only a draw of an item that is no
    older shows that the order has passed one.
    """
    waiting = (np.bincount(people.item, minlength=len(items)) == 0) & (items.length[:, 0] >= 0)
    waiting &= ~items.tied
    drawn = np.bincount(people.item[people.drawn], minlength=len(items)) > 0
    reached = np.zeros(len(items), bool)
    for own in (cell == each for each in np.unique(cell[people.item[people.picked]])):
        newest_drawn_after = np.maximum.accumulate(np.where(drawn & own, items.key, -1)[::-1])[::-1]
        reached |= own & (((waiting & own).cumsum() == 0) | (items.key <= newest_drawn_after))
    return reached


def _last_gold(gold: Labels) -> Labels:
    """Gold is never weighted, so what was drawn within groups is set apart like adjudicated gold."""
    gold = replace(gold, picked=gold.picked | (gold.grouped > 0))[np.lexsort((gold.id, gold.item))]
    return gold[np.diff(gold.item, append=-1) != 0]


def _judged(criterion: Criterion, size: int, rater: Rater, labels: Labels, tuning: Array | None) -> Judged:
    tuned = np.zeros(len(labels), bool) if tuning is None else np.isin(labels.item, tuning)
    first_run = _standing(labels[~tuned & (labels.repeat == 0)], size)
    unanswered = np.isnan(first_run.value)
    values = _merged(criterion, size, rater, first_run)
    failed = np.bincount(first_run.item, unanswered, size) > 0
    contradicted = np.isnan(values) & ~failed & (np.bincount(first_run.item, minlength=size) > 1)
    reruns = labels[~tuned & (labels.repeat > 0)]
    calls, later = first_run[~unanswered], reruns[~np.isnan(reruns.value)]
    answers = zip(*((run.item, run.value, run.confidence) for run in (calls, later)), strict=True)
    return Judged(
        rater=rater,
        calls=calls,
        values=values,
        confidence=confidences(criterion, values, *map(np.concatenate, answers)),
        reruns=reruns,
        failed=np.flatnonzero(failed | contradicted),
        contradicted=int(contradicted.sum()),
        tuned_on=distinct(labels.item[tuned]),
    )


def _standing(run: Labels, size: int) -> Labels:
    """A label without an order replaces those with one, and the other way round."""
    ordered = run.first >= 0
    if ordered.all() or not ordered.any():
        return run
    newest = np.zeros((2, size), np.int64)
    np.maximum.at(newest, (ordered.astype(int), run.item), run.id)
    return run[ordered == (newest[1] > newest[0])[run.item]]


def _merged(criterion: Criterion, size: int, rater: Rater, run: Labels) -> Array:
    """One value for each of `size` items, from one run's calls. NaN after a failure, or between orders.

    Where the two orders differ, a preference is a tie, a score is their mean, and a class has no label.
    """
    calls = np.bincount(run.item, minlength=size)
    merged = divide(np.bincount(run.item, run.value, size), calls)
    if not criterion.numeric:
        differing = np.bincount(run.item, np.abs(run.value - merged[run.item]), size) > 0
        merged[differing] = TIE if criterion.scale == "preference" else np.nan
    if rater.settings.get("orders") == "both":
        merged[np.bincount(run.item, run.first >= 0, size) == 1] = np.nan
    return merged
