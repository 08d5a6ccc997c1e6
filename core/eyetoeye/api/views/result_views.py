"""What each results page shows. A view computes no more than its page needs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eyetoeye.api.base import StudyBase, located, store_of
from eyetoeye.api.reports import results
from eyetoeye.api.views import loading
from eyetoeye.model.delegation import Delegation
from eyetoeye.model.figure import Estimate
from eyetoeye.model.item import Item
from eyetoeye.stats import bias_summary, classes, disagreements, raters, summaries
from eyetoeye.stats.delegation import divide_work
from eyetoeye.stats.intervals import Array
from eyetoeye.stats.sheet import Judged, Sheet, known
from eyetoeye.store import facts, items, labels

Remark = facts.Remark
ShownLabel = facts.ShownLabel
Showing = Literal["disagreements", "split", "failed", "remarks"]


@dataclass(frozen=True)
class Choice:
    """What a viewer has chosen. Viewers with equal choices share one computation."""

    criterion: str
    judge: str | None = None
    where: loading.Where = ()


@dataclass(frozen=True)
class RaterNames:
    """Who and what a viewer can choose from."""

    judges: list[str]
    people: list[str]
    excluded: list[str]
    colours: dict[str, str]


@dataclass(frozen=True)
class AgreementView:
    criteria: dict[str, summaries.Agreement]
    confusion: classes.Confusion | None
    curve: list[Estimate]


@dataclass(frozen=True)
class Contenders:
    costs: dict[str, str]
    comparisons: list[summaries.JudgeComparison]


@dataclass(frozen=True)
class ReviewList:
    keys: Array
    disagreements: int
    remarks: list[facts.Remark]
    notes: list[str]
    """How the items of a cell relate to its count in the confusion matrix."""


@dataclass(frozen=True)
class Reviewed:
    key: int
    item: Item
    labels: list[facts.ShownLabel]


def rater_names(study: StudyBase) -> RaterNames:
    everyone = labels.raters(*located(study))
    counted = [rater for rater in everyone if not rater.excluded]
    return RaterNames(
        judges=[rater.name for rater in counted if rater.kind == "judge"],
        people=sorted(rater.name for rater in counted if rater.kind == "human"),
        excluded=sorted(rater.name for rater in everyone if rater.excluded),
        colours=results.colours(everyone),
    )


def models(study: StudyBase) -> list[str]:
    return facts.model_names(*located(study))


def fields(study: StudyBase) -> list[str]:
    return facts.metadata_fields(*located(study))


def field_values(study: StudyBase, field: str) -> list[str]:
    return facts.metadata_values(*located(study), field)


def _sheet(study: StudyBase, choice: Choice) -> Sheet:
    return loading.sheet(loading.source(study, choice.where), choice.criterion)


def delegation(study: StudyBase, criterion: str, judge: str, max_error: float) -> Delegation:
    """Of the whole study, whatever slice is on screen."""
    return divide_work(_sheet(study, Choice(criterion)), judge, max_error).delegation


def _judge(sheet: Sheet, choice: Choice) -> Judged | None:
    return next((judge for judge in sheet.judges if judge.name == choice.judge), None)


def agreement(study: StudyBase, choice: Choice) -> AgreementView:
    found, confusion, curve, standard = {}, None, [], study.standard
    source = loading.source(study, choice.where)
    for sheet in (loading.sheet(source, criterion.name) for criterion in source.criteria):
        found[sheet.criterion.name] = summaries.summarise_agreement(sheet, standard)
        if sheet.criterion.name == choice.criterion and (judge := _judge(sheet, choice)):
            confusion = classes.confusion(sheet, judge)
            curve = raters.accumulating(sheet, judge)
    return AgreementView(found, confusion, curve)


def class_scores(study: StudyBase, choice: Choice) -> dict[str, list[classes.ClassScore]]:
    return summaries.class_scores(_sheet(study, choice))


def rater_grid(study: StudyBase, choice: Choice) -> raters.Grid:
    return raters.grid(_sheet(study, choice))


def contenders(study: StudyBase, choice: Choice) -> Contenders:
    source = loading.source(study, choice.where)
    sheet = loading.sheet(source, choice.criterion)
    return Contenders(results.cost_texts(results.costs(source)), summaries.compare_judges(sheet))


def biases(study: StudyBase, choice: Choice) -> dict[str, bias_summary.Bias]:
    sheet = _sheet(study, choice)
    return {
        judge.name: bias_summary.summarise_bias(sheet, judge) for judge in sheet.judges if len(judge.calls)
    }


def review(study: StudyBase, choice: Choice, showing: Showing, cell: tuple[str, str] | None) -> ReviewList:
    """The items to read, in order. `cell` is what a person and the judge said."""
    sheet, remarks = _sheet(study, choice), facts.remarks(*located(study))
    judge, spread = _judge(sheet, choice), disagreements.among_people(sheet)
    distance = disagreements.from_judge(sheet, judge) if judge and showing != "split" else spread
    names, wanted = classes.band_names(sheet), np.zeros(len(sheet.items), bool)
    notes = []
    if cell:
        if judge and set(cell) <= set(names):
            paired = disagreements.in_cell(sheet, judge, names.index(cell[0]), names.index(cell[1]))
            wanted, notes = sheet.per_item(paired) > 0, disagreements.cell_notes(sheet, judge, paired)
    elif showing == "disagreements":
        wanted = known(spread) | known(sheet.gold_values) | (known(judge.values) if judge else False)
    elif showing == "split":
        wanted = spread > 0
    elif showing == "remarks":
        wanted = sheet.items.chosen & np.isin(sheet.items.key, [remark.item_key for remark in remarks])
    elif judge:
        wanted[judge.failed] = True
    order = disagreements.furthest_first(distance, wanted, sheet.per_item(sheet.all_people))
    return ReviewList(sheet.items.key[order], int(np.count_nonzero(distance[order] > 0)), remarks, notes)


def reviewed(study: StudyBase, keys: list[int]) -> list[Reviewed]:
    found, said = items.get_items(store_of(study), keys), facts.labels_of_items(*located(study), keys)
    return [Reviewed(key, found[key], [label for label in said if label.item_key == key]) for key in keys]
