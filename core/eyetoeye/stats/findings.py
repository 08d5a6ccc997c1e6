"""Everything that the report says about one criterion, and the same as a flat list of figures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from eyetoeye.model.figure import Estimate, Figure, counted
from eyetoeye.model.label import HUMANS
from eyetoeye.model.standard import Standard
from eyetoeye.stats import bias, bias_summary, classes, raters, standings, summaries
from eyetoeye.stats.bias_summary import Bias
from eyetoeye.stats.intervals import Array
from eyetoeye.stats.sampling import UNSAMPLED
from eyetoeye.stats.sheet import Labels, Sheet
from eyetoeye.stats.standings import Leaderboard
from eyetoeye.stats.summaries import Agreement, JudgeComparison, Metrics

PERSON_METRICS = ("agreement", "gold_accuracy", "first_position_rate")
RATINGS = ("bradley_terry", "bradley_terry_controlled")
_JUDGES_OWN = (*UNSAMPLED, "first_position_rate", "longer_rate", "mean_score", "win_rate", *RATINGS)
_Row = tuple[str, str, str | None, Estimate]
"""Rater, metric, subject and estimate."""


@dataclass(frozen=True)
class Findings:
    agreement: Agreement
    confusions: dict[str, classes.Confusion]
    class_scores: dict[str, list[classes.ClassScore]]
    comparisons: list[JudgeComparison]
    grid: raters.Grid
    biases: list[Bias]
    leaderboards: list[Leaderboard]
    """Fractional preferences have two: the mean score, and the models' win rates."""
    habits: dict[str, Metrics]
    """By rater: the figures that people have too, one by one and together."""


def findings(sheet: Sheet, standard: Standard) -> Findings:
    return Findings(
        agreement=summaries.summarise_agreement(sheet, standard),
        confusions={judge.name: classes.confusion(sheet, judge) for judge in sheet.judges},
        class_scores=summaries.class_scores(sheet),
        comparisons=summaries.compare_judges(sheet),
        grid=raters.grid(sheet),
        biases=[bias_summary.summarise_bias(sheet, judge) for judge in sheet.judges],
        leaderboards=[x for x in (standings.summarise_models(sheet), standings.fractional_wins(sheet)) if x],
        habits=_habits(sheet),
    )


def by_person(sheet: Sheet, labels: Labels) -> dict[str, list[Estimate]]:
    """The `PERSON_METRICS` of these labels, by rater. Having no room for notes, it omits unshuffled sides."""
    first = [Estimate()] * len(sheet.raters)
    if sheet.criterion.scale == "preference":
        shuffled = labels[~bias.one_order_only(labels, len(sheet.raters))[labels.rater]]
        first = raters.by_rater(sheet, shuffled, *bias.picks(shuffled, shuffled.first))
    tables = (raters.agreement_with_others(sheet, labels), raters.gold_accuracies(sheet, labels), first)
    return dict(zip(PERSON_METRICS, tables, strict=True))


def _habits(sheet: Sheet) -> dict[str, Metrics]:
    found: dict[str, Metrics] = {}
    personal = {"gold_accuracy": raters.gold_accuracies(sheet, sheet.all_people)} if len(sheet.gold) else {}
    if sheet.criterion.scale == "preference":
        for name, labels in ({HUMANS: sheet.people} | {j.name: j.calls for j in sheet.judges}).items():
            found[name] = {
                metric: bias.pick_rate(sheet, labels, side) for metric, side in _sides(sheet, labels).items()
            }
        for metric, side in _sides(sheet, sheet.people).items():
            personal[metric] = raters.by_rater(sheet, sheet.people, *bias.picks(sheet.people, side))
    for place in np.flatnonzero(np.bincount(sheet.all_people.rater)):
        found[sheet.raters[place].name] = {metric: each[place] for metric, each in personal.items()}
    for name in _unshuffled(sheet):
        if rate := found.get(name, {}).get("first_position_rate"):
            found[name]["first_position_rate"] = rate.noting(bias.UNSHUFFLED)
    return found


def _unshuffled(sheet: Sheet) -> Iterator[str]:
    for labels in (sheet.people, *(judge.calls for judge in sheet.judges)):
        places = np.flatnonzero(bias.one_order_only(labels, len(sheet.raters)))
        yield from (sheet.raters[place].name for place in places)
    together = replace(sheet.people, rater=np.zeros_like(sheet.people.rater))
    if bias.one_order_only(together, 1).any():
        yield HUMANS


def _sides(sheet: Sheet, labels: Labels) -> dict[str, Array]:
    sides = {"first_position_rate": labels.first, "longer_rate": bias.longer_side(sheet)[labels.item]}
    return {metric: side for metric, side in sides.items() if (side >= 0).any()}


def figures(found: Findings) -> list[Figure]:
    """Rater by rater. Each figure's note says what it leaves out."""
    summary = found.agreement
    skipped = summary.out_of_turn
    out_of_turn = f"Left out: {counted(skipped, 'label')} of targeted or gold items." if skipped else None
    order = {name: place for place, name in enumerate([HUMANS, *summary.judges])}
    rows = sorted(_rows(found), key=lambda row: order.get(row[0], len(order)))
    return [
        Figure(
            criterion=summary.criterion.name,
            rater=rater,
            metric=metric,
            subject=subject,
            **vars(
                estimate.noting(
                    None if metric == "failure_rate" else summary.caveats.get(rater),
                    out_of_turn if rater == HUMANS and metric != "gold_accuracy" else None,
                    summary.drawn if _rests_on_sample(found, rater, metric) else None,
                )
            ),
        )
        for rater, metric, subject, estimate in rows
    ]


def _rests_on_sample(found: Findings, rater: str, metric: str) -> bool:
    judged = rater in found.agreement.judges and metric not in _JUDGES_OWN
    return metric != "gold_accuracy" and (rater == HUMANS or judged)


def _rows(found: Findings) -> Iterator[_Row]:
    tables = [(HUMANS, found.agreement.humans), *found.agreement.judges.items(), *found.habits.items()]
    tables += [(each.judge, {f"{x.name}_excess": x.excess for x in each.leanings}) for each in found.biases]
    for rater, metrics in tables:
        yield from ((rater, metric, None, estimate) for metric, estimate in metrics.items())
    for board in found.leaderboards:
        yield from _board_rows(board)


def _unchecked(board: Leaderboard, column: standings.Column, subject: str | None) -> str | None:
    """A warning on a judge's figure that has no people's figure beside it."""
    people = next(each for each in board.columns if each.rater == HUMANS).of(subject)
    alone = board.is_raw(column) and column.of(subject).labelled and not people.labelled
    return standings.RAW if alone else None


def _board_rows(board: Leaderboard) -> Iterator[_Row]:
    for column in board.columns:
        means = [(None, column.overall), *((subject, column.means[subject]) for subject in board.subjects)]
        for subject, mean in means:
            if mean:
                yield (
                    column.rater,
                    board.metric_of(column),
                    subject,
                    mean.described.noting(
                        board.caveat(subject), _unchecked(board, column, subject), board.ties_note
                    ),
                )
    for metric, by_rater in zip(RATINGS, (board.ratings, board.controlled), strict=True):
        for rater, ratings in by_rater.items():
            for model in board.subjects:
                yield rater, metric, model, ratings[model].noting(board.ratings_note, board.caveat(model))
