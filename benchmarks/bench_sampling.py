"""A plan that draws by the judge's label and confidence, where 5% of responses fail: worth and coverage.

The order of drawing is the queue's own, and the figures are the report's.
"""

from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.figures import Figure
from benchmarks.simulated import sheet_of
from eyetoeye.model.drawing import UNSURE_BELOW, Draw
from eyetoeye.model.figure import Estimate
from eyetoeye.model.standard import Standard
from eyetoeye.model.task import Criterion
from eyetoeye.stats import agreement, classes, conditions, ppi
from eyetoeye.stats.intervals import SHARE, Array
from eyetoeye.stats.sheet import Sheet
from eyetoeye.stats.weighting import Strata
from eyetoeye.store.queue.drawing import turns
from eyetoeye.store.strata import BANDS

STUDIES, ITEMS, LABELS = 600, 4000, 100
FAILING, CAUGHT, CLEARED = 0.05, 0.85, 0.97
"""The share of failures, and the judge's recall of failures and of passes."""
_PASSES = Criterion(name="correct", scale="binary")
_DRAW = Draw(stream="planned:correct:judge", judge="judge", criterion=_PASSES, planned=True)
_AGREEMENT = FAILING * CAUGHT + (1 - FAILING) * CLEARED
_FLAGGED = FAILING * CAUGHT + (1 - FAILING) * (1 - CLEARED)
_BY_CHANCE = FAILING * _FLAGGED + (1 - FAILING) * (1 - _FLAGGED)
TRUTHS = {
    "corrected rate": 1 - FAILING,
    "people's rate": 1 - FAILING,
    "agreement": _AGREEMENT,
    "kappa": (_AGREEMENT - _BY_CHANCE) / (1 - _BY_CHANCE),
    "recall of failures": CAUGHT,
    "precision of failures": FAILING * CAUGHT / _FLAGGED,
}


def _world(rng: np.random.Generator, confident: bool) -> tuple[Array, Array, Array]:
    """The person's class, the judge's, and its band. A confidence tends to be lower where it errs."""
    fails = rng.random(ITEMS) < FAILING
    right = rng.random(ITEMS) < np.where(fails, CAUGHT, CLEARED)
    confidence = 1 - rng.beta(np.where(right, 0.3, 2), 3) / 2 if confident else np.ones(ITEMS)
    return fails.astype(int), (fails == right).astype(int), np.digitize(confidence, UNSURE_BELOW)


def _sheet(human: Array, judge: Array, band: Array, labels: int, planned: bool) -> Sheet:
    drawn = turns(judge, band)[:labels] if planned else np.arange(labels)
    seen = np.full((ITEMS, 1), np.nan)
    seen[drawn, 0] = human[drawn]
    strata = [Strata(_DRAW, ("",) * 2 * BANDS, judge * BANDS + band)] if planned else []
    return sheet_of(_PASSES, np.arange(ITEMS), seen, {"judge": judge}, strata)


def _estimates(sheet: Sheet) -> list[Estimate]:
    [judge] = sheet.judges
    scores = {each.name: each for each in classes.class_scores(sheet, judge, classes.majority(sheet))}
    return [
        ppi.corrected_mean(sheet.human_scores, sheet.score(judge.values), sheet.sample, SHARE).estimate,
        ppi.plain_mean(sheet.human_scores, sheet.sample, SHARE).estimate,
        agreement.agreement(sheet, judge),
        agreement.judge_kappa(sheet, judge),
        *((scores["no"].recall, scores["no"].precision) if "no" in scores else (Estimate(), Estimate())),
    ]


def simulate(
    studies: int, labels: int, *, confident: bool, planned: bool = True
) -> tuple[Array, Array, Array]:
    """For each of the `TRUTHS`: the mean squared error, the coverage and the mean width."""
    rng, truths = np.random.default_rng(0), np.array(list(TRUTHS.values()))
    found = (_estimates(_sheet(*_world(rng, confident), labels, planned)) for _ in range(studies))
    value, low, high = np.array([[(e.value, e.low, e.high) for e in each] for each in found], float).T
    covered = ((truths >= low.T) & (truths <= high.T)).sum(axis=0) / (~np.isnan(low)).sum(axis=1)
    return np.nanmean((value.T - truths) ** 2, axis=0), covered, np.nanmean(high - low, axis=1)


def worth(squared_error: float, labels: int) -> float:
    """How many times as many random labels people alone would need for this error."""
    return FAILING * (1 - FAILING) / squared_error / labels


def _ever_endorsed(studies: int, planned: bool) -> float:
    """How often a kappa that is exactly at the target is shown to be above it, in 30 looks."""
    rng, standard, endorsed = np.random.default_rng(1), Standard(kappa=TRUTHS["kappa"]), 0
    for _ in range(studies):
        world = _world(rng, True)
        looks = (_sheet(*world, int(labels), planned) for labels in np.geomspace(30, 1000, 30))
        varied = (sheet for sheet in looks if np.ptp(sheet.people.value))
        endorsed += any(conditions.above_kappa(sheet, sheet.judges[0], standard).met for sheet in varied)
    return endorsed / studies


def run() -> Iterator[Figure]:
    threadpool_limits(1)
    random_error, random_covered, random_width = simulate(STUDIES, LABELS, confident=False, planned=False)
    for confident in (False, True):
        error, covered, width = simulate(STUDIES, LABELS, confident=confident)
        where = f"by label{' and confidence' * confident}"
        yield Figure(
            f"worth of the corrected rate, {where}",
            f"{worth(error[0], LABELS):.1f} times; covers {covered[0]:.1%}, {width[0]:.3f} wide",
            f"corrected from a random sample: {worth(random_error[0], LABELS):.1f} times, "
            f"{random_width[0]:.3f} wide; uncorrected: {random_width[1]:.3f} wide",
            "2 times, at 93%",
            bool(worth(error[0], LABELS) >= 2 and covered[0] >= 0.93),
        )
        yield Figure(
            f"coverage of {', '.join(list(TRUTHS)[1:])}, {where}",
            ", ".join(f"{each:.1%}" for each in covered[1:]),
            "random sample: " + ", ".join(f"{each:.1%}" for each in random_covered[1:]),
            "93% or more",
            bool(covered[1:].min() >= 0.93),
        )
    ours, random = (_ever_endorsed(STUDIES // 5, planned) for planned in (True, False))
    yield Figure(
        "a kappa at the target is ever endorsed",
        f"{ours:.1%}",
        f"random sample: {random:.1%}",
        "5% or less",
        ours <= 0.05,
    )
