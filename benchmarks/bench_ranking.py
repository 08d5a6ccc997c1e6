"""What rankings, and best-and-worst, do to ratings, win rates and a judge's agreement."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from benchmarks.figures import Figure
from eyetoeye.model.ranking import Form, Ranking
from eyetoeye.stats.ratings import bradley_terry

STUDIES, PROMPTS = 200, 200
STRENGTHS = np.array([0.8, 0.4, 0, -0.4, -0.8])
"""In log-odds. With Gumbel noise on each response, every pair follows Bradley and Terry's model."""
RATINGS = 1000 + STRENGTHS * 400 / np.log(10)
PAIRS = list(combinations(range(len(STRENGTHS)), 2))


def qualities(rng: np.random.Generator, prompts: int) -> NDArray[np.float64]:
    return rng.gumbel(STRENGTHS, size=(prompts, len(STRENGTHS)))


def labels(form: Form, quality: NDArray[np.float64]) -> Iterator[tuple[int, int, int, str]]:
    """The prompt, the two systems and the preference, for each pair that a person's answers settle."""
    card = Ranking(form=form, pairs=dict(enumerate(PAIRS)))
    for prompt, ranks in enumerate((1 + (-quality).argsort().argsort()).tolist()):
        numbers = ranks if form == "ranking" else [{1: 1, len(ranks): 2}.get(rank, 0) for rank in ranks]
        for key, value in card.implied(",".join(map(str, numbers))).items():
            yield prompt, *PAIRS[key], value


def _simulate(form: Form) -> list[float]:
    """Means of: the gap from best to worst, coverage, the best's win rate, agreement, and a right order."""
    rng, found = np.random.default_rng(0), []
    for _ in range(STUDIES):
        quality = qualities(rng, PROMPTS)
        judged = quality + rng.normal(size=quality.shape)
        prompt, a, b, value = map(np.array, zip(*labels(form, quality), strict=True))
        won = value == "a"
        rated = bradley_terry(a, b, won.astype(float), prompt)
        rating, low, high = np.array([(each.value, each.low, each.high) for each in rated]).T
        covered = np.mean((low <= RATINGS) & (high >= RATINGS))
        agreed = np.mean((judged[prompt, a] > judged[prompt, b]) == won)
        found.append((rating[0] - rating[-1], covered, won[a == 0].mean(), agreed, all(np.diff(rating) < 0)))
    return list(np.mean(found, axis=0))


def run() -> Iterator[Figure]:
    gap, win_rate = RATINGS[0] - RATINGS[-1], np.mean(1 / (1 + np.exp(STRENGTHS[1:] - STRENGTHS[0])))
    forms: tuple[Form, ...] = ("ranking", "best-worst")
    for form in forms:
        found, covered, won, agreed, ordered = _simulate(form)
        yield Figure(
            form,
            f"gap {found:.0f}, covers {covered:.1%}, win rate {won:.1%}, agreement {agreed:.1%}, "
            f"right order {ordered:.1%}",
            f"truth: gap {gap:.0f}, win rate {win_rate:.1%}",
            "93% or more" if form == "ranking" else "the right order in 93%",
            bool((covered if form == "ranking" else ordered) >= 0.93),
        )
