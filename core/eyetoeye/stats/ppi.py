"""Prediction-powered means (PPI++: Angelopoulos, Duchi and Zrnic 2023)."""

from dataclasses import dataclass

import numpy as np

from eyetoeye.figure import Estimate, counted
from eyetoeye.stats import intervals
from eyetoeye.stats.intervals import Array, Range, totals
from eyetoeye.stats.sheet import known

FEWEST_LABELLED = 5
UNEVEN = (
    "The people's labels are not spread evenly over older and newer items, as when items are added after "
    "labelling has begun. The correction holds only if the judge errs alike on both."
)
_KOLMOGOROV_ONE_IN_1000 = 1.95


@dataclass(frozen=True)
class Corrected:
    estimate: Estimate
    labelled: int
    worth: float | None = None
    """How many items people alone would have to label for an estimate as precise."""

    @property
    def described(self) -> Estimate:
        if self.worth is None:
            return self.estimate
        labelled = counted(self.labelled, "item")
        return self.estimate.noting(f"Rests on {labelled} with human labels, and is worth {self.worth:,.0f}.")


def corrected_mean(human: Array, judge: Array, block: Array, ends: Range) -> Corrected:
    """The people's mean over all items, from the judge's scores and a random sample of theirs.

    NaN marks a missing score. A labelled item stays in without the judge's, since failures are not random.
    """
    labelled, judged = known(human), known(judge)
    n, items = int(labelled.sum()), int((labelled | judged).sum())
    if np.count_nonzero(labelled & judged) < FEWEST_LABELLED:
        note = (
            f"The correction needs {FEWEST_LABELLED} items with the judge's verdict and a random human label."
        )
        return Corrected(Estimate(n=items, note=note), n)
    if n == items:
        return Corrected(intervals.mean(human[labelled], block[labelled], ends), n, n)
    centre = judge[judged].mean()
    y, f = np.nan_to_num(human), np.nan_to_num(judge - centre)
    sums = np.hstack([totals(block, column) for column in _columns(y, f, labelled, labelled | judged)])
    sizes = sums[:, 0]
    share = (items - n) / items

    # Each imaginary item pairs an end of the people's scale with an end of the judge's. The two that
    # disagree weigh more, since a small sample that missed the judge's errors looks too sure.
    corners, both = np.array([(one, other - centre) for one in ends for other in ends]), np.ones(4)
    imaginary = np.array(_columns(corners[:, 0], corners[:, 1], both, both)) * intervals.imaginary_size(sizes)
    draws = intervals.resampled(sums) + imaginary @ intervals.imaginary_weights((0.25, 0.5, 0.5, 0.25))
    value, values = _estimate(sums.sum(axis=0)[:, None], share)[0], _estimate(draws, share)
    estimate = intervals.interval(value, values, sizes, items, ends)
    worth = None if estimate.low is None else float(n * (draws[1] / draws[0]).var() / values.var())
    return Corrected(estimate, n, worth)


def is_uneven(labelled: Array) -> bool:
    """Whether the marks bunch more than a random sample's would, by the Kolmogorov-Smirnov test."""
    n, rest = np.count_nonzero(labelled), np.count_nonzero(~labelled)
    if not (n and rest):
        return False
    gap = np.abs(labelled.cumsum() / n - (~labelled).cumsum() / rest).max()
    return bool(gap * np.sqrt(n * rest / (n + rest)) > _KOLMOGOROV_ONE_IN_1000)


def _columns(y: Array, f: Array, labelled: Array, present: Array) -> list[Array]:
    return [labelled, y, f * labelled, y * f, present, f, f**2]


def _estimate(total: Array, unlabelled_share: float) -> Array:
    """The people's mean, moved by as much of the judge's gap between all items and the sample as helps."""
    n, y, f, product, items, all_f, all_squares = total
    covariance = product / n - y * f / n**2
    variance = all_squares / items - (all_f / items) ** 2
    slope = np.maximum(covariance, 0) / np.maximum(variance, 1e-12)
    # PPI++'s lambda is this slope times the unlabelled share, and is kept between 0 and 1.
    slope = np.minimum(slope, 1 / unlabelled_share)
    return np.asarray(y / n + slope * (all_f / items - f / n))
