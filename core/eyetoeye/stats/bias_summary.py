"""All that is said about one judge's bias on one criterion."""

from dataclasses import dataclass

import numpy as np

from eyetoeye.model.figure import Estimate
from eyetoeye.model.label import HUMANS
from eyetoeye.model.task import Criterion
from eyetoeye.stats import agreement, bias, classes
from eyetoeye.stats.flags import Leaning
from eyetoeye.stats.sheet import Judged, Sheet, known


@dataclass(frozen=True)
class Bias:
    """One judge beside the people. `shared` is false while there is no item that both have labelled."""

    criterion: Criterion
    judge: str
    shared: bool
    family: tuple[str, ...]
    leanings: list[Leaning]
    untested: dict[str, str]
    """Why a check could not be made, by its title."""
    distributions: dict[str, dict[str, Estimate]]
    calibration: list[classes.CalibrationPoint]
    caveat: str | None


def _untested(sheet: Sheet, leanings: list[Leaning], family: tuple[str, ...]) -> dict[str, str]:
    """The checks without an interval, and the usual ones for this scale that the items do not allow."""
    needs = {}
    if sheet.criterion.sided:
        needs["Position"] = "It needs picks by the judge, with the order that it saw."
    if sheet.criterion.sided or (sheet.scored and not sheet.items.pairwise):
        needs["Length"] = "It needs labelled responses of different lengths."
        needs["Self-preference"] = (
            "It needs labelled responses of the judge's family and of other models."
            if family
            else "No model counts as the judge's family."
        )
    made = {each.title for each in leanings}
    return {each.title: each.gap.note or "" for each in leanings if not each.tested} | {
        title: reason for title, reason in needs.items() if title not in made
    }


def summarise_bias(sheet: Sheet, judge: Judged) -> Bias:
    both = known(judge.values) & (sheet.votes > 0)
    shared = bool(both.any())
    people = agreement.shared(sheet, judge) if shared else sheet.people
    judged = np.flatnonzero(both if shared else known(judge.values))
    sides = {
        HUMANS: (people.value, people.item, sheet.sample),
        judge.name: (judge.values[judged], judged, sheet.sample if shared else sheet.items.block),
    }
    family, leanings = bias.family(judge.rater, sheet.items.models), bias.leanings(sheet, judge)
    return Bias(
        criterion=sheet.criterion,
        judge=judge.name,
        shared=shared,
        family=family,
        leanings=leanings,
        untested=_untested(sheet, leanings, family),
        distributions={
            name: classes.distribution(sheet, *side) for name, side in sides.items() if len(side[0])
        },
        calibration=classes.calibration(sheet, judge),
        caveat=judge.caveat,
    )
