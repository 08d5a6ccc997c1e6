"""What users stored with a release opens whole, and what they wrote against it still runs.

Each folder in released/ was written by that release, from made-up texts and labels, and is never edited.
"""

import gzip
import json
from pathlib import Path

import duckdb
import pytest

import eyetoeye
from eyetoeye.api import people
from tests.support.filing import read_lines
from tests.support.interface import interface

RELEASES = sorted((Path(__file__).parent / "released").iterdir())
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
# A migration adds to these, or works them out anew.
DERIVED = {("migrations", "version"), ("migrations", "release"), ("items", "cluster")}


def unpacked(release, file):
    file.write_bytes(gzip.decompress((release / "database.gz").read_bytes()))
    return file


def stored(file, columns=None):
    """Each table's rows, as far as `columns` lists them by table; and that list."""
    with duckdb.connect(file, read_only=True) as sql:
        if columns is None:
            columns = {}
            for table, column in sql.sql(
                "SELECT table_name, column_name FROM duckdb_tables() JOIN duckdb_columns() USING (table_name)"
            ).fetchall():
                if (table, column) not in DERIVED:
                    columns.setdefault(table, []).append(f'"{column}"')
        query = "SELECT {} FROM {} ORDER BY ALL".format
        return {t: sql.sql(query(", ".join(names), t)).fetchall() for t, names in columns.items()}, columns


def contents(study):
    figures = [figure for figure in study.report().figures if figure.metric == "agreement"]
    return {
        "items": len(study.items()),
        "labels": len(study.labels()),
        "agreement": {f"{each.criterion} {each.rater}": [each.value, each.n] for each in figures},
    }


def test_every_row_of_a_released_database_is_still_there(release, db):
    before, columns = stored(unpacked(release, db))
    assert all(before.values())
    eyetoeye.connect(db).studies()
    assert stored(db, columns)[0] == before


def test_a_released_database_gives_its_figures_judges_and_sign_ins(release, db):
    seen, workspace = (
        json.loads((release / "contents.json").read_text()),
        eyetoeye.connect(unpacked(release, db)),
    )
    assert workspace.studies() == list(seen["studies"])
    for name, then in seen["studies"].items():
        study = workspace.study(name)
        judges = {judge.name: [judge.state, judge.done] for judge in study.judges()}
        assert contents(study) | {"judges": judges} == then
    assert workspace.study("pairs").plan.quotas == {"person-2": 12}
    assert len(workspace.study("pairs").judge_calls("few-shot")) == 60
    assert list(workspace.study("capitals").generations()["correct"]).count(1) == 5
    for cookie in (seen["cookie"], people.cookie_for_link(workspace, seen["link"])):
        assert people.person_with_cookie(workspace, cookie).name == "person-1"


def test_a_released_study_file_imports_whole(release, workspace, tmp_path):
    study = workspace.import_study(release / "pairs.study.jsonl")
    then = json.loads((release / "contents.json").read_text())["studies"]["pairs"]
    assert contents(study) | {"judges": then["judges"]} == then
    study.export(tmp_path / "again.jsonl", "study")
    for part in ("item", "label"):
        old, new = (
            [line[part] for line in read_lines(file) if part in line]
            for file in (release / "pairs.study.jsonl", tmp_path / "again.jsonl")
        )
        assert [{key: row[key] for key in was} for was, row in zip(old, new, strict=True)] == old


def test_every_released_name_argument_and_option_remains(release):
    assert set((release / "interface.txt").read_text().splitlines()) - interface() == set()
