"""Paths into nested rows, and items with no prompt."""

import json

import pandas as pd
import pytest

from eyetoeye import EyetoeyeError
from eyetoeye.files.tables.paths import useful_paths
from tests.support.filing import bad_rows, new_study, rows, votes

NESTED = [
    {"id": n, "call": {"turns": [{"say": f"q{n}"}, {"say": f"a{n}"}], "gen.ai": {"m": "m1"}, "ms": 7}}
    | {"review": {"by": "ann", "stars": n}}
    for n in (1, 2)
]
TEXTS = {"prompt": "call.turns.0.say", "response": "call.turns.-1.say", "model": "call.gen.ai.m"}


@pytest.mark.parametrize("as_csv", [False, True])
def test_paths_serve_as_columns_and_what_they_take_is_no_metadata(workspace, tmp_path, as_csv):
    study, file = new_study(workspace), tmp_path / "nested.csv"
    pd.DataFrame(NESTED).to_csv(file, index=False)
    columns = TEXTS | {"rater": "review.by", "value": "review.stars"}
    study.import_items(file if as_csv else NESTED, columns=columns)
    assert rows(study.items(), "prompt", "response", "model") == [("q1", "a1", "m1"), ("q2", "a2", "m1")]
    assert votes(study) == [("1", "ann", "1"), ("2", "ann", "2")]
    kept = json.dumps(rows(study.items()))
    assert "ms" in kept
    assert "ann" not in kept


def test_a_path_that_leads_nowhere_is_an_unknown_column_or_a_bad_row(workspace):
    study = new_study(workspace)
    with pytest.raises(EyetoeyeError, match=r"call\.turns\.5\.say"):
        study.import_items(NESTED, columns=TEXTS | {"response": "call.turns.5.say"})
    assert bad_rows(study.import_items, [*NESTED, {"call": {}}], columns=TEXTS) == {3: "it has no prompt"}


def test_the_useful_paths_come_shortest_first():
    assert useful_paths([{"a": "x", "b": {"c": [1, 2, 3], "d": 1}}]) == ["b.c", "b.d", "b.c.0", "b.c.-1"]


def test_items_with_no_prompt_are_announced_and_each_is_a_cluster(workspace):
    study = new_study(workspace, "pairwise")
    pairs = [{"id": n, "response_a": f"x{n}", "response_b": "y"} for n in range(40)]
    pairs = [pair | {"ann": "a", "bob": "ab"[pair["id"] % 3 == 0]} for pair in pairs]
    result = study.import_items(pairs, wide={"ann": "human", "bob": "human"})
    assert "The items have no prompt" in result.notes[0]
    asked = new_study(workspace, "pairwise")
    asked.import_items([p | {"prompt": str(p["id"])} for p in pairs], wide={"ann": "human", "bob": "human"})
    assert study.report().to_dict()["figures"] == asked.report().to_dict()["figures"]


def test_a_prompt_under_an_unknown_heading_is_asked_about_and_not_taken_for_metadata(workspace):
    study = new_study(workspace)
    rows = [{"Was gefragt wurde": f"What is {n} squared?", "response": str(n * n)} for n in range(3)]
    with pytest.raises(EyetoeyeError, match="needs a column for prompt, and 'Was gefragt wurde' may be it"):
        study.import_items(rows)
    assert study.import_items(rows, columns={"prompt": ""}).items == 3
