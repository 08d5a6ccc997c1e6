"""A rate corrected by another study's error rates: coverage and width. The drift alarm: errors and power."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.figures import Figure
from eyetoeye.stats import carrying, drift
from eyetoeye.stats.intervals import Array, Z, blocks

STUDIES = 500
WATCHED = 200
LOOKS = range(25, 501, 25)


@dataclass(frozen=True)
class World:
    """Items of one prompt share their truth, and half of the time the luck of the judge's answer."""

    labels: int = 200
    rate: float = 0.65
    recalls: tuple[float, float] = (0.9, 0.7)
    per_prompt: int = 1

    def draw(self, rng: np.random.Generator, items: int, rate: float) -> tuple[Array, Array, Array]:
        """The people's scores, the judge's, and the blocks."""
        prompt = np.arange(items) // self.per_prompt
        truth = (rng.random(items) < rate)[prompt]
        luck = np.where((rng.random(items) < 0.5)[prompt], rng.random(items)[prompt], rng.random(items))
        right = luck < np.where(truth, *self.recalls)
        return truth * 1.0, (truth == right) * 1.0, blocks(prompt)


def coverage(world: World, studies: int) -> tuple[float, float, float, float]:
    """Shares of studies with a figure and of figures that cover, their median width, and raw coverage."""
    rng, covered, widths, raw = np.random.default_rng(0), [], [], []
    for _ in range(studies):
        errors = carrying.measure_errors(*world.draw(rng, world.labels, 0.5))
        _, judge, block = world.draw(rng, 1000, world.rate)
        found = carrying.carried_mean(errors, judge, block)
        raw.append(abs(judge.mean() - world.rate) <= Z * judge.std() / np.sqrt(len(judge)))
        if found.low is not None and found.high is not None:
            covered.append(found.low <= world.rate <= found.high)
            widths.append(found.high - found.low)
    return len(covered) / studies, float(np.mean(covered)), float(np.median(widths)), float(np.mean(raw))


def _tallies(truth: Array, judge: Array, block: Array) -> list[drift.Tally]:
    return [drift.tally(judge[truth == each] == each, block[truth == each]) for each in (1, 0)]


def _z_test_fires(before: drift.Tally, now: drift.Tally) -> bool:
    old, new = before.hits + before.misses, now.hits + now.misses
    if not (old and new):
        return False
    pooled = (before.hits + now.hits) / (old + new)
    return bool(
        (before.hits / old - now.hits / new) ** 2 > Z**2 * pooled * (1 - pooled) * (1 / old + 1 / new)
    )


def alarms(world: World, recalls: tuple[float, float], studies: int) -> tuple[Array, Array]:
    """At each of the `LOOKS`, the share of studies that have had an alarm: ours, and from z-tests at 5%."""
    rng, ours, plain = np.random.default_rng(1), [], []
    later = World(recalls=recalls, per_prompt=world.per_prompt)
    for _ in range(studies):
        before, fresh = _tallies(*world.draw(rng, world.labels, 0.5)), later.draw(rng, LOOKS[-1], world.rate)
        looks = [_tallies(*(column[:n] for column in fresh)) for n in LOOKS]
        ours.append([drift.evidence(before, now) >= drift.ALARM for now in looks])
        plain.append([any(map(_z_test_fires, before, now)) for now in looks])
    return np.maximum.accumulate(ours, axis=1).mean(axis=0), np.maximum.accumulate(plain, axis=1).mean(axis=0)


WORLDS = {
    "200 labels": World(),
    "50 labels": World(labels=50),
    "1,000 labels": World(labels=1000),
    "40 labels, recalls of 98%": World(labels=40, recalls=(0.98, 0.98)),
    "200 labels, 5 to a prompt": World(per_prompt=5),
    "200 labels, a true rate of 95%": World(rate=0.95),
}


def run() -> Iterator[Figure]:
    with threadpool_limits(1, user_api="blas"):
        for name, world in WORLDS.items():
            given, covered, width, raw = coverage(world, STUDIES)
            measured = f"{covered:.1%}, {width * 100:.0f} points wide; a figure in {given:.0%}"
            yield Figure(f"coverage, {name}", measured, f"{raw:.0%} uncorrected", "93%", covered >= 0.93)
        for name in ("200 labels", "40 labels, recalls of 98%", "200 labels, 5 to a prompt"):
            world = WORLDS[name]
            ours, plain = alarms(world, world.recalls, WATCHED)
            baseline = f"{plain[-1]:.0%} by z-tests"
            yield Figure(f"false alarms, {name}", f"{ours[-1]:.1%}", baseline, "5%", ours[-1] <= 0.05)
        for recalls in ((0.9, 0.4), (0.9, 0.55)):
            ours, plain = alarms(World(), recalls, WATCHED)
            measured, baseline = (
                ", ".join(f"{each[LOOKS.index(n)]:.0%}" for n in (50, 100, 200, 500))
                for each in (ours, plain)
            )
            what = f"recalls become {recalls}: alarms by 50, 100, 200 and 500 labels"
            yield Figure(what, measured, f"{baseline} by z-tests", "over 5%", ours[-1] > 0.05)
