"""200 simulated annotators on the real route, beside a running judge and three live dashboards."""

import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.browser import chromium
from benchmarks.endpoint import stub
from benchmarks.figures import Figure
from benchmarks.large import large_study
from tests.support.harness import Server
from tests.support.labelling import RemoteTab

_ANNOTATORS, _EVERY_SECONDS, _RUN_SECONDS = 200, 3, 60
_PEOPLE_PER_ITEM = 4  # Two are imported, so two more people compete for each item.
_NOTE_FIGURES = """() => {
    const digits = () => document.body.textContent.match(/n = [\\d,]+/g).join();
    window.figuresSeen = new Set([digits()]);
    setInterval(() => figuresSeen.add(digits()), 2000);
}"""


def _save(tab: RemoteTab) -> float:
    answer = tab.answer()
    started = time.perf_counter()
    if tab.sync(answer)["saved"] != [answer["id"]]:
        raise RuntimeError("A label was not acknowledged.")
    return 1000 * (time.perf_counter() - started)


def _annotate(tab: RemoteTab, start: float) -> list[float]:
    first = start + random.Random(tab.annotator.person).random() * _EVERY_SECONDS
    waits = []
    for turn in range(_RUN_SECONDS // _EVERY_SECONDS):
        time.sleep(max(0, first + turn * _EVERY_SECONDS - time.monotonic()))
        waits.append(_save(tab))
    return waits


def run() -> Iterator[Figure]:
    with TemporaryDirectory() as scratch, stub(0.2, "[[A]]") as endpoint:
        yield from _measure(Path(scratch), endpoint)


def _measure(folder: Path, endpoint: str) -> Iterator[Figure]:
    workspace, study = large_study(folder, 100_000)
    study.change_plan(labels_per_item=_PEOPLE_PER_ITEM)
    with Server(workspace.path, "--team") as server, chromium() as browser:
        names = [f"annotator-{number}" for number in range(_ANNOTATORS)]
        tabs = [
            RemoteTab(server, workspace, study, name, workspace.invite(name, studies="large"))
            for name in names
        ]
        alone = [_save(tabs[0]) for _ in range(50)]
        study.add_judge("live", model="stub", base_url=endpoint)
        admin = browser.new_context()
        admin.request.get(workspace.invite("admin", admin=True))
        for name in ("agreement", "bias", "leaderboard"):
            page = admin.new_page()
            page.goto(f"{server.url}/{name}?study=large")
            page.wait_for_selector("[data-testid=stVegaLiteChart]", timeout=120_000)
        admin.pages[0].evaluate(_NOTE_FIGURES)
        with ThreadPoolExecutor(_ANNOTATORS) as pool:
            waits = np.concatenate(list(pool.map(_annotate, tabs, [time.monotonic() + 1] * len(tabs))))
        updates = admin.pages[0].evaluate("figuresSeen.size") - 1
    labels = study.labels(history=True)
    given = labels[labels["rater"].isin(names)]
    judged = int((labels["rater"] == "live").sum())
    slow, acknowledged = np.percentile(waits, 95), len(waits) + len(alone)
    most = labels[labels["kind"] == "human"].groupby("item_id").size().max()
    yield Figure(
        f"save, 95th percentile, while the judge made {judged:,} calls",
        f"{slow:.0f} ms (median {np.median(waits):.0f}, slowest {waits.max():.0f})",
        f"one person, idle server: {np.percentile(alone, 95):.0f} ms",
        "100 ms",
        bool(slow <= 100),
    )
    yield Figure(
        f"new figures on the Agreement page in those {_RUN_SECONDS} s",
        f"{updates} times",
        f"{len(waits):,} labels came",
        "it goes on following the labels",
        updates > 1,
    )
    distinct = len(given.drop_duplicates(["item_id", "rater"]))
    yield Figure(
        "labels stored",
        f"{len(given):,}",
        f"{acknowledged:,} acknowledged",
        "each once",
        len(given) == distinct == acknowledged,
    )
    yield Figure(
        "most people on one item",
        f"{most}",
        f"{_PEOPLE_PER_ITEM} planned",
        "no more",
        most <= _PEOPLE_PER_ITEM,
    )
