"""Is one model or group better than another? Differences of means, paired on the prompts they share."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from eyetoeye.model.figure import Estimate
from eyetoeye.stats import intervals
from eyetoeye.stats.intervals import Array
from eyetoeye.stats.ppi import Mean

MOST_COMPARED = 20
ALPHA = 0.05
MOST_LABELS = 100_000
"""A forecast beyond this says only that the two are very close."""
_POWER = 0.8
_IMAGINARY_ITEMS = 1.5


@dataclass(frozen=True)
class Difference:
    """`estimate` is `first` minus `second`, and its n the items behind either."""

    first: str
    second: str
    estimate: Estimate
    p: float | None = None
    p_adjusted: float | None = None
    more_labels: int | None = None
    """Roughly how many more labelled items would tell the two apart, if the gap is as large as it looks."""

    @property
    def apart(self) -> bool:
        return self.p_adjusted is not None and self.p_adjusted < ALPHA

    @property
    def turned(self) -> "Difference":
        """The second minus the first."""
        ends = {"value": self.estimate.value, "low": self.estimate.high, "high": self.estimate.low}
        negated = {name: -each for name, each in ends.items() if each is not None}
        return replace(
            self, first=self.second, second=self.first, estimate=self.estimate.model_copy(update=negated)
        )


def differences(
    means: Mapping[str, Mean], span: float, count: Callable[[str, str], tuple[int, int]]
) -> list[Difference]:
    """Every two `means`, in their order, as one family of tests.

    `count` gives the items behind two means, and how many of them are labelled.
    """
    found, labelled = [], []
    for first, second in combinations(means, 2):
        items, with_labels = count(first, second)
        found.append(Difference(first, second, *_contrast(means[first], means[second], span, items)))
        labelled.append(with_labels)
    tested = {place: each.p for place, each in enumerate(found) if each.p is not None}
    adjusted = holm(np.array(list(tested.values())))
    # Holm's test asks this many times more of each pair that is still open.
    still_open = int(np.count_nonzero(adjusted >= ALPHA))
    for (place, p), p_adjusted in zip(tested.items(), adjusted.tolist(), strict=True):
        more = _more_labels(p, labelled[place], still_open) if p_adjusted >= ALPHA else None
        found[place] = replace(found[place], p_adjusted=p_adjusted, more_labels=more)
    return found


def _contrast(first: Mean, second: Mean, span: float, n: int) -> tuple[Estimate, float | None]:
    """The difference and its two-sided p. What moves both means alike on a prompt cancels."""
    if first.estimate.value is None or second.estimate.value is None:
        return Estimate(n=n, note=first.estimate.note or second.estimate.note), None
    value = first.estimate.value - second.estimate.value
    if first.estimate.low is None or second.estimate.low is None:
        return Estimate(value=value, n=n, note=intervals.TOO_FEW), None
    # Imaginary items, half won by each side, keep a run of equal results from looking certain, as in
    # Agresti and Min's interval for paired shares.
    fewer = min(first.sizes, second.sizes, key=intervals.effective_prompts)
    size, reach = float(intervals.imaginary_size(fewer)), max(first.reach, second.reach)
    weight = size / (fewer.sum() + _IMAGINARY_ITEMS * size)
    real = 1 - _IMAGINARY_ITEMS * weight
    centre = value * (1 - (1 - real) * reach)
    variance = real**2 * ((first.pulls - second.pulls) ** 2).sum()
    variance += _IMAGINARY_ITEMS * (weight * reach) ** 2 * (span**2 + value**2)
    half = intervals.Z * intervals.widening(fewer) * math.sqrt(variance)
    freedom = intervals.effective_prompts(fewer) - 1
    p = 2 * stdtr(freedom, stdtrit(freedom, ALPHA / 2) * abs(centre) / half)
    low, high = max(min(centre - half, value), -span), min(max(centre + half, value), span)
    return Estimate(value=value, low=low, high=high, n=n), float(p)


def holm(p: Array) -> Array:
    """Adjusted p-values (Holm 1979): the chance of any false finding in the family stays under the level."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def _more_labels(p: float, labelled: int, tests: int) -> int | None:
    """The standard error falls with the root of the study's size. Rounded up to two digits."""
    seen, needed = -ndtri(p / 2), ndtri(_POWER) - ndtri(ALPHA / 2 / tests)
    if labelled * needed**2 >= (MOST_LABELS + labelled) * seen**2:
        return None
    more = max(labelled * ((needed / seen) ** 2 - 1), 1)
    step: int = 10 ** max(int(math.log10(more)) - 1, 0)
    return math.ceil(more / step) * step


def ranks(values: Mapping[str, Estimate]) -> dict[str, int]:
    """From 1 for the highest, and best first. Equal values share a rank, and a missing one has none."""
    rated = {name: round(each.value, 9) for name, each in values.items() if each.value is not None}
    best_first = sorted(rated, key=lambda name: -rated[name])
    return {name: 1 + sum(other > rated[name] for other in rated.values()) for name in best_first}


def rank_ranges(values: Mapping[str, Estimate], found: Sequence[Difference]) -> dict[str, tuple[int, int]]:
    """The best and the worst rank that each may have: behind all that clearly beat it, ahead of all it beats.

    The differences are adjusted as one family, so all the ranges hold together (Al Mohamad et al. 2022).
    """
    rank = ranks(values)
    apart = [sorted((each.first, each.second), key=rank.__getitem__) for each in found if each.apart]
    wins, losses = (Counter(pair[place] for pair in apart) for place in (0, 1))
    return {name: (1 + losses[name], len(rank) - wins[name]) for name in rank}


def against(name: str, found: Sequence[Difference]) -> dict[str, Difference]:
    """The differences that `name` is part of, by the other's name."""
    own = (each for each in found if name in (each.first, each.second))
    return {each.second if each.first == name else each.first: each for each in own}
