"""What a judge must show before it can stand in, each as a measure and the level that it must pass."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from eyetoeye.model.figure import number
from eyetoeye.model.standard import Standard
from eyetoeye.model.task import number_text
from eyetoeye.stats import agreement
from eyetoeye.stats.alt_test import Contest
from eyetoeye.stats.intervals import SHARE, Array, Range, totals, weights_of
from eyetoeye.stats.sequence import Measure
from eyetoeye.stats.sheet import TIE, A, B, Judged, Sheet, known
from eyetoeye.stats.sorting import distinct, levels

FEWEST_UNCOMMON = 10
"""Where a class is rare, a good judge too may miss its first few items. It is refused on no fewer."""
_KAPPAS = {"likert": "weighted kappa", "continuous": "concordance"}


@dataclass(frozen=True)
class Baseline:
    """A rater that needs no judgement. `labels` has one for each item, or NaN."""

    metric: str
    name: str
    labels: Array


@dataclass(frozen=True)
class Condition:
    """Met when the lower bound is above `level`, and failed when the upper bound is below it."""

    kind: Literal["person", "target", "baseline"]
    name: str
    measure: Measure
    level: float
    limits: Range
    form: str
    """The format specification of its numbers."""
    can_fail: bool = True

    @property
    def met(self) -> bool:
        return self.measure.bounds[0] > self.level

    @property
    def failed(self) -> bool:
        return self.can_fail and self.measure.bounds[1] < self.level

    @property
    def sentence(self) -> str:
        value, low, high, level = (
            number(each, self.form)
            for each in (self.measure.value, *np.clip(self.measure.bounds, *self.limits), self.level)
        )
        standing = "shown" if self.met else "ruled out" if self.failed else "not shown yet"
        name = self.name[0].upper() + self.name[1:]
        return f"{name}: {value}, with bounds of {low} and {high}. It must be above {level}: {standing}."


def baselines(sheet: Sheet, judge: Judged) -> list[Baseline]:
    """The best constant label and, for pairs with texts, the longer response. None without shared items."""
    both = known(judge.values) & (sheet.votes > 0)
    if not both.any():
        return []
    constant, text = _best_constant(sheet, both)
    found = [Baseline("lead_over_constant", f"always answering {text}", np.full(len(both), constant))]
    a, b = sheet.items.length.T
    if sheet.criterion.scale == "preference" and (both & (a >= 0)).any():
        longer = np.select([a < 0, a > b, a < b], [np.nan, A, B], TIE)
        found.append(Baseline("lead_over_longer", "always picking the longer response", longer))
    return found


def _best_constant(sheet: Sheet, both: Array) -> tuple[float, str]:
    """The one label that fits these people best, chosen in hindsight."""
    if not sheet.criterion.numeric:
        people = sheet.people[both[sheet.people.item]]
        place = np.bincount(sheet.classed(people.value), weights_of(sheet.sample[people.item])).argmax()
        return float(place), f"“{sheet.criterion.classes[place]}”"
    human, weights = sheet.human_scores[both], weights_of(sheet.sample[both])
    best = float(
        np.quantile(human, 0.5, weights=weights, method="inverted_cdf")
        if sheet.weighted
        else np.median(human)
    )
    if sheet.criterion.scale == "likert":
        points = math.floor(best), math.ceil(best)
        best = min(points, key=lambda point: np.average(np.abs(human - point), weights=weights))
    return best, number_text(round(best, 2))


def near_a_person(match: Contest, standard: Standard) -> Condition:
    """The judge matches the remaining people within the tolerance of a person who is left out."""
    level = -standard.tolerance * match.sheet.span
    return _lead(match.sheet, "person", "its lead over a person", *match.lead, level)


def above_baseline(sheet: Sheet, judge: Judged, baseline: Baseline) -> Condition:
    gaps = agreement.gaps(sheet, judge.values, baseline.labels)
    return _lead(sheet, "baseline", f"its lead over {baseline.name}", *gaps, 0)


def _lead(
    sheet: Sheet, kind: Literal["person", "baseline"], name: str, top: Array, bottom: Array, level: float
) -> Condition:
    numeric, item = sheet.criterion.numeric, np.flatnonzero(bottom)
    # Scores seldom differ by the whole scale.
    reach = sheet.span / 2 if numeric else 1
    measure = _measure(sheet, item, [top[item], bottom[item]], _ratio, [[-reach, 1], [reach, 1]])
    return Condition(kind, name, measure, level, (-sheet.span, sheet.span), "+.2f" if numeric else "+.1%")


def above_kappa(sheet: Sheet, judge: Judged, standard: Standard) -> Condition:
    """Cohen's kappa with the people: quadratic for likert, and Lin's concordance for continuous scores."""
    people = agreement.shared(sheet, judge)
    theirs, its = people.value, judge.values[people.item]
    if sheet.criterion.classes:
        theirs, its = sheet.classed(theirs), sheet.classed(its)
    if sheet.criterion.numeric:
        columns, statistic = agreement.concordance_columns(theirs, its), agreement.concordance_of
        imaginary = agreement.concordance_extremes(sheet.span / 4)
    else:
        used = levels(np.concatenate([theirs, its]))
        margins = [side == place for side in (theirs, its) for place in used]
        columns, statistic = [theirs != its, np.ones(len(its)), *margins], _kappa
        evenly = [1 / len(used)] * len(margins)
        imaginary = np.array([[0, 1, *evenly], [1, 1, *evenly]])
    measure = _measure(sheet, people.item, columns, statistic, imaginary)
    uncommon = len(theirs) - int(np.unique(theirs, return_counts=True)[1].max())
    name = f"its {_KAPPAS.get(sheet.criterion.scale, 'kappa')}"
    return Condition("target", name, measure, standard.kappa, (-1, 1), ".2f", uncommon >= FEWEST_UNCOMMON)


def above_recalls(sheet: Sheet, judge: Judged, standard: Standard) -> Iterator[Condition]:
    """One for each class that has a target and that the people gave."""
    people = agreement.shared(sheet, judge)
    for name, least in standard.least_recalls(sheet.criterion).items():
        place = sheet.criterion.classes.index(name)
        if len(item := people.item[sheet.classed(people.value) == place]):
            found = sheet.classed(judge.values[item]) == place
            measure = _measure(sheet, item, [found, np.ones(len(item))], _ratio, [[0, 1], [1, 1]])
            yield Condition("target", f"its recall of “{name}”", measure, least, SHARE, ".0%")


def _measure(
    sheet: Sheet, item: Array, columns: list[Array], statistic: Callable[[Array], Array], imaginary: ArrayLike
) -> Measure:
    """Each of `columns` has an entry for each of `item`, which may name an item more than once."""
    block = sheet.sample[item]
    sums = np.hstack([totals(block, column) for column in columns])
    # An imaginary prompt is as large as the average one, but has the weight of the least likely item.
    weights = weights_of(block)
    extremes = np.array(imaginary) / (1 if weights is None else weights.mean())
    return Measure(sums, statistic, extremes, distinct(sheet.items.cluster[item]), distinct(item))


def _ratio(total: Array) -> Array:
    return np.asarray(total[0] / total[1])


def _kappa(total: Array) -> Array:
    differing, n = total[:2]
    theirs, its = np.split(total[2:], 2)
    return np.asarray(1 - n * differing / (n**2 - (theirs * its).sum(axis=0)))
