"""Does a delegation keep its promise, and how much of the work does the judge get?"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.figures import Figure
from benchmarks.simulated import sheet_of
from eyetoeye.model.task import Criterion
from eyetoeye.stats.delegation import divide_work
from eyetoeye.stats.intervals import Array
from eyetoeye.stats.sheet import Sampling, Sheet

STUDIES, ITEMS, MAX_ERROR = 1000, 3000, 0.1
_CORRECT = Criterion(name="correct", scale="binary")


@dataclass(frozen=True)
class World:
    error: Callable[[Array], Array]
    """The judge's chance of an error at each confidence. Confidences are uniform from 0 to 1."""
    labels: int = 500
    levels: int = 10**6
    prompt_sizes: tuple[int, ...] = (1,)
    """A prompt's items share their confidence, and err together."""
    rare: float = 0
    """The share of items in a group on which the judge never errs, and which gets half of the labels."""

    def _rounded(self, confidence: Array) -> Array:
        return np.asarray(np.floor(confidence * self.levels) / self.levels)

    def draw(self, rng: np.random.Generator) -> Sheet:
        prompt = np.repeat(np.arange(ITEMS), rng.choice(self.prompt_sizes, ITEMS))[:ITEMS]
        confidence = self._rounded(rng.random(ITEMS))[prompt]
        place = np.arange(ITEMS)
        rare = place < self.rare * ITEMS
        wrong = ~rare & (rng.random(ITEMS)[prompt] < self.error(confidence) / (1 - self.rare))
        halves = (place < self.labels / 2) | (place >= ITEMS - self.labels / 2)
        people = np.where(halves if self.rare else place < self.labels, 0, np.nan)[:, None]
        sheet = sheet_of(_CORRECT, prompt, people, {"judge": wrong})
        if self.rare:
            chance = self.labels / 2 / ITEMS / np.where(rare, self.rare, 1 - self.rare)
            sheet = replace(sheet, sampling=Sampling(chance=np.where(halves, chance, np.nan)))
        return replace(sheet, judges=(replace(sheet.judges[0], confidence=confidence),))

    def true_error(self, threshold: float | None) -> float:
        if threshold is None:
            return 0
        confidence = self._rounded(np.linspace(0, 1, 20_000, endpoint=False) + 1 / 40_000)
        return float(self.error(confidence[confidence >= min(threshold, confidence[-1])]).mean())

    def most_share(self) -> float:
        thresholds = np.unique(self._rounded(np.arange(200) / 200))
        return max((1 - each for each in thresholds if self.true_error(each) <= MAX_ERROR), default=0)


def _falling(confidence: Array) -> Array:
    return np.asarray(0.01 + 0.5 * (1 - confidence) ** 2)


def _just_over(confidence: Array) -> Array:
    return np.full(len(confidence), MAX_ERROR + 0.001)


WORLDS = {
    "error falls with confidence, 200 labels": World(_falling, labels=200),
    "the same, 500 labels": World(_falling),
    "the same, 2,000 labels": World(_falling, labels=2000),
    "the same, 500 labels, four levels of confidence": World(_falling, levels=4),
    "the same, 2,000 labels, prompts of 1 to 12 items": World(_falling, 2000, prompt_sizes=(1, 2, 5, 12)),
    "the same, 500 labels, half of them from an easy tenth": World(_falling, rare=0.1),
    "10.1% wrong at every confidence": World(_just_over),
    "the same, one level of confidence": World(_just_over, levels=1),
    "the same, prompts of 1 to 12 items": World(_just_over, 2000, prompt_sizes=(1, 2, 5, 12)),
    "the same, half of the labels from an easy tenth": World(_just_over, rare=0.1),
}


def _by_eye(sheet: Sheet) -> float | None:
    """The baseline: the lowest threshold at which the labels' own error is small enough."""
    [judge] = sheet.judges
    order = sheet.people.item[np.argsort(-judge.confidence[sheet.people.item])]
    confidence, seen = judge.confidence[order], judge.values[order].cumsum() / np.arange(1, len(order) + 1)
    passing = confidence[(seen <= MAX_ERROR) & (np.diff(confidence, append=-1) != 0)]
    return float(passing[-1]) if len(passing) else None


def outcomes(world: World, studies: int) -> tuple[float, float, float]:
    """The share of studies that keep the promise, the same for the baseline, and the mean share delegated."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(studies):
        sheet = world.draw(rng)
        found = divide_work(sheet, "judge", MAX_ERROR).delegation
        kept = [world.true_error(threshold) <= MAX_ERROR for threshold in (found.threshold, _by_eye(sheet))]
        rows.append([*kept, found.share])
    ours, baseline, share = np.mean(rows, axis=0)
    return ours, baseline, share


def run() -> Iterator[Figure]:
    for name, world in WORLDS.items():
        kept, baseline, share = outcomes(world, STUDIES)
        yield Figure(
            name,
            f"kept in {kept:.1%}; {share:.0%} delegated, of at most {world.most_share():.0%}",
            f"kept in {baseline:.1%} without a test",
            "90% or more",
            kept >= 0.9,
        )
