"""Studies of any size, made up for timing. Their labels are noise around a coin, and nobody's opinion."""

import time
from collections.abc import Callable
from pathlib import Path

import duckdb

import eyetoeye

_SENTENCE = "The quick brown fox jumps over the lazy dog, and then it explains at some length why it did. "


def write_files(folder: Path, items: int) -> tuple[Path, Path]:
    """Pairs of about 1,500 characters, four to a prompt, each with two people and a judge in both orders."""
    item_file, label_file = folder / f"items-{items}.jsonl", folder / f"labels-{items}.csv"
    with duckdb.connect() as sql:
        sql.execute(f"""COPY (
            SELECT 'item-' || n AS id, repeat('{_SENTENCE}', 2) || 'question ' || (n // 4) AS prompt,
                'good ' || n || repeat(' {_SENTENCE}', 4 + (hash(n, 'a') % 6)::INT) AS response_a,
                'bad ' || n || repeat(' {_SENTENCE}', 4 + (hash(n, 'b') % 6)::INT) AS response_b,
                'model-' || (n % 6) AS model_a, 'model-' || ((n + 1 + n // 6 % 5) % 6) AS model_b,
                'topic-' || (n // 4 % 8) AS topic
            FROM range({items}) AS numbers(n)) TO '{item_file}' (FORMAT json)""")
        sql.execute(f"""COPY (
            SELECT 'item-' || n AS item_id, if(turn < 2, 'simulated-' || ((n + turn) % 10), 'judge') AS rater,
                if(turn < 2, 'human', 'judge') AS kind, 'preference' AS criterion,
                ['a', 'b', 'tie'][1 + if(hash(n, turn) % 10 < 7, hash(n) % 2, hash(turn, n, 1) % 3)::INT]
                    AS value,
                ['a', 'b'][1 + turn % 2] AS shown_first
            FROM range({items}) AS numbers(n), range(4) AS turns(turn)) TO '{label_file}'""")
    return item_file, label_file


def large_study(
    folder: Path, items: int, *, labels: bool = True
) -> tuple[eyetoeye.Workspace, eyetoeye.Study]:
    item_file, label_file = write_files(folder, items)
    workspace = eyetoeye.connect(folder / f"{items}.duckdb")
    study = workspace.create_study("large", preset="pairwise")
    study.import_items(item_file)
    if labels:
        study.import_labels(label_file)
    return workspace, study


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
