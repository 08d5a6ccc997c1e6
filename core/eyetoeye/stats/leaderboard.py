"""Model by model: win rates or mean scores, their corrections, Bradley-Terry ratings, head to head."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from eyetoeye.figure import Estimate
from eyetoeye.stats import intervals, ppi
from eyetoeye.stats.intervals import UNBOUNDED, Array, totals
from eyetoeye.stats.raters import MOST_IN_GRID, Grid
from eyetoeye.stats.sheet import Sheet, known

MOST_MODELS = 100
_POINTS = 400 / np.log(10)
_AVERAGE_RATING = 1000
_NEWTON_STEPS = 50


@dataclass(frozen=True)
class Entries:
    """Every response of a named model. Methods take one score per item, which for a pair is a's."""

    sheet: Sheet
    names: tuple[str, ...]
    hidden: int
    """Models beyond the most frequent, which are left out."""
    models: Array
    """Each item's two places among `names`, or -1."""

    @property
    def metric(self) -> str:
        return "win_rate" if self.sheet.items.pairwise else "mean_score"

    @cached_property
    def _rows(self) -> list[tuple[Array, Array]]:
        """For each model, its items and whether it is their response b."""
        flat = self.models.ravel()
        order = np.argsort(flat, kind="stable")
        stops = np.searchsorted(flat[order], np.arange(len(self.names) + 1))
        return [(places // 2, places % 2 == 1) for places in np.split(order, stops)[1:-1]]

    def _own(self, scores: Array) -> list[tuple[Array, Array]]:
        block = self.sheet.items.block
        return [(np.where(is_b, 1 - scores[item], scores[item]), block[item]) for item, is_b in self._rows]

    def means(self, scores: Array) -> dict[str, Estimate]:
        found = (
            intervals.mean(own[known(own)], block[known(own)], self.sheet.ends)
            for own, block in self._own(scores)
        )
        return dict(zip(self.names, found, strict=True))

    def corrected(self, scores: Array) -> dict[str, ppi.Corrected]:
        found = {}
        sides = zip(
            self.names, self._rows, self._own(self.sheet.human_scores), self._own(scores), strict=True
        )
        for name, (item, _), (human, block), (judge, _) in sides:
            mean, covered = (
                ppi.corrected_mean(human, judge, block, self.sheet.ends),
                known(human) | known(judge),
            )
            by_age = np.argsort(self.sheet.items.key[item[covered]])
            if mean.estimate.value is not None and ppi.is_uneven(known(human)[covered][by_age]):
                mean = replace(mean, estimate=mean.estimate.noting(ppi.UNEVEN))
            found[name] = mean
        return found

    def _games(self, scores: Array) -> tuple[Array, Array, Array, Array]:
        played = known(scores) & (self.models >= 0).all(axis=1)
        a, b = self.models[played].T.astype(np.intp)
        return a, b, scores[played], self.sheet.items.block[played]

    def _playing(self, scores: Array) -> Array:
        a, b, _, _ = self._games(scores)
        return np.bincount(np.concatenate([a, b]), minlength=len(self.names)) > 0

    def ratings(self, scores: Mapping[str, Array]) -> tuple[dict[str, dict[str, Estimate]], str | None]:
        """By rater, with a note where they compared different models. A rating has no zero of its own."""
        playing = {rater: self._playing(each) for rater, each in scores.items()}
        seen = np.array([each for each in playing.values() if each.any()], bool).reshape(-1, len(self.names))
        shared, note = np.asarray(seen.all(axis=0)), None
        if shared.sum() < 2:
            shared = np.ones_like(shared)
            note = "The raters compared different models, so one's ratings cannot be set against another's."
        elif (seen != shared).any():
            note = f"Ratings are centred on the {shared.sum()} models that every rater has compared."
        return {rater: self._ratings(scores[rater], playing[rater], shared) for rater in scores}, note

    def _ratings(self, scores: Array, playing: Array, centre: Array) -> dict[str, Estimate]:
        a, b, score, block = self._games(scores)
        found = dict.fromkeys(
            self.names, Estimate(note="This rater has not compared this model with another.")
        )
        if playing.any():
            place = playing.cumsum() - 1
            rated = bradley_terry(place[a], place[b], score, block, centre[playing])
            found |= {self.names[model]: rated[place[model]] for model in np.flatnonzero(playing)}
        return found

    def head_to_head(self, scores: Array, order: list[str]) -> Grid:
        """The row's win rate against the column, for the first models in `order`."""
        shown = order[:MOST_IN_GRID]
        size, place = (
            len(shown),
            np.array([shown.index(name) if name in shown else -1 for name in self.names]),
        )
        a, b, score, block = self._games(scores)
        rows, columns = np.concatenate([place[a], place[b]]), np.concatenate([place[b], place[a]])
        kept, won = (rows >= 0) & (columns >= 0), np.concatenate([score, 1 - score])
        cells = intervals.means(won[kept], np.tile(block, 2)[kept], (rows * size + columns)[kept], size**2)
        table = [cells[row * size : (row + 1) * size] for row in range(size)]
        return Grid(names=shown, cells=table, hidden=len(order) - size)


def entries(sheet: Sheet) -> Entries | None:
    """None without models' names, or if the criterion does not say how good one model's response is."""
    items = sheet.items
    if not sheet.scored or items.pairwise != (sheet.criterion.scale == "preference"):
        return None
    # A model neither wins nor loses against itself.
    counts = items.chosen & (items.model[:, 0] != items.model[:, 1])
    models = np.where(counts[:, None], items.model, -1)
    seen = np.bincount(models[models >= 0], minlength=len(items.models))
    kept = np.sort(np.argsort(-seen, kind="stable")[: min(np.count_nonzero(seen), MOST_MODELS)])
    if not len(kept):
        return None
    place = np.full(len(items.models) + 1, -1, np.int8)
    place[kept] = np.arange(len(kept))
    names = tuple(items.models[model] for model in kept)
    return Entries(sheet, names, int(np.count_nonzero(seen)) - len(kept), place[models])


def bradley_terry(
    a: Array, b: Array, score: Array, block: Array, centre: Array | None = None
) -> list[Estimate]:
    """Ratings on the Elo scale (Bradley and Terry 1952), from games between the models 0, 1, ...

    All models, or those marked as the `centre`, average 1000. Each also ties one imaginary game with an
    average one, so that an unbeaten model stays finite.
    """
    size = int(max(a.max(), b.max())) + 1
    wins = np.bincount(a * size + b, score, size**2) + np.bincount(b * size + a, 1 - score, size**2)
    wins = wins.reshape(size, size)
    games = wins + wins.T
    if not _connected(games):
        note = "The models fall into groups that never met, so no one ranking holds them all."
        return [Estimate(n=round(played), note=note) for played in games.sum(axis=1)]
    strength, information = _fit(wins, games)
    # One Newton step from the fit stands for a refit on each resample.
    surprise = score - expit(strength[a] - strength[b])
    pulls = totals(block, surprise, a, size) - totals(block, surprise, b, size)
    played = totals(block, None, a, size) + totals(block, None, b, size)
    won, lost = np.split(intervals.imaginary_weights((0.5,) * (2 * size)), 2)
    against_average = expit(strength)[:, None]
    moved = intervals.resampled(pulls) + won * (1 - against_average) - lost * against_average
    draws = strength[:, None] + np.linalg.solve(information, moved)
    centre = np.ones(size, bool) if centre is None else centre
    ratings, draws = (
        _AVERAGE_RATING + _POINTS * (each - each[centre].mean(axis=0)) for each in (strength, draws)
    )
    return [
        intervals.interval(ratings[model], draws[model], played[:, model], games[model].sum(), UNBOUNDED)
        for model in range(size)
    ]


def _fit(wins: Array, games: Array) -> tuple[Array, Array]:
    """The strengths in log-odds by Newton's method, and the information matrix there."""
    strength = np.zeros(len(wins))
    for _ in range(_NEWTON_STEPS):
        chance, against_average = expit(np.subtract.outer(strength, strength)), expit(strength)
        weight = games * chance * (1 - chance)
        information = np.diag(weight.sum(axis=1) + against_average * (1 - against_average)) - weight
        step = np.linalg.solve(information, (wins - games * chance).sum(axis=1) + 0.5 - against_average)
        strength += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            break
    return strength, information


def _connected(games: Array) -> bool:
    reached = np.arange(len(games)) == 0
    for _ in games:
        reached = reached | (games[reached] > 0).any(axis=0)
    return bool(reached.all())


def leaders(means: Mapping[str, Estimate]) -> list[str]:
    """The highest model, and then each that its interval does not leave behind."""
    rated = [(each.value, model) for model, each in means.items() if each.value is not None]
    ranked = [model for _, model in sorted(rated, reverse=True)]
    bar = means[ranked[0]].low if ranked else None
    return ranked[:1] + [model for model in ranked[1:] if bar is None or not means[model].below(bar)]
