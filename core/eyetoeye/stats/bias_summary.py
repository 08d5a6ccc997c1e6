"""All that is said about one judge's bias on one criterion."""

from dataclasses import dataclass

import numpy as np

from eyetoeye.figure import Estimate
from eyetoeye.label import HUMANS
from eyetoeye.stats import agreement, bias, classes
from eyetoeye.stats.sheet import Judged, Sheet, known
from eyetoeye.task import Criterion


@dataclass(frozen=True)
class Bias:
    """One judge beside the people. `shared` is false while there is no item that both have labelled."""

    criterion: Criterion
    judge: str
    shared: bool
    family: tuple[str, ...]
    leanings: list[bias.Leaning]
    distributions: dict[str, dict[str, Estimate]]
    calibration: list[classes.CalibrationPoint]
    caveat: str | None


def summarise_bias(sheet: Sheet, judge: Judged) -> Bias:
    both = known(judge.verdicts) & (sheet.votes > 0)
    shared = bool(both.any())
    people = agreement.shared(sheet, judge) if shared else sheet.people
    judged = np.flatnonzero(both if shared else known(judge.verdicts))
    sides = {HUMANS: (people.value, people.item), judge.name: (judge.verdicts[judged], judged)}
    return Bias(
        criterion=sheet.criterion,
        judge=judge.name,
        shared=shared,
        family=bias.family(judge.rater, sheet.items.models),
        leanings=bias.leanings(sheet, judge),
        distributions={
            name: classes.distribution(sheet, *side) for name, side in sides.items() if len(side[0])
        },
        calibration=classes.calibration(sheet, judge),
        caveat=judge.caveat,
    )
