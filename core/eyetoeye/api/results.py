"""Computing the whole report, and the table of people that the Team page shows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from eyetoeye.api import sheets
from eyetoeye.api.base import StudyBase
from eyetoeye.api.methods import Methods
from eyetoeye.charts import palette
from eyetoeye.errors import EyetoeyeError
from eyetoeye.figure import Estimate, Figure
from eyetoeye.label import HUMANS, Rater
from eyetoeye.llm.prices import money
from eyetoeye.stats import bias, findings, raters
from eyetoeye.stats.tables import known
from eyetoeye.store import facts, judge_totals

PERSON_METRICS = ("agreement", "gold_accuracy", "first_position_rate")


@dataclass(frozen=True)
class Results:
    study: str
    about: str
    where: dict[str, str]
    findings: list[findings.Findings]
    figures: list[Figure]
    colours: dict[str, str]
    costs: dict[str, facts.Spending]
    methods: str
    fingerprint: str


def compute(study: StudyBase, where: Mapping[str, str], epsilon: float) -> Results:
    if not 0 <= epsilon < 1:
        raise EyetoeyeError(f"Epsilon must be from 0 to below 1, not {epsilon}.")
    # Our matrices are small: on a busy machine, more threads only wait for each other.
    with study._store.held(share=True), threadpool_limits(1, user_api="blas"):
        source = sheets.load(study, where)
        methods, found = Methods(source, where, epsilon), []
        for sheet in source.sheets():
            methods.add(sheet)
            found.append(findings.findings(sheet, epsilon))
        spent = costs(source)
    return Results(
        study=study.name,
        about=study.about,
        where=dict(where),
        findings=found,
        figures=[figure for each in found for figure in findings.figures(each)],
        colours=colours(source.raters),
        costs=spent,
        methods=methods.paragraph(),
        fingerprint=methods.fingerprint,
    )


def colours(everyone: Iterable[Rater]) -> dict[str, str]:
    by_age = sorted(everyone, key=lambda rater: rater.id)
    judges = palette.colours(rater.name for rater in by_age if rater.kind == "judge")
    return {HUMANS: palette.PEOPLE} | judges | {r.name: palette.GOLD for r in by_age if r.kind == "gold"}


def costs(source: sheets.Source) -> dict[str, facts.Spending]:
    """What each judge has cost over the whole study, whatever the slice."""
    store, study_id = source.study._store, source.study._id
    spent = facts.spending(store, study_id) | judge_totals.costs(store, study_id)
    judges = [
        r for r in source.raters if r.kind == "judge" and not r.excluded and r.name not in source.left_out
    ]
    return {judge.name: spent.get(judge.id, facts.Spending()) for judge in judges}


def cost_texts(spent: Mapping[str, facts.Spending]) -> dict[str, str]:
    return {
        judge: ("at least " if each.dollars is not None and each.unpriced else "") + money(each.dollars)
        for judge, each in spent.items()
    }


def person_rows(study: StudyBase) -> list[dict[str, Any]]:
    source, rows = sheets.load(study, {}), []
    human = np.array([rater.kind == "human" for rater in source.raters], bool)
    for criterion in source.criteria:
        labels = source.labels(criterion)
        sheet, people = source.sheet(criterion, labels), labels[human[labels.rater] & known(labels.value)]
        first = [Estimate()] * len(source.raters)
        if criterion.scale == "preference":
            shuffled = people[~bias.one_order_only(people, len(source.raters))[people.rater]]
            first = raters.by_rater(sheet, shuffled, *bias.picks(shuffled, shuffled.first))
        tables = (raters.agreement_with_others(sheet, people), raters.gold_accuracies(sheet, people), first)
        counts = np.bincount(people.rater)
        for place in np.flatnonzero(counts):
            person = source.raters[place]
            row = {"person": person.name, "criterion": criterion.name, "excluded": person.excluded}
            row["labels"] = int(counts[place])
            for metric, table in zip(PERSON_METRICS, tables, strict=True):
                found = table[place]
                row |= {metric: found.value, f"{metric}_low": found.low, f"{metric}_high": found.high}
                row[f"{metric}_n"] = found.n
            rows.append(row)
    return rows
