"""The people's rate from a judge's labels and its errors on other items (Rogan and Gladen 1978).

It assumes that the judge errs alike on both sets: what it says of a true yes, and of a true no, stays the
same, while the share of each may change. Both sets are resampled by prompt.
"""

from dataclasses import dataclass, field

import numpy as np

from eyetoeye.model.figure import Estimate
from eyetoeye.stats import intervals
from eyetoeye.stats.intervals import FEWEST_PROMPTS, RESAMPLES, SHARE, Array, Blocks, totals
from eyetoeye.stats.sheet import known

TOO_FEW = (
    "The judge's error rates are not known: for each answer, they need items of "
    f"{FEWEST_PROMPTS} or more prompts that the people gave that answer and the judge labelled too."
)
TOO_WEAK = "The judge is not shown to be better than chance, so its rate says nothing of the people's."
IMPOSSIBLE = (
    "No true rate would give this judge's rate with its measured errors, so it errs differently here."
)
_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)], float)
"""Imaginary items, as the people's score and the judge's. Half of each makes Jeffreys's prior on a recall."""


@dataclass(frozen=True)
class Errors:
    """What a judge says on average of a true 0 (`floor`), and how much more of a true 1 (`gain`).

    Each array has the measured value, and then one for each resample. With a `problem` they are empty.
    """

    items: int
    floor: Array = field(default_factory=lambda: np.empty(0))
    gain: Array = field(default_factory=lambda: np.empty(0))
    problem: str | None = None

    @property
    def recalls(self) -> tuple[float, float]:
        """On yes, and on no."""
        return float(self.floor[0] + self.gain[0]), float(1 - self.floor[0])

    def undone(self, raw: Array) -> Array:
        """The true rates behind the judge's `raw` ones, which are laid out like `floor`. Not clipped."""
        return np.asarray((raw - self.floor) / np.maximum(self.gain, 1e-9))


def measure_errors(human: Array, judge: Array, block: Array, weights: Array | None = None) -> Errors:
    """From each item's scores between 0 and 1, with NaN for a missing one.

    The items may be drawn by the people's own label. If they were drawn by anything else, `weights` are one
    over each item's chance. A tie, or people who differ, count as lying on the line from 0 to 1.
    """
    both = known(human) & known(judge)
    y, f, block = human[both], judge[both], block[both]
    weight = np.ones(len(y)) if weights is None else weights[both]
    sides = np.hstack([totals(block, y < 0.5), totals(block, y > 0.5)])
    if np.count_nonzero(sides, axis=0).min() < FEWEST_PROMPTS:
        return Errors(len(y), problem=TOO_FEW)
    sums = np.hstack([totals(block, weight * column) for column in _columns(y, f)])
    # An error that the sample missed would weigh as much as the items that the judge labelled likewise.
    usual = np.array([weight[like].mean() if like.any() else weight.max() for like in (f <= 0.5, f >= 0.5)])
    size = np.outer(intervals.imaginary_size(sides), usual).ravel()
    extra = np.array(_columns(*_CORNERS.T)) * size @ intervals.imaginary_weights((0.5,) * 4)
    n, ys, fs, squares, products = np.column_stack([sums.sum(axis=0), _resampled(sums) + extra])
    gain = (products - ys * fs / n) / (squares - ys**2 / n)
    floor, gain = (_widened(each, sides.sum(axis=1)) for each in ((fs - gain * ys) / n, gain))
    if min(gain[0], np.quantile(gain[1:], 0.025)) <= 0:
        return Errors(len(y), problem=TOO_WEAK)
    return Errors(len(y), floor, gain)


def carried_mean(errors: Errors, judge: Array, block: Blocks) -> Estimate:
    """The people's mean on the items that have the `judge`'s score, with its 95% interval."""
    judge, block = judge[known(judge)], block[known(judge)]
    if errors.problem or not len(judge):
        return Estimate(n=len(judge), note=errors.problem or intervals.NOTHING)
    sizes = totals(block)[:, 0]
    if np.count_nonzero(sizes) < FEWEST_PROMPTS:
        return Estimate(n=len(judge), note=intervals.TOO_FEW)
    raw = resampled_shares(np.hstack([totals(block, judge), totals(block, 1 - judge)]))[0]
    return as_share(errors.undone(raw), len(judge))


