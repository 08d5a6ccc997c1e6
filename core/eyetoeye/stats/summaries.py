"""One summary for each question that a page or the report asks of a criterion."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from eyetoeye.model.figure import Estimate, Verdict
from eyetoeye.model.record import Record
from eyetoeye.model.standard import Standard
from eyetoeye.model.task import Criterion
from eyetoeye.stats import (
    agreement,
    alt_test,
    classes,
    conditions,
    evidence,
    intervals,
    raters,
    sampling,
    verdict,
)
from eyetoeye.stats.intervals import Array
from eyetoeye.stats.scores import score_figures
from eyetoeye.stats.sheet import Judged, Sheet, known

Metrics = dict[str, Estimate]
_NO_LABELS = Estimate(note="This judge has no labels on these items.")


@dataclass(frozen=True)
class Agreement:
    criterion: Criterion
    labels: int
    out_of_turn: int
    """People's labels that are left out, since their items were not drawn at random."""
    drawn: str | None
    """What to know about how the labels were drawn."""
    humans: Metrics
    judges: dict[str, Metrics]
    verdicts: list[Verdict]
    rules: list[str]
    """How the verdicts were reached, in sentences for a paper."""
    caveats: dict[str, str | None]
    failed: dict[str, int]


class JudgeComparison(Record):
    """How much better `first` matches the people than `second` does, on the items that both judged."""

    criterion: str
    first: str
    second: str
    measure: str
    lead: Estimate
    p: float | None


def summarise_agreement(sheet: Sheet, standard: Standard) -> Agreement:
    humans = _human_metrics(sheet)
    truths = classes.majority(sheet) if sheet.criterion.classes and sheet.judges else None
    judges, verdicts, rules = {}, [], list[str]()
    for judge in sheet.judges:
        facts = evidence.gather(sheet, judge, standard)
        verdicts.append(verdict.verdict(facts))
        rules += verdict.rule(facts)
        judges[judge.name] = _judge_metrics(sheet, judge, truths) | _leads(sheet, judge, standard)
    return Agreement(
        criterion=sheet.criterion,
        labels=len(sheet.people),
        out_of_turn=sampling.out_of_turn(sheet),
        drawn=sampling.caveat(sheet),
        humans=sampling.explained(sheet, humans),
        judges={name: sampling.explained(sheet, metrics) for name, metrics in judges.items()},
        verdicts=verdicts,
        rules=rules,
        caveats={judge.name: judge.caveat for judge in sheet.judges},
        failed={judge.name: len(judge.failed) for judge in sheet.judges},
    )


def _human_metrics(sheet: Sheet) -> Metrics:
    scale, found = sheet.criterion.scale, {}
    if scale != "continuous":
        found["agreement"] = agreement.human_agreement(sheet)
        if scale == "preference":
            found["agreement_no_ties"] = agreement.human_agreement(sheet, ties=False)
        found["kappa"] = agreement.human_kappa(sheet)
    if scale == "likert":
        found["kappa_quadratic"] = agreement.human_kappa(sheet, quadratic=True)
    found["alpha"] = agreement.alpha(sheet)
    if len(sheet.gold):
        found["gold_accuracy"] = raters.gold_accuracy(sheet, sheet.all_people.item, sheet.all_people.value)
    return found


def _judge_metrics(sheet: Sheet, judge: Judged, truths: Array | None) -> Metrics:
    scale, judged = sheet.criterion.scale, np.flatnonzero(known(judge.values))
    found: dict[str, Estimate | None] = {}
    if truths is not None:
        found["agreement"] = agreement.agreement(sheet, judge)
        if scale == "preference":
            found["agreement_no_ties"] = agreement.agreement(sheet, judge, ties=False)
        found["kappa"] = agreement.judge_kappa(sheet, judge)
        if scale == "likert":
            found["kappa_quadratic"] = agreement.judge_kappa(sheet, judge, quadratic=True)
        found["macro_f1"] = classes.macro_f1(sheet, judge, truths)
    if sheet.criterion.numeric:
        found |= score_figures(sheet, judge)
    if scale == "continuous":
        found["concordance"] = agreement.concordance(sheet, judge)
    if len(sheet.gold):
        found["gold_accuracy"] = raters.gold_accuracy(sheet, judged, judge.values[judged])
    found["order_consistency"] = agreement.order_consistency(sheet, judge)
    found["self_agreement"] = agreement.self_agreement(sheet, judge)
    asked = np.concatenate([judge.failed, judged])
    failures = intervals.mean(np.arange(len(asked)) < len(judge.failed), sheet.items.block[asked])
    found["failure_rate"] = failures if len(asked) else _NO_LABELS
    return {metric: estimate for metric, estimate in found.items() if estimate}


def _leads(sheet: Sheet, judge: Judged, standard: Standard) -> Metrics:
    match = alt_test.contest(sheet, judge)
    test, lead = alt_test.alt_test(match, standard.epsilon), alt_test.lead_over_person(match)
    return {
        "alt_test_winning_rate": test.winning_rate,
        "alt_test_advantage": test.advantage,
        "lead_over_person": lead if lead.n else Estimate(note=agreement.NO_TRIPLE),
        **{
            each.metric: agreement.lead(sheet, judge.values, each.labels)
            for each in conditions.baselines(sheet, judge)
        },
    }


def compare_judges(sheet: Sheet) -> list[JudgeComparison]:
    """A paired test for every two paired judges: against the people, or against gold while there are none."""
    measure = "closeness" if sheet.criterion.numeric else "agreement"
    if len(sheet.people) or not len(sheet.gold):
        measure += " to the people" if sheet.criterion.numeric else " with the people"
    else:
        sheet, measure = (
            agreement.against_gold(sheet),
            "closeness to gold" if sheet.criterion.numeric else "gold accuracy",
        )
    return [
        JudgeComparison(
            criterion=sheet.criterion.name,
            first=first.name,
            second=second.name,
            measure=measure,
            lead=(lead := agreement.lead(sheet, first.values, second.values)),
            p=intervals.p_value(lead),
        )
        for first, second in combinations(sheet.paired_judges, 2)
    ]


def class_scores(sheet: Sheet) -> dict[str, list[classes.ClassScore]]:
    if not (sheet.criterion.classes and sheet.judges):
        return {}
    truths = classes.majority(sheet)
    return {judge.name: classes.class_scores(sheet, judge, truths) for judge in sheet.judges}
