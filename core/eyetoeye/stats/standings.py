"""The leaderboard of one criterion: every rater's table of the models."""

from dataclasses import dataclass

import numpy as np

from eyetoeye.figure import Estimate
from eyetoeye.label import HUMANS
from eyetoeye.stats import raters
from eyetoeye.stats.leaderboard import entries
from eyetoeye.stats.ppi import Corrected
from eyetoeye.stats.sheet import Sheet, known
from eyetoeye.task import Criterion


@dataclass(frozen=True)
class Leaderboard:
    """The tables are by rater, then by model. `models` are best first."""

    criterion: Criterion
    metric: str
    models: list[str]
    hidden: int
    imported: int
    means: dict[str, dict[str, Estimate]]
    corrected: dict[str, dict[str, Corrected]]
    ratings: dict[str, dict[str, Estimate]]
    ratings_note: str | None
    head_to_head: dict[str, raters.Grid]
    caveats: dict[str, str | None]

    @property
    def gold(self) -> list[str]:
        return [rater for rater in self.means if rater != HUMANS and rater not in self.corrected]


def summarise_models(sheet: Sheet) -> Leaderboard | None:
    if not (models := entries(sheet)):
        return None
    judges = {judge.name: sheet.score(judge.verdicts) for judge in sheet.judges}
    scores = {HUMANS: sheet.human_scores} | judges
    # Adjudicated gold covers disputed items alone, so it says nothing of how good a model is.
    gold = sheet.gold[~sheet.gold.picked]
    for place in np.unique(gold.rater):
        own = gold[gold.rater == place]
        scores[sheet.raters[place].name] = sheet.item_means(own, sheet.score(own.value))
    means = {rater: models.means(values) for rater, values in scores.items()}
    order = _best_first(means)
    paired = {
        rater: values for rater, values in scores.items() if sheet.items.pairwise and known(values).any()
    }
    ratings, ratings_note = models.ratings(paired)
    return Leaderboard(
        criterion=sheet.criterion,
        metric=models.metric,
        models=order,
        hidden=models.hidden,
        imported=int(np.count_nonzero(~sheet.people.drawn & ~sheet.people.picked)),
        means=means,
        corrected={name: models.corrected(values) for name, values in judges.items()},
        ratings=ratings,
        ratings_note=ratings_note,
        head_to_head={rater: models.head_to_head(values, order) for rater, values in paired.items()},
        caveats={judge.name: judge.caveat for judge in sheet.judges},
    )


def _best_first(means: dict[str, dict[str, Estimate]]) -> list[str]:
    """By the people if they have seen every model, else by the first rater who has seen the most."""
    leader = max(means.values(), key=lambda table: sum(mean.n > 0 for mean in table.values()))
    return sorted(leader, key=lambda model: (not leader[model].n, -(leader[model].value or 0)))
