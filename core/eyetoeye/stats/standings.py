"""The leaderboard of one criterion: every rater's means, overall and by model or group, and who leads."""

from dataclasses import dataclass, field, replace

import numpy as np

from eyetoeye.model.figure import Estimate
from eyetoeye.model.label import HUMANS
from eyetoeye.model.task import Criterion
from eyetoeye.stats import predictor, raters, sampling
from eyetoeye.stats.differences import Difference, rank_ranges
from eyetoeye.stats.intervals import Array
from eyetoeye.stats.leaderboard import Subjects, everything, planted, subjects_of
from eyetoeye.stats.ppi import Mean
from eyetoeye.stats.sheet import Labels, Sheet, known

RAW = "This is the judge's own figure, uncorrected for its errors: the people's may lie outside the interval."


@dataclass(frozen=True)
class Column:
    """One rater's means, or one judge's corrected means."""

    rater: str
    corrected: bool
    overall: Mean | None
    means: dict[str, Mean]
    """By subject."""
    differences: list[Difference]
    carried: bool = False
    """Whether the correction rests on the judge's errors in another study."""

    def of(self, subject: str | None) -> Mean:
        """The subject's mean, or for None the overall one."""
        return self.means[subject] if subject is not None else self.overall or Mean(Estimate())

    @property
    def every_mean(self) -> list[Mean]:
        return [*filter(None, [self.overall]), *self.means.values()]

    @property
    def rank_ranges(self) -> dict[str, tuple[int, int]]:
        """By subject, its best and worst likely rank. Empty where the subjects are not compared."""
        return rank_ranges(self.estimates, self.differences) if self.differences else {}

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {subject: mean.estimate for subject, mean in self.means.items()}


@dataclass(frozen=True)
class Leaderboard:
    """The subjects are models, or the values of the metadata field `by`. They are best first, or none."""

    criterion: Criterion
    by: str | None
    model: str | None
    """The one model that the slice holds the items of."""
    subjects: list[str]
    columns: list[Column]
    hidden: int
    """Subjects beyond the most frequent."""
    ungrouped: int
    """Items that belong to no subject."""
    planted: int
    imported: int
    drawn: str | None
    """What to know about how the people's labels were drawn."""
    fitted: list[str]
    """The judges whose correction leans on the cross-fitted predictor."""
    caveats: dict[str, str | None]
    ratings: dict[str, dict[str, Estimate]] = field(default_factory=dict)
    controlled: dict[str, dict[str, Estimate]] = field(default_factory=dict)
    """The `ratings` with length and formatting controlled. Empty unless every pair has its texts."""
    ratings_note: str | None = None
    tied: int = 0
    """Pairs of identical responses, which count as ties without a label."""
    head_to_head: dict[str, raters.Grid] = field(default_factory=dict)

    @property
    def metric(self) -> str:
        return "win_rate" if self.criterion.scale == "preference" else "mean_score"

    @property
    def judges(self) -> list[str]:
        return list(self.caveats)

    @property
    def viewpoints(self) -> list[str | None]:
        """A report shows the board once with each judge, or else once with none."""
        return [*self.judges] or [None]

    @property
    def labelled(self) -> bool:
        return any(mean.labelled for each in self.columns for mean in each.every_mean)

    @property
    def one_sided(self) -> bool:
        """Whether the other models are seen only in their games against `model`."""
        return self.metric == "win_rate" and self.model is not None and self.by is None

    def metric_of(self, column: Column) -> str:
        return f"{self.metric}_corrected" if column.corrected else self.metric

    def shown_with(self, judge: str | None) -> list[Column]:
        """The people's and gold's columns, and this judge's two."""
        return [each for each in self.columns if each.rater == judge or each.rater not in self.caveats]

    def basis(self, judge: str | None) -> Column:
        """The most trustworthy column among those that have the most figures."""

        def merit(column: Column) -> tuple[bool, int, bool, bool, bool]:
            figures = sum(mean.estimate.value is not None for mean in column.every_mean)
            asked_for = column.carried and figures > 0
            return asked_for, figures, column.corrected, column.rater == HUMANS, column.rater != judge

        return max(self.shown_with(judge), key=merit)

    def is_raw(self, column: Column) -> bool:
        """Whether these are a judge's own figures, uncorrected."""
        return column.rater in self.caveats and not column.corrected

    @property
    def ties_note(self) -> str | None:
        if not self.tied:
            return None
        return (
            f"Pairs of identical responses ({self.tied:,}) were put to nobody. They count as ties in win "
            "rates and ratings, by their share of the pairs, and not in agreement."
        )

    def caveat(self, subject: str | None) -> str | None:
        """What a subject's figures, or the overall ones, do not say by themselves."""
        if subject is None:
            return f"Left out: planted responses ({self.planted:,})." if self.planted else None
        if self.one_sided and subject != self.model:
            return f"From its games against {self.model} alone."
        if self.by and self.metric == "win_rate":
            return f"The win rate of {self.model or 'response a'}."
        return None


