"""What is said of labels that are no simple random sample, and the rate from a set drawn by label."""

from collections.abc import Iterator

import numpy as np

from eyetoeye.model.drawing import looks_balanced
from eyetoeye.model.figure import Estimate, counted
from eyetoeye.stats import carrying
from eyetoeye.stats.intervals import Array
from eyetoeye.stats.ppi import Mean
from eyetoeye.stats.sheet import BEST_OR_WORST, JUDGES_LABEL, RANKED, Sheet, known
from eyetoeye.stats.sorting import distinct

UNSAMPLED = ("gold_accuracy", "failure_rate", "order_consistency", "self_agreement")
"""A judge's agreement metrics that do not rest on the people's labels."""
_MOST_NAMED = 12
ONLY_DRAWN = "The judge has labelled only items that were drawn by the people's label. Run it on the others."


def caveat(sheet: Sheet) -> str | None:
    """For every figure that rests on the people's labels."""
    return " ".join(_caveats(sheet)) or None


def _caveats(sheet: Sheet) -> Iterator[str]:
    if sheet.weighted:
        yield "The people's labels are weighted by each item's chance of being drawn."
    if unreached := _unreached(sheet):
        yield f"They say nothing of the {counted(unreached, 'item')} that the judge has not labelled."
    yield from set_aside(sheet)
    yield from of_best_and_worst(sheet)
    if _may_be_balanced(sheet):
        yield (
            "The imported labels are split evenly, and are taken as a random sample. If they were chosen to "
            "be, these figures are wrong: import them again with --drawn by-label."
        )


def of_best_and_worst(sheet: Sheet) -> Iterator[str]:
    """No weight can mend these: a pair of two middle responses had no chance of a label."""
    if extreme := int(np.count_nonzero(sheet.people.grouped == BEST_OR_WORST)):
        yield (
            f"Best-and-worst cards gave {extreme:,} of {counted(len(sheet.people), 'label')}, and leave out "
            "the pairs in the middle. So the gaps between win rates and between ratings come out too wide, "
            "and agreement too high, by more than the intervals allow for."
        )


def set_aside(sheet: Sheet) -> Iterator[str]:
    """A sentence for each kind of label that its draw keeps out of the sample."""
    if len(sheet.by_label):
        yield (
            f"Drawn by the people's own label: {counted(len(sheet.by_label), 'label')}, which can give only "
            "a judge's recall of each value and, for yes or no, the corrected rate."
        )
    if unusable := _unusable(sheet):
        yield (
            f"Left out: {counted(unusable, 'label')} drawn by a judge's label, which cannot be weighted, "
            f"since {sheet.sampling.unusable}."
        )


def explained(sheet: Sheet, metrics: dict[str, Estimate]) -> dict[str, Estimate]:
    """Where every label is set aside, figures that lack a value say so, and not that there are no labels."""
    if len(sheet.people) or not any(set_aside(sheet)):
        return metrics
    lacking = Estimate(note="This needs labels that were drawn at random.")
    return {
        name: lacking if each.value is None and name not in UNSAMPLED else each
        for name, each in metrics.items()
    }


def out_of_turn(sheet: Sheet) -> int:
    """How many labels are left out of the sample as targeted or gold items."""
    asked = int(np.count_nonzero(~sheet.items.tied[sheet.all_people.item]))
    return asked - len(sheet.people) - len(sheet.by_label) - _unusable(sheet)


def _unusable(sheet: Sheet) -> int:
    return int(np.count_nonzero(sheet.all_people.grouped == JUDGES_LABEL)) if sheet.sampling.unusable else 0


def _unreached(sheet: Sheet) -> int:
    """The items of the slice that a draw's judge has not labelled, if people labelled none of them either."""
    asked = sheet.items.chosen & ~sheet.items.tied
    unjudged = (asked & (each.group < 0) for each in sheet.sampling.strata if each.certain)
    return max((int(marks.sum()) for marks in unjudged if not sheet.votes[marks].any()), default=0)


def _may_be_balanced(sheet: Sheet) -> bool:
    if sheet.criterion.scale not in ("binary", "categories") or sheet.weighted:
        return False
    imported = sheet.people[sheet.people.assumed_random]
    counts = np.bincount(sheet.classed(imported.value), minlength=len(sheet.criterion.classes))
    return looks_balanced(counts.tolist(), distinct(imported.item), int(sheet.items.chosen.sum()))


def rests_on_recalls(sheet: Sheet) -> bool:
    """Whether the corrected rate is Rogan and Gladen's, since most labels were drawn by their own value."""
    return sheet.criterion.scale == "binary" and len(sheet.by_label) > len(sheet.people)


def only_drawn(sheet: Sheet, item: Array, own: Array) -> bool:
    """Whether the judge's scores `own` lack all of the items `item` but those drawn by the people's label."""
    if not len(sheet.by_label):
        return False
    others = sheet.per_item(sheet.by_label)[item] == 0
    return bool(others.any() and known(own).any() and not known(own[others]).any())


def rate_from_recalls(sheet: Sheet, judge: Array, item: Array, own: Array) -> Mean:
    """The people's rate on the items `item`, where the judge's scores are `own`. `judge` has all of them."""
    if only_drawn(sheet, item, own):
        return Mean(Estimate(note=ONLY_DRAWN))
    errors = carrying.measure_errors(sheet.for_recalls.human_scores, judge, sheet.items.block)
    estimate = carrying.carried_mean(errors, own, sheet.judged_blocks(item, own))
    if estimate.value is None:
        return Mean(estimate)
    note = (
        f"From the judge's recalls on {counted(errors.items, 'item')}, taken to hold on all of these items."
    )
    return Mean(estimate.noting(note))


def methods(sheet: Sheet) -> Iterator[str]:
    """Sentences for a paper."""
    name, chance = sheet.criterion.name, sheet.sampling.chance
    labelled = None if chance is None else known(chance)
    for each in sheet.sampling.strata:
        draw, sizes, drawn = each.draw, each.counts(~sheet.items.tied), each.counts(labelled)
        names = ("with no label", *each.names)
        groups = [f"{names[at]}: {drawn[at]:,.0f} of {sizes[at]:,.0f}" for at in np.flatnonzero(sizes)]
        listed = "; ".join(groups) if len(groups) <= _MOST_NAMED else f"{len(groups)} groups"
        yield (
            f"For {name}, items were drawn at random within the labels{' and confidence' * draw.planned} "
            f"of the judge “{draw.judge}” on {draw.criterion.name} ({listed})."
        )
    if sheet.weighted:
        yield "Figures weight each such item by one over the share of its group that people labelled."
    if len(sheet.by_label):
        yield (
            f"For {name}, {counted(len(sheet.by_label), 'label')} came from items drawn within the people's "
            "own labels, and count only toward a judge's recalls."
        )
    if ranked := int(np.count_nonzero(sheet.people.grouped == RANKED)):
        yield (
            f"For {name}, {counted(ranked, 'label')} came from rankings of a prompt's responses, shown blind "
            "and in random order, each of which was stored as the pairs that it implies."
        )
    yield from (f"For {name}: {sentence}" for sentence in of_best_and_worst(sheet))
    if rests_on_recalls(sheet):
        yield "The corrected rate follows from these recalls (Rogan and Gladen 1978)."
    if unusable := _unusable(sheet):
        yield f"For {name}, {counted(unusable, 'label')} drawn by a judge's label could not be weighted."
