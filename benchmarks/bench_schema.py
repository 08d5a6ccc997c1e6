"""What the unique indexes cost an import, in processor time and on disk."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb

import eyetoeye
from benchmarks.figures import Figure
from benchmarks.large import write_files

ITEMS = 100_000


def _import(file: Path, items: Path, indexed: bool) -> tuple[float, int]:
    study = eyetoeye.connect(file).create_study("large", preset="pairwise")
    with duckdb.connect(file) as sql:
        for (index,) in [] if indexed else sql.sql("SELECT index_name FROM duckdb_indexes()").fetchall():
            sql.execute(f"DROP INDEX {index}")
    started = time.process_time()
    study.import_items(items)
    return time.process_time() - started, file.stat().st_size


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        items, _ = write_files(Path(scratch), ITEMS)
        runs = [_import(Path(scratch, f"{n}.duckdb"), items, indexed=n % 2 == 1) for n in range(6)]
    (bare, bare_size), (ours, size) = (map(statistics.median, zip(*runs[n::2], strict=True)) for n in (0, 1))
    yield Figure(
        f"import of {ITEMS:,} pairs with unique indexes",
        f"{ours:.1f} s of CPU, {size / 1e6:.0f} MB",
        f"{bare:.1f} s, {bare_size / 1e6:.0f} MB without",
        "at most 1.1 times",
        ours <= 1.1 * bare,
    )