def carried_shares(
    earlier: tuple[Array, Array, Array, Array | None], judge: Array, block: Array, classes: int
) -> list[Estimate]:
    """The people's share of each class, by solving the judge's confusion matrix for its shares here.

    `earlier` has, for each label of a person on an item that the judge labelled, its class, the judge's
    class, its block and its weight.
    """
    human, said, earlier_block, weights = earlier
    sizes, n = totals(earlier_block, None, human, classes), len(judge)
    if np.count_nonzero(sizes, axis=0).min() < FEWEST_PROMPTS:
        return [Estimate(n=n, note=TOO_FEW)] * classes
    if len(np.unique(block)) < FEWEST_PROMPTS:
        return [Estimate(n=n, note=intervals.TOO_FEW if n else intervals.NOTHING)] * classes
    weight = np.ones(len(human)) if weights is None else weights
    sums = totals(earlier_block, weight, human * classes + said, classes**2)
    usual = [weight[said == each].mean() if each in said else weight.max() for each in range(classes)]
    size = np.outer(intervals.imaginary_size(sizes), usual).reshape(-1, 1)
    extra = size * intervals.imaginary_weights((1 / classes,) * classes**2)
    cells = np.column_stack([sums.sum(axis=0), _resampled(sums) + extra]).reshape(classes, classes, -1)
    confusions = (cells / cells.sum(axis=1, keepdims=True)).T
    # With two classes, the determinant is Rogan and Gladen's divisor.
    divisors = np.linalg.det(confusions)
    if min(divisors[0], np.quantile(divisors[1:], 0.025)) <= 1e-12:
        return [Estimate(n=n, note=TOO_WEAK)] * classes
    raw = resampled_shares(totals(block, None, judge, classes))
    shares = (np.linalg.pinv(confusions) @ raw.T[:, :, None])[:, :, 0].T
    found = [as_share(_widened(each, sizes.sum(axis=1)), n) for each in shares]
    return found if all(each.note is None for each in found) else [Estimate(n=n, note=IMPOSSIBLE)] * classes


def resampled_shares(counts: Array) -> Array:
    """From counts by block and class, a row for each class: its share, and then that in each resample.

    The resamples are independent of those of `measure_errors`.
    """
    sizes, classes = counts.sum(axis=1), counts.shape[1]
    extra = intervals.imaginary_size(sizes) * intervals.imaginary_weights((1 / classes,) * classes)
    draws = np.roll(intervals.resampled(counts) + extra, RESAMPLES // 2, axis=1)
    both = np.column_stack([counts.sum(axis=0), draws])
    return np.array([_widened(row, sizes) for row in both / both.sum(axis=0)])


def as_share(values: Array, n: int) -> Estimate:
    """From a share's value and its resamples, which may lie beyond 0 and 1."""
    low, high = np.quantile(values[1:], [0.025, 0.975])
    if high <= 0 or low >= 1:
        return Estimate(n=n, note=IMPOSSIBLE)
    value, low, high = np.clip([values[0], low, high], *SHARE)
    return Estimate(value=value, low=min(low, value), high=max(high, value), n=n)


def _resampled(sums: Array) -> Array:
    """Empty blocks keep their place, so that errors measured on the same prompts vary together."""
    return intervals.resampled(np.column_stack([sums, np.ones(len(sums))]))[:-1]


def _columns(y: Array, f: Array) -> list[Array]:
    return [np.ones(len(y)), y, f, y**2, y * f]


def _widened(values: Array, sizes: Array) -> Array:
    """Spreads the resamples, which follow the value, to make up for few or unequal prompts."""
    middle = np.median(values[1:])
    return np.append(values[0], middle + (values[1:] - middle) * intervals.widening(sizes))
