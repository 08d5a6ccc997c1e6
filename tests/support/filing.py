"""Helpers for the tests of imports and exports."""

import json
from itertools import count

import pytest

from eyetoeye import BadRowsError

_numbers = count()


def new_study(workspace, task="rating-5", **options):
    name = f"study-{next(_numbers)}"
    if isinstance(task, str):
        return workspace.create_study(name, preset=task, **options)
    return workspace.create_study(name, task, **options)


def shared_study(workspace, folder):
    study = new_study(workspace, folder / "task.toml")
    study.import_items(folder / "items.jsonl")
    if (folder / "labels.csv").exists():
        study.import_labels(folder / "labels.csv")
    return study


def rows(frame, *columns):
    """Dicts without their missing cells; with `columns`, tuples with None for those."""
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    if columns:
        return [tuple(record[column] for column in columns) for record in records]
    return [{key: value for key, value in record.items() if value is not None} for record in records]


def votes(study):
    return rows(study.labels(), "item_id", "rater", "value")


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def written(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def bad_rows(run, *arguments, **options):
    with pytest.raises(BadRowsError) as raised:
        run(*arguments, **options)
    return {bad.row: bad.cause for bad in raised.value.result.bad_rows}


def figures(study):
    return study.report().to_dict()["figures"]
