"""How long the whole report takes as a study grows, and one interval beside SciPy's bootstrap."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.stats import bootstrap
from sklearn.metrics import cohen_kappa_score

from benchmarks import large_study
from benchmarks.figures import Figure
from benchmarks.simulated import World
from eyetoeye.stats.agreement import kappa
from eyetoeye.stats.intervals import RESAMPLES, blocks
from tests.harness import command

SIZES = (10_000, 100_000, 1_000_000)


def _seconds(work: Callable[[], object], tries: int = 2) -> float:
    """The quickest try."""
    times = []
    for _ in range(tries):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _kappa() -> Figure:
    prompt, people, judge = World((0.4, 0.4, 0.2)).draw(np.random.default_rng(0), 100_000)
    person = people[:, 0]
    ours = _seconds(lambda: kappa(person, judge, blocks(prompt)), tries=1)
    options = {"paired": True, "vectorized": False, "method": "percentile", "batch": 20, "rng": 0}
    theirs = _seconds(
        lambda: bootstrap((person, judge), cohen_kappa_score, n_resamples=RESAMPLES, **options), 1
    )
    return Figure(
        f"kappa interval, 100,000 items, {RESAMPLES:,} resamples",
        f"{ours:.3f} s, {theirs / ours:,.0f} times faster",
        f"{theirs:.0f} s for scipy.stats.bootstrap over scikit-learn",
        "100 times faster",
        theirs / ours >= 100,
    )


def _command(db: Path, *arguments: str) -> float:
    return _seconds(lambda: subprocess.run(command(db, *arguments), check=True, capture_output=True))


def run() -> Iterator[Figure]:
    yield _kappa()
    took: dict[int, float] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for size in SIZES:
            db = Path(scratch) / f"{size}.duckdb"
            took[size] = _seconds(large_study.build(db, size).report)
            if size == 100_000:
                whole, bare = _command(db, "report", large_study.NAME, "--json"), _command(db, "studies")
                what = "`report --json`, 100,000 items and 400,000 labels"
                yield Figure(what, f"{whole:.2f} s", f"{bare:.2f} s for `studies`", "3 s", whole <= 3)
            if smaller := took.get(size // 10):
                yield Figure(
                    f"`study.report()`, {size:,} items",
                    f"{took[size]:.2f} s",
                    f"{smaller:.2f} s for a tenth of them",
                    "at most 10 times that",
                    took[size] <= 10 * smaller,
                )
