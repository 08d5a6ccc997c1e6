"""Experiments: the rate of generating, the results at 100,000 outcomes, and creating a starter study."""

import asyncio
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import openai

import eyetoeye
from benchmarks.figures import Figure
from eyetoeye.api import generating
from eyetoeye.api.examples import create_example
from eyetoeye.experiment import Outcome
from eyetoeye.store import generations

_CALLS, _AT_ONCE, _LARGE = 800, 16, 100_000


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


async def _bare_loop(url: str, count: int) -> None:
    async with openai.AsyncOpenAI(base_url=url, api_key="none") as client:

        async def ask() -> None:
            for _ in range(count // _AT_ONCE):
                await client.chat.completions.create(model="m", messages=[{"role": "user", "content": "1?"}])

        await asyncio.gather(*(ask() for _ in range(_AT_ONCE)))


def _rate(study: eyetoeye.Study) -> Figure:
    stub = [sys.executable, "-m", "tests.stub", "0.2", "Answer: 1"]
    with subprocess.Popen(stub, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as served:
        assert served.stdout
        url = served.stdout.readline().strip()
        # Both once, so that neither is timed while it imports its libraries.
        study.generate("m", base_url=url, limit=1)
        asyncio.run(_bare_loop(url, _AT_ONCE))
        ours = _CALLS / _seconds(lambda: study.generate("m", base_url=url, concurrency=_AT_ONCE))
        bare = _CALLS / _seconds(lambda: asyncio.run(_bare_loop(url, _CALLS)))
    what = f"generating, checking and storing, 200 ms stub, {_AT_ONCE} at once"
    return Figure(what, f"{ours:.0f} calls/s", f"{bare:.0f} in a bare loop", "90% of it", ours >= 0.9 * bare)


def _page_data(study: eyetoeye.Study) -> float:
    return _seconds(
        lambda: (
            generating.experiment(study),
            study.experiment_results(),
            generating.browse(study, None, "all", 0, 10),
        )
    )


def _at_scale(study: eyetoeye.Study) -> Figure:
    small = _page_data(study)
    model = generations.latest(study._store, study._id)[0]
    for start in range(_CALLS, _LARGE, 10_000):
        numbers = range(start, min(start + 10_000, _LARGE))
        more: list[Outcome] = [model.model_copy(update={"subject": f"more-{n}"}) for n in numbers]
        generations.save(study._store, study._id, more)
    took = _page_data(study)
    what = f"results and a page of outcomes, {_LARGE:,} outcomes"
    return Figure(what, f"{took:.2f} s", f"{small:.2f} s with {_CALLS}", "1.5 s", took <= 1.5)


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        workspace = eyetoeye.connect(Path(scratch) / "bench.duckdb")
        with workspace._store.held(share=True):
            first = _seconds(lambda: create_example(workspace, "starter-pairs"))
            second = _seconds(lambda: create_example(workspace, "starter-scores"))
            yield Figure(
                "creating a starter study", f"{first:.2f} s", f"{second:.2f} s for the next", "1 s", first < 1
            )
            questions = [{"prompt": f"Question {n}", "reference": 1} for n in range(_CALLS + 1)]
            study = workspace.create_experiment("bench", "answers", questions=questions, checker="exact")
            yield _rate(study)
            yield _at_scale(study)
