"""The results pages in Chromium: time to figures, how soon they follow a label, and the server's load."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import eyetoeye
from benchmarks import large_study
from benchmarks.figures import Figure
from tests.harness import CHROMIUM, CHROMIUM_FLAGS, Server

PAGES = {
    "Agreement": "Without ties",
    "Bias": "Which answers do they give?",
    "Leaderboard": "is highest",
    "Review": "with a disagreement",
}
_PATIENCE_MS = 180_000
_BUSY_SECONDS = 30


def _open(page: Page, title: str) -> float:
    start = time.perf_counter()
    page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
    page.get_by_text(PAGES[title]).first.wait_for()
    return time.perf_counter() - start


def _add_label(study: eyetoeye.Study, number: int) -> None:
    label = {"item_id": f"item-{number}", "rater": "newcomer", "kind": "human", "criterion": "preference"}
    study.import_labels([label | {"value": "a"}])


def _delays(page: Page, study: eyetoeye.Study, labels: int) -> list[float]:
    delays = []
    for number in range(5):
        _add_label(study, number)
        start = time.perf_counter()
        page.get_by_text(f"n = {labels + number + 1:,}").first.wait_for()
        delays.append(time.perf_counter() - start)
        time.sleep(1.1)
    return delays


def _processor_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / 100


def _peak_gigabytes(server: Server) -> float:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 2**20


def _load_under_writes(server: Server, study: eyetoeye.Study, first: int) -> float:
    """The share of a core that the server takes while a label arrives every second."""
    start, used = time.monotonic(), _processor_seconds(server)
    for number in range(first, first + _BUSY_SECONDS):
        _add_label(study, number)
        time.sleep(max(start + number - first + 1 - time.monotonic(), 0))
    return (_processor_seconds(server) - used) / (time.monotonic() - start)


def _measure(page: Page, folder: Path, size: int) -> Iterator[Figure]:
    db = folder / f"{size}.duckdb"
    study = large_study.build(db, size)
    with Server(db) as server:
        small = eyetoeye.connect(db).create_study("small", preset="pairwise")
        # An empty study first, so that the times leave out loading the app into the browser.
        page.goto(f"{server.url}/bias?study={small.name}")
        page.get_by_text("No judge has labelled").wait_for()
        idle = _peak_gigabytes(server)
        page.goto(f"{server.url}/settings?study={study.name}")
        page.get_by_role("heading", name="Settings").wait_for()
        first = {title: _open(page, title) for title in PAGES}
        again = {title: _open(page, title) for title in PAGES}
        if size == 1_000_000:
            peak, what = _peak_gigabytes(server), "server's peak memory after all four pages, 1,000,000 items"
            yield Figure(what, f"{peak:.2f} GB", f"{idle:.2f} GB on an empty study", "under 2 GB", peak < 2)
            return
        _open(page, "Agreement")
        if size == 2000:
            delays = _delays(page, study, 2 * size)
            middle, most = statistics.median(delays), max(delays)
            what, poll = "new label to new figure, 2,000 items, slowest of 5", f"{middle:.2f} s at the median"
            yield Figure(what, f"{most:.2f} s", poll, "2 s", most <= 2)
            return
        for title, took in first.items():
            cached = f"{again[title]:.2f} s once computed"
            yield Figure(f"{title} page, 100,000 items", f"{took:.2f} s", cached, "1.5 s", took <= 1.5)
        watched = _load_under_writes(server, study, 0)
        page.goto("about:blank")
        alone = _load_under_writes(server, study, _BUSY_SECONDS)
        what = "server's load with Agreement open under constant writes, 100,000 items"
        baseline = f"{alone:.0%} with no page open"
        yield Figure(
            what, f"{watched:.0%} of a core", baseline, "under half a core more", watched - alone < 0.5
        )


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS).new_page()
        page.set_default_timeout(_PATIENCE_MS)
        for size in (2000, 100_000, 1_000_000):
            yield from _measure(page, Path(scratch), size)
