"""Data that would make a judge or a person look better or worse than they are."""

import pytest

from eyetoeye import EyetoeyeError, Task
from eyetoeye.api.reporting import people
from tests.labelled import BINARY, LIKERT, PREFERENCE, flags, labelled, rows

COMPARATIVE = LIKERT | {"comparative": True}


def pairs_rated_on(workspace, criterion, count):
    study = workspace.create_study("pairs", Task(kind="pairwise", criteria=[criterion]))
    study.import_items(
        {"id": f"i{n}", "prompt": f"Prompt {n}", "response_a": "one", "response_b": "two"}
        for n in range(count)
    )
    return study


def test_pairs_on_which_a_judge_contradicts_itself_are_counted_and_fail_the_gate(workspace):
    study, truth = pairs_rated_on(workspace, BINARY, 200), ["yes", "no"] * 100
    study.import_labels(rows(BINARY, "ann", truth) + rows(BINARY, "bo", truth))
    for side, answer in (("a", "yes"), ("b", "no")):
        study.import_labels(rows(BINARY, "judge", truth[:40] + [answer] * 160, shown_first=side))
    report = study.report()
    assert report.figure("failure_rate", "judge").value == 0.8
    assert "160 items on which its answer changed" in report.figure("agreement", "judge").note
    assert "80% of the items still need people" in report.verdicts[0].advice
    with pytest.raises(EyetoeyeError, match="no verdict on 80%"):
        report.fail_under({"kappa": 0.9})


def test_the_leaderboard_and_the_bias_part_name_a_judges_failures(workspace):
    models = {"model_a": "m", "model_b": "n"}
    study = labelled(workspace, PREFERENCE, {"judge": ["a"] * 4 + [""] * 6}, lambda n: models)
    bias, leaderboard = study.report().to_html().split("Bias of judge")[1].split("Leaderboard, with judge")
    assert "6 items with a failed call" in bias
    assert "6 items with a failed call" in leaderboard


def test_comparative_scores_are_checked_for_position_and_not_for_leniency(workspace):
    study = pairs_rated_on(workspace, COMPARATIVE, 60)
    study.import_labels(rows(COMPARATIVE, "ann", "24" * 30) + rows(COMPARATIVE, "judge-a", "12" * 30))
    study.import_labels(rows(COMPARATIVE, "judge-first", "1" * 60, shown_first="a"))
    study.import_labels(rows(COMPARATIVE, "judge-first", "5" * 60, shown_first="b"))
    report = study.report()
    assert "position" in flags(report, "judge-first")
    assert flags(report, "judge-a") <= {"spread"}


def test_one_item_with_text_does_not_show_that_a_judge_copies_the_length(workspace):
    study = labelled(workspace, PREFERENCE, {"nobody": [None]}, lambda n: {"response_a": "much longer"})
    labels = [row for rater in ("ann", "bo", "judge") for row in rows(PREFERENCE, rater, "ab" * 50)]
    study.import_labels(labels, create_items=True)
    assert study.report().verdicts[0].outcome == "not enough evidence yet"


def test_runs_that_tie_for_opposite_reasons_do_not_agree(workspace):
    study = labelled(workspace, PREFERENCE, {"ann": "aaa"})
    for repeat, picks in enumerate(("ab", "ba")):
        for side, pick in zip("ab", picks, strict=True):
            study.import_labels(rows(PREFERENCE, "judge", pick * 3, shown_first=side, repeat=repeat))
    again = study.report().figure("self_agreement", "judge")
    assert (again.value, again.n) == (0, 6)


def test_failures_move_the_fingerprint_and_stop_counting_once_replaced(workspace):
    study = labelled(workspace, PREFERENCE, {"ann": "abab"})
    study.import_labels(rows(PREFERENCE, "judge", "abab", shown_first="a"))
    before = study.report().to_dict()["fingerprint"]
    study.import_labels(rows(PREFERENCE, "judge", ["", ""], shown_first="b"))
    assert study.report().to_dict()["fingerprint"] != before
    study.import_labels(rows(PREFERENCE, "judge", "abab"))
    failures = study.report().figure("failure_rate", "judge")
    assert (failures.value, failures.n) == (0, 4)


def test_a_fixed_layout_is_not_passed_off_as_a_persons_side_bias(workspace):
    study = labelled(workspace, PREFERENCE, {"nobody": [None] * 20})
    study.import_labels(rows(PREFERENCE, "ann", "a" * 18 + "bb", shown_first="a"))
    for rater in ("ann", "humans"):
        assert "not shuffled" in study.report().figure("first_position_rate", rater).note
    assert people(study)["first_position_rate"].isna().all()