def summarise_models(sheet: Sheet) -> Leaderboard | None:
    """None for a criterion without an order, and for preferences with nothing to tell the sides by."""
    items, subjects, whole = sheet.items, subjects_of(sheet), everything(sheet)
    if not (subjects or whole):
        return None
    judges = {judge.name: sheet.score(judge.values) for judge in sheet.judges}
    scores = {HUMANS: sheet.human_scores} | judges | _gold_scores(sheet)
    guesses = _guesses(sheet, judges)
    games = subjects if sheet.criterion.scale == "preference" and items.groups is None else None
    order = _best_first(subjects, scores) if subjects else []
    compared = [] if games and items.sliced_model else order

    def column(rater: str, values: Array, corrected: bool) -> Column:
        means = subjects.means(values, corrected, rater in judges) if subjects else {}
        return Column(
            rater=rater,
            corrected=corrected,
            overall=whole.means(values, corrected, rater in judges)[""] if whole else None,
            means=means,
            differences=subjects.differences(means, compared, values, corrected) if subjects else [],
        )

    columns = [column(rater, values, False) for rater, values in scores.items()]
    columns += [column(judge, values, True) for judge, values in (judges | guesses).items()]
    paired = {rater: values for rater, values in scores.items() if known(values).any()}
    ratings, ratings_note = games.ratings(paired) if games else ({}, None)
    has_texts = (items.length[items.chosen] >= 0).all()
    return Leaderboard(
        criterion=sheet.criterion,
        by=items.groups.field if items.groups else None,
        model=items.sliced_model,
        subjects=order,
        columns=columns,
        hidden=subjects.hidden if subjects else 0,
        ungrouped=subjects.outside if subjects else 0,
        planted=int(np.count_nonzero(planted(sheet))) if whole else 0,
        imported=int(np.count_nonzero(sheet.people.assumed_random)),
        drawn=sampling.caveat(sheet),
        fitted=list(guesses),
        caveats={judge.name: judge.caveat for judge in sheet.judges},
        ratings=ratings,
        controlled=games.ratings(paired, controlled=True)[0] if games and has_texts else {},
        ratings_note=ratings_note,
        tied=subjects.tied if subjects else 0,
        head_to_head={rater: games.head_to_head(own, order) for rater, own in paired.items()}
        if games
        else {},
    )


def fractional_wins(sheet: Sheet) -> Leaderboard | None:
    """The models' win rates on a continuous comparative scale, where a score splits one win between two."""
    if not (sheet.criterion.comparative and sheet.criterion.scale == "continuous") or sheet.items.groups:
        return None

    def share_of_b(scores: Array) -> Array:
        # On the preference scale a is 0 and b is 1, and a `score` is linear between them.
        return (scores - sheet.ends[0]) / sheet.span

    def shares(labels: Labels) -> Labels:
        return replace(labels, value=share_of_b(labels.value))

    return summarise_models(
        replace(
            sheet,
            criterion=Criterion(name=sheet.criterion.name, scale="preference"),
            people=shares(sheet.people),
            gold=shares(sheet.gold),
            judges=tuple(replace(judge, values=share_of_b(judge.values)) for judge in sheet.judges),
        )
    )


def _gold_scores(sheet: Sheet) -> dict[str, Array]:
    # Adjudicated gold covers only hard items, so it says nothing of how good a model is.
    gold = sheet.gold[~sheet.gold.picked]
    by_rater = {sheet.raters[place].name: gold[gold.rater == place] for place in np.unique(gold.rater)}
    return {name: sheet.item_means(own, sheet.score(own.value)) for name, own in by_rater.items()}


def _guesses(sheet: Sheet, judges: dict[str, Array]) -> dict[str, Array]:
    """For preferences, each judge's cross-fitted predictor, where there are labels enough to fit one."""
    human, block = sheet.human_scores, sheet.items.block
    return {
        judge: predictor.cross_fitted(predictor.features(sheet.items, scores), human, block)
        for judge, scores in judges.items()
        if sheet.criterion.scale == "preference" and predictor.can_fit(scores, human, block)
    }


def _best_first(subjects: Subjects, scores: dict[str, Array]) -> list[str]:
    """By the people if they have seen every subject, else by the first rater who has seen the most."""
    leader = max(map(subjects.averages, scores.values()), key=len)
    return sorted(subjects.names, key=lambda name: -leader.get(name, -np.inf))
