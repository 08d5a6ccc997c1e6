"""Whom a judge is measured against, and the conditions that follow from that."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eyetoeye.model.figure import Estimate, counted
from eyetoeye.model.standard import FEWEST_ITEMS, Standard
from eyetoeye.stats import agreement, alt_test, conditions
from eyetoeye.stats.conditions import Baseline, Condition
from eyetoeye.stats.sheet import Judged, Labels, Sheet, known
from eyetoeye.stats.sorting import distinct, levels


@dataclass(frozen=True)
class Evidence:
    """One judge's record on one criterion. If `gold` is true, `sheet` has gold in the people's place."""

    sheet: Sheet
    judge: Judged
    standard: Standard
    gold: bool

    @cached_property
    def shared(self) -> Labels:
        return agreement.shared(self.sheet, self.judge)

    @cached_property
    def items(self) -> int:
        return distinct(self.shared.item)

    @cached_property
    def people(self) -> int:
        """How many gave the shared labels. All sources of gold count as one."""
        return 1 if self.gold else max(distinct(self.shared.rater), 1)

    @cached_property
    def contest(self) -> alt_test.Contest:
        return alt_test.contest(self.sheet, self.judge)

    @cached_property
    def overlap(self) -> int:
        """The judge's items that two or more people labelled."""
        return distinct(self.contest.labels.item)

    @property
    def against_people(self) -> bool:
        """Whether the people's own agreement is the bar. Otherwise the standard's target is."""
        return self.overlap >= FEWEST_ITEMS

    @cached_property
    def alpha(self) -> Estimate:
        return agreement.alpha(self.sheet)

    @property
    def whom(self) -> str:
        if self.gold:
            return "the gold labels"
        if self.people == 1 and self.items:
            return self.sheet.raters[int(self.shared.rater[0])].name
        return f"these {counted(self.people, 'person', 'people')}" if self.items else "the people"

    @cached_property
    def baselines(self) -> list[Baseline]:
        return conditions.baselines(self.sheet, self.judge)

    @property
    def varied(self) -> bool:
        """Whether the people gave more than one label. If not, nothing tells a judge from a constant."""
        values = self.shared.value
        return distinct(self.sheet.classed(values) if self.sheet.criterion.classes else values) > 1

    @cached_property
    def conditions(self) -> list[Condition]:
        """All must be met, so none needs a correction. Empty while all agree on one label."""
        sheet, judge, standard, baselines = self.sheet, self.judge, self.standard, self.baselines
        if not self.varied and (self.shared.value == judge.values[self.shared.item]).all():
            return []
        if self.against_people:
            found = [conditions.near_a_person(self.contest, standard)]
        else:
            found = list(conditions.above_recalls(sheet, judge, standard))
            if 0 < len(standard.least_recalls(sheet.criterion)) == len(sheet.criterion.classes):
                # A constant finds only one class, so whatever finds them all has beaten it.
                baselines = baselines[1:]
            elif self.varied:
                found.insert(0, conditions.above_kappa(sheet, judge, standard))
        return found + [conditions.above_baseline(sheet, judge, baseline) for baseline in baselines]

    @property
    def unseen(self) -> list[str]:
        """The classes that have a recall target of their own, but no item to measure it on."""
        classes = self.sheet.criterion.classes
        if self.against_people or not classes:
            return []
        seen = {classes[place] for place in levels(self.sheet.classed(self.shared.value))}
        return [name for name in classes if name in self.standard.recalls and name not in seen]


def gather(sheet: Sheet, judge: Judged, standard: Standard) -> Evidence:
    """Against the people, unless they seldom overlap and gold covers more of the judge's items."""
    found = Evidence(sheet, judge, standard, gold=False)
    # Adjudicated gold covers only hard items, which are no fair sample.
    gold = sheet.gold[~sheet.gold.picked]
    if found.against_people or np.count_nonzero(known(judge.values[gold.item])) <= found.items:
        return found
    return Evidence(agreement.against_gold(replace(sheet, gold=gold)), judge, standard, gold=True)
