"""Bradley-Terry ratings, plain or with the responses' length and formatting controlled."""

import numpy as np
from scipy.special import expit

from eyetoeye.model.figure import Estimate
from eyetoeye.stats import intervals
from eyetoeye.stats.intervals import UNBOUNDED, Array, totals

_POINTS = 400 / np.log(10)
_AVERAGE_RATING = 1000
_NEWTON_STEPS = 50
_FORMATS = np.array([1, 2, 4])
_STYLE_PRECISION = 0.25
"""Of the normal prior on a scaled trait's effect. It is as weak as a model's one imaginary tie."""


def style_of(length: Array, formatting: Array) -> Array:
    """How far each pair's a exceeds its b: in length, as a share of both, and in lists, headings and bold."""
    marks = (formatting[:, :, None] & _FORMATS > 0).astype(float)
    longer = (length[:, 0] - length[:, 1]) / np.maximum(length.sum(axis=1), 1)
    return np.column_stack([longer, marks[:, 0] - marks[:, 1]])


def bradley_terry(
    a: Array,
    b: Array,
    score: Array,
    block: Array,
    centre: Array | None = None,
    weight: Array | None = None,
    style: Array | None = None,
) -> list[Estimate]:
    """Ratings on the Elo scale (Bradley and Terry 1952), from games between the models 0, 1, ...

    All models, or those marked as the `centre`, average 1000. Each also ties one imaginary game with an
    average one, so that an unbeaten model stays finite. A game counts by its `weight`. With `style`, whose
    columns join the logistic regression, the ratings are for two responses of the same style.
    """
    size = int(max(a.max(), b.max())) + 1
    weight = np.ones(len(a)) if weight is None else weight
    games = _by_pair(a, b, weight, size)
    if not _connected(games):
        note = "The models fall into groups that never met, so no one ranking holds them all."
        return [Estimate(n=round(played), note=note) for played in games.sum(axis=1)]
    traits = np.empty((0, len(a))) if style is None else style.T[style.any(axis=0)]
    traits = traits / np.sqrt(traits**2 @ weight / weight.sum())[:, None]
    strength, information, surprise = _fit(a, b, score, weight, traits, size)
    # One Newton step from the fit stands for a refit on each resample.
    pulls = totals(block, surprise, a, size) - totals(block, surprise, b, size)
    played = totals(block, weight, a, size) + totals(block, weight, b, size)
    moved = intervals.resampled(np.hstack([pulls, *(totals(block, surprise * each) for each in traits)]))
    won, lost = np.split(intervals.imaginary_weights((0.5,) * (2 * size)), 2)
    against_average = expit(strength)[:, None]
    moved[:size] += won * (1 - against_average) - lost * against_average
    # Where a model always has a trait and the others never, the two cannot be told apart: the prior's
    # own spread then widens the interval.
    moved[size:] += np.random.default_rng(2).normal(0, np.sqrt(_STYLE_PRECISION), moved[size:].shape)
    draws = strength[:, None] + np.linalg.solve(information, moved)[:size]
    centre = np.ones(size, bool) if centre is None else centre
    ratings, draws = (
        _AVERAGE_RATING + _POINTS * (each - each[centre].mean(axis=0)) for each in (strength, draws)
    )
    return [
        intervals.interval(ratings[model], draws[model], played[:, model], games[model].sum(), UNBOUNDED)
        for model in range(size)
    ]


def _by_pair(a: Array, b: Array, values: Array, size: int) -> Array:
    sums = np.bincount(a * size + b, values, size**2).reshape(size, size)
    return np.asarray(sums + sums.T)


def _fit(a: Array, b: Array, score: Array, weight: Array, traits: Array, size: int) -> tuple[Array, ...]:
    """By Newton's method: the strengths in log-odds, the information matrix, and each game's residual."""

    def summed(values: Array) -> Array:
        """The design matrix's columns times `values`."""
        by_model = np.bincount(a, values, size) - np.bincount(b, values, size)
        return np.concatenate([by_model, traits @ values])

    fitted = np.zeros(size + len(traits))
    strength, effects = fitted[:size], fitted[size:]
    for _ in range(_NEWTON_STEPS):
        chance, against_average = expit(strength[a] - strength[b] + effects @ traits), expit(strength)
        spread, surprise = weight * chance * (1 - chance), weight * (score - chance)
        met = _by_pair(a, b, spread, size)
        information = np.eye(len(fitted)) * _STYLE_PRECISION
        information[:size, :size] = np.diag(met.sum(axis=1) + against_average * (1 - against_average)) - met
        for place, trait in enumerate(traits, size):
            information[place] += summed(spread * trait)
            information[:size, place] = information[place, :size]
        prior = np.concatenate([0.5 - against_average, -_STYLE_PRECISION * effects])
        step = np.linalg.solve(information, summed(surprise) + prior)
        fitted += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            break
    return strength, information, surprise


def _connected(games: Array) -> bool:
    reached = np.arange(len(games)) == 0
    for _ in games:
        reached = reached | (games[reached] > 0).any(axis=0)
    return bool(reached.all())
