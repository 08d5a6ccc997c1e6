import json
import shlex

import numpy as np
import pytest
from scipy import stats
from typer.testing import CliRunner

from benchmarks.bench_delegation import WORLDS, outcomes
from eyetoeye import EyetoeyeError
from eyetoeye.api.views import item_views
from eyetoeye.cli import app
from tests.support.labelled import BINARY, LIKERT, PREFERENCE, half_sure, labelled, rows


def test_the_judge_takes_what_it_is_sure_of_and_the_export_names_each_source(workspace):
    study = half_sure(workspace)
    [found] = study.delegate("judge", 0.1)
    assert (found.threshold, found.share, found.n, found.error) == (0.9, 0.6, 100, 0)
    assert (found.taken, found.rest) == (60, 40)
    assert found.headline == "judge can do 60% of the work, with an error of at most 10%."
    options = {"labels_from": ["humans", "judge"], "max_error": 0.1}
    merged = study.to_frame("wide", **options)
    sources = merged["correct_label_source"].fillna("none")
    assert list(sources) == ["human"] * 100 + (["judge"] * 3 + ["none"] * 2) * 20
    assert list(merged["correct_label"].isna()) == list(sources == "none")
    assert len(study.to_frame("kto", **options)) == 160
    # Alone, this slice has too few labels for any threshold.
    sliced = study.to_frame("wide", where={"part": "late"}, **options)
    assert list(sliced["correct_label_source"].fillna("none")) == list(sources[100:])


def test_the_rest_is_dealt_among_people_and_a_wrong_name_sends_nothing(workspace):
    study = half_sure(workspace)
    for name in ("bo", "cy"):
        workspace.invite(name, studies=[study.name])
    with pytest.raises(EyetoeyeError, match="'di' cannot label this study"):
        study.send_rest("judge", 0.1, ["bo", "di"])
    assert item_views.waiting(study) == {}
    for _ in range(2):
        assert study.send_rest("judge", 0.1, ["bo", "cy"]) == {"bo": 20, "cy": 20}
    assert item_views.waiting(study) == {"bo": 20, "cy": 20}
    with workspace._store.held() as held, held.read() as sql:
        sent = sql.execute("SELECT id FROM sent_items JOIN items ON key = item_key").fetchall()
    assert sorted(sent) == [(f"i{n}",) for n in range(100, 200) if n % 5 > 2]


def test_the_command_gives_json_and_the_merged_file(workspace, tmp_path):
    study, file = half_sure(workspace), tmp_path / "merged.jsonl"
    line = f"--db {workspace.path} delegate {study.name} judge --max-error 0.1 --json -o {file}"
    [found] = json.loads(CliRunner().invoke(app, shlex.split(line), catch_exceptions=False).stdout)
    expected = {"criterion": "correct", "judge": "judge", "threshold": 0.9, "share": 0.6, "n": 100}
    assert found.items() >= expected.items()
    assert file.read_text().count('"correct_label_source":"judge"') == 60


@pytest.mark.parametrize(("size", "errors"), [(21, 0), (22, 0), (100, 5), (100, 6), (300, 22), (300, 23)])
def test_one_level_of_confidence_is_one_exact_binomial_test(workspace, size, errors):
    study = labelled(workspace, BINARY, {"ann": ["no"] * errors + ["yes"] * (size - errors)})
    study.import_labels(rows(BINARY, "judge", ["yes"] * size, confidence=1))
    passes = stats.binom.cdf(errors, size, 0.1) <= 0.1
    assert study.delegate("judge", 0.1)[0].threshold == (1 if passes else None)


def test_the_labels_of_one_prompt_count_once(workspace):
    people = {name: ["yes"] * 100 for name in ("ann", "bo", "cy")}
    study = labelled(workspace, BINARY, people, lambda n: {"prompt": f"Prompt {n % 10}"})
    study.import_labels(rows(BINARY, "judge", ["yes"] * 100, confidence=1))
    [found] = study.delegate("judge", 0.1)
    assert (found.threshold, found.share) == (None, 0)
    assert "labelled 10 of its prompts" in str(found)


@pytest.mark.parametrize(("of_people", "of_judge"), [({"stream": "targeted"}, {}), ({}, {"tuned_on": True})])
def test_targeted_labels_and_tuning_items_are_no_evidence(workspace, of_people, of_judge):
    study = labelled(workspace, BINARY, {"ann": [None] * 400})
    study.import_labels(rows(BINARY, "ann", ["yes"] * 100, **of_people))
    study.import_labels(rows(BINARY, "judge", ["yes"] * 100, confidence=1, **of_judge))
    study.import_labels(rows(BINARY, "judge", [None] * 100 + ["yes"] * 300, confidence=1))
    [found] = study.delegate("judge", 0.1)
    assert found.threshold is None
    assert found.n < 5


@pytest.mark.parametrize(("drawn", "n"), [("by:judge", 200), ("by-label", 0)])
def test_a_sample_that_is_rich_in_easy_items_does_not_flatter_the_judge(workspace, drawn, n):
    """It errs on 12% of its 900 passes and on none of its 100 fails: 10.8% in all, and 6% of the sample."""
    study = labelled(workspace, BINARY, {"ann": [None] * 1000})
    study.import_labels(rows(BINARY, "judge", ["no"] * 100 + ["yes"] * 900, confidence=1))
    study.import_labels(rows(BINARY, "ann", ["no"] * 112 + ["yes"] * 88), drawn=drawn)
    [strict], [lax] = study.delegate("judge", 0.1), study.delegate("judge", 0.2)
    assert (strict.threshold, strict.n) == (None, n)
    assert lax.error == (pytest.approx(0.108) if n else None)


def test_orders_and_repeats_give_a_confidence(workspace):
    pairs = labelled(workspace, PREFERENCE, {"ann": "a" * 100})
    pairs.import_labels(rows(PREFERENCE, "judge", "a" * 100, shown_first="a"))
    pairs.import_labels(rows(PREFERENCE, "judge", "a" * 70 + "b" * 30, shown_first="b"))
    assert [(each.threshold, each.share) for each in pairs.delegate("judge", 0.1)] == [(1, 0.7)]
    scores = labelled(workspace, LIKERT, {"ann": [4] * 80 + [1] * 20, "judge": [4] * 100})
    assert "Its labels have no confidence" in str(scores.delegate("judge", 0.1)[0])
    for repeat, same in enumerate([80, 80, 50], 1):
        scores.import_labels(rows(LIKERT, "judge", [4] * same + [2] * (100 - same), repeat=repeat))
    assert [(each.threshold, each.share) for each in scores.delegate("judge", 0.1)] == [(0.75, 0.8)]


def test_mistakes_are_named(workspace):
    study = half_sure(workspace)
    for error in (0, 10, np.nan):
        with pytest.raises(EyetoeyeError, match=r"such as 0\.1 for 10%"):
            study.delegate("judge", error)
    with pytest.raises(EyetoeyeError, match="no judge named 'ann'"):
        study.delegate("ann", 0.1)
    with pytest.raises(EyetoeyeError, match="is for one judge"):
        study.to_frame("wide", max_error=0.1)
    with pytest.raises(EyetoeyeError, match="no use for max_error"):
        study.to_frame("labels", max_error=0.1)


def test_the_promise_holds_at_its_boundary_and_a_good_judge_gets_most_of_the_work():
    kept, without_a_test, _ = outcomes(WORLDS["the same, prompts of 1 to 12 items"], 150)
    assert without_a_test < 0.5 < 0.87 < kept
    assert outcomes(WORLDS["the same, 500 labels"], 30)[2] > 0.55
