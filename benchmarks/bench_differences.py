"""Differences between models in simulated studies: coverage, false findings, and the forecast of labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtr
from threadpoolctl import threadpool_limits

from benchmarks.figures import Figure
from eyetoeye.stats import intervals, ppi
from eyetoeye.stats.differences import ALPHA, Difference, differences
from eyetoeye.stats.intervals import SHARE, Array

STUDIES = 1000
SIZES = (20, 50, 200)
JUDGED_PER_LABELLED = 4


@dataclass(frozen=True)
class Contest:
    """Every model answers every prompt. A prompt is hard or easy for all of them."""

    skills: tuple[float, ...]
    binary: bool = True
    shared: float = 0.6
    """The share of an answer's luck that comes from its prompt."""

    def scores(self, rng: np.random.Generator, prompts: int) -> tuple[Array, Array]:
        """The people's and the judge's, with a column for each model."""
        shape = prompts, len(self.skills)
        luck = self.shared**0.5 * rng.normal(size=(prompts, 1)) + (1 - self.shared) ** 0.5 * rng.normal(
            size=shape
        )
        quality = luck + self.skills
        seen = quality + 0.3 + rng.normal(0, 0.4, shape)
        return (1.0 * (quality > 0), 1.0 * (seen > 0)) if self.binary else (ndtr(quality / 2), ndtr(seen / 2))

    def compare(self, rng: np.random.Generator, labelled: int, corrected: bool) -> list[Difference]:
        """With `labelled` items of each model: all that there are, or a random part of the judge's."""
        prompts = labelled * JUDGED_PER_LABELLED if corrected else labelled
        (human, judge), block = self.scores(rng, prompts), intervals.blocks(np.arange(prompts))
        means = {}
        for model in range(len(self.skills)):
            sample = np.where(rng.permutation(prompts) < labelled, human[:, model], np.nan)
            means[str(model)] = (
                ppi.corrected_mean(sample, judge[:, model], block, SHARE)
                if corrected
                else ppi.plain_mean(sample, block, SHARE)
            )
        return differences(means, 1, lambda *_: (2 * prompts, 2 * labelled))

    def truths(self) -> list[float]:
        means = self.scores(np.random.default_rng(0), 1_000_000)[0].mean(axis=0)
        return [first - second for first, second in combinations(means, 2)]


WORLDS = {
    "yes or no": Contest((0.5, 0)),
    "yes or no, nearly all yes": Contest((1.9, 1.2)),
    "yes or no, nearly alike on each prompt": Contest((0.3, 0), shared=0.95),
    "yes or no, far apart": Contest((1.5, -1.5), shared=0),
    "continuous": Contest((0.3, 0), binary=False),
}


def _coverage(rng: np.random.Generator, name: str, size: int, corrected: bool) -> Figure:
    [truth] = WORLDS[name].truths()
    found = [WORLDS[name].compare(rng, size, corrected)[0].estimate for _ in range(STUDIES)]
    covered = np.mean([not (each.above(truth) or each.below(truth)) for each in found])
    value, low, high = np.array([(each.value, each.low, each.high) for each in found]).T
    return Figure(
        f"{'corrected ' * corrected}difference, {name}, {size} labels a model",
        f"{covered:.1%}, width {np.mean(high - low):.3f}",
        f"width {2 * intervals.Z * value.std():.3f} from the true standard error",
        "93% or more",
        bool(covered >= 0.93),
    )


def _false_findings(rng: np.random.Generator, models: int, binary: bool, corrected: bool) -> Figure:
    contest = Contest((0.3,) * models, binary)
    kind = ("yes or no" if binary else "continuous") + ", corrected" * corrected
    studies = [contest.compare(rng, 50, corrected) for _ in range(STUDIES)]
    ours = np.mean([any(each.apart for each in study) for study in studies])
    unadjusted = np.mean([any((each.p or 0) < ALPHA for each in study) for study in studies])
    return Figure(
        f"any false finding, {models} equal models, {kind}",
        f"{ours:.1%}",
        f"{unadjusted:.1%} unadjusted",
        "at most 5%",
        bool(ours <= ALPHA),
    )


def _forecast(rng: np.random.Generator, corrected: bool) -> Figure:
    """The median forecast of studies that are too small, put to the test in new studies of that size."""
    contest, start = Contest((0.25, 0)), 100
    small = [contest.compare(rng, start, corrected)[0] for _ in range(STUDIES // 2)]
    asked = [0 if each.apart else each.more_labels or np.inf for each in small]
    size = start + round(np.median(asked) / 2)
    told = np.mean([contest.compare(rng, size, corrected)[0].apart for _ in range(STUDIES // 2)])
    return Figure(
        f"told apart with the labels that were forecast{', corrected' * corrected}",
        f"{told:.0%} at {size} labels a model",
        f"{np.mean([each.apart for each in small]):.0%} at {start}",
        "70% to 90%",
        bool(0.7 <= told <= 0.9),
    )


def run() -> Iterator[Figure]:
    threadpool_limits(1)
    rng = np.random.default_rng(2)
    for corrected in (False, True):
        yield from (_coverage(rng, name, size, corrected) for name in WORLDS for size in SIZES)
        yield from (_false_findings(rng, 6, binary, corrected) for binary in (True, False))
        yield _forecast(rng, corrected)
    yield _false_findings(rng, 20, False, False)
