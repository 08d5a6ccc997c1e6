"""What the report concludes: verdicts, biases, the leaderboard, and judge against judge."""

import numpy as np
import pytest

from eyetoeye import EyetoeyeError
from tests.labelled import BINARY, CATEGORIES, LIKERT, PREFERENCE, flags, labelled, noisy, public_study, rows

OPEN = "not enough evidence yet"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def verdicts(study):
    return {verdict.judge: verdict for verdict in study.report().verdicts}


@pytest.mark.parametrize(
    ("criterion", "choices"), [(PREFERENCE, "ab"), (LIKERT, "12345")], ids=["pairs", "scores"]
)
def test_a_good_judge_can_stand_in_and_a_poor_one_cannot(workspace, rng, criterion, choices):
    truth = rng.choice(list(choices), 200)
    cares = {"ann": 0.9, "bo": 0.9, "cy": 0.9, "judge-good": 0.95, "judge-poor": 0.35, "judge-coin": 0}
    found = verdicts(
        labelled(workspace, criterion, {r: noisy(rng, truth, choices, c) for r, c in cares.items()})
    )
    assert [each.outcome for each in found.values()] == ["can stand in", "cannot stand in", "cannot stand in"]


def test_a_judge_that_always_says_3_passes_the_test_on_stories_but_is_not_endorsed(workspace, shared):
    study = public_study(workspace, shared, "stories")
    study.import_labels(
        {"item_id": item, "rater": "three", "kind": "judge", "criterion": criterion.name, "value": 3}
        for item in study.items()["id"]
        for criterion in study.task.criteria
    )
    report = study.report()
    for verdict in report.verdicts:
        assert report.figure("alt_test_winning_rate", verdict.judge, criterion=verdict.criterion).value >= 0.5
        if verdict.judge == "three":
            assert verdict.outcome == "cannot stand in"
        else:
            assert (verdict.outcome, "too inconsistent" in verdict.summary) == (OPEN, True)


def test_picking_the_longer_response_is_not_endorsed_even_where_people_do_it(workspace, rng):
    longer = rng.choice(["a", "b"], 90)
    raters = {name: noisy(rng, longer, "ab", 0.9) for name in ("ann", "bo", "cy")}
    raters |= {"judge": longer, "judge-nearly": noisy(rng, longer, "ab", 0.95)}
    found = verdicts(
        labelled(workspace, PREFERENCE, raters, lambda n: {f"response_{longer[n]}": "a long one"})
    )
    assert (found["judge"].outcome, "longer response" in found["judge"].summary) == ("cannot stand in", True)
    assert found["judge-nearly"].outcome != "can stand in"


def test_an_open_verdict_says_what_to_collect_and_collecting_it_helps(workspace, rng):
    truth = list(rng.choice(["yes", "no"], 40))
    study = labelled(workspace, BINARY, {"ann": truth[:10], "judge": truth})
    verdict = verdicts(study)["judge"]
    assert (verdict.outcome, verdict.more_labels, verdict.more_people) == (OPEN, 50, 2)

    study.import_labels(rows(BINARY, "ann", truth))
    verdict = verdicts(study)["judge"]
    assert (verdict.outcome, verdict.more_labels, verdict.more_people) == (OPEN, 30, 1)
    assert "beats the trivial baselines, but with one person" in verdict.summary

    study.import_labels(rows(BINARY, "bo", truth[:30]))
    assert verdicts(study)["judge"].outcome == "can stand in"


def test_one_person_is_enough_to_reject_a_judge_that_loses_to_a_constant(workspace, rng):
    raters = {"ann": rng.choice(["yes", "no"], 100, p=[0.9, 0.1]), "judge": rng.choice(["yes", "no"], 100)}
    verdict = verdicts(labelled(workspace, BINARY, raters))["judge"]
    assert (verdict.outcome, verdict.summary) == (
        "cannot stand in",
        "It does no better than always answering “yes”.",
    )


def test_chatgpts_position_bias_on_llmbar_is_flagged_and_gpt_4s_is_not(workspace, shared):
    report = public_study(workspace, shared, "llmbar").report()
    assert "position" in flags(report, "chatgpt")
    assert "position" not in flags(report, "gpt-4")
    [pair] = report.to_dict()["comparisons"]
    assert (pair["first"], pair["lead"]["n"]) == ("gpt-4", 99)
    assert pair["lead"]["value"] == pytest.approx(89 / 99 - 56 / 99)
    assert pair["p"] < 0.001


def test_gpt_4_favours_itself_on_mtbench_and_the_correction_removes_that(workspace, shared):
    study = public_study(workspace, shared, "mtbench")
    report = study.report()
    assert "self_preference" in flags(report, "gpt-4")
    wanted = [("win_rate", "gpt-4"), ("win_rate", "humans"), ("win_rate_corrected", "gpt-4")]
    assert [round(report.figure(*each, subject="gpt-4").value, 2) for each in wanted] == [0.85, 0.73, 0.73]
    [verdict] = report.verdicts
    assert (verdict.outcome, verdict.more_labels > 0, verdict.more_people > 0) == (OPEN, True, True)

    study.set_family("gpt-4", ["llama-13b"])
    assert "self_preference" not in flags(study.report(), "gpt-4")
    with pytest.raises(EyetoeyeError, match="no model named 'gpt4'"):
        study.set_family("gpt-4", ["gpt4"])


def test_a_leaning_that_people_share_is_no_bias(workspace, rng):
    longer, bold = rng.choice(["a", "b"], (2, 300))

    def item(n):
        texts = {
            side: ("**x** " if side == bold[n] else "  x   ") + "word " * (side == longer[n]) for side in "ab"
        }
        return {f"response_{side}": f"A{text}." for side, text in texts.items()}

    liked = noisy(rng, longer, "ab", 0.5)
    raters = {
        "ann": liked,
        "judge-fair": noisy(rng, liked, "ab", 0.97),
        "judge-long": longer,
        "judge-bold": bold,
    }
    report = labelled(workspace, PREFERENCE, raters, item).report()
    assert report.figure("longer_rate", "judge-fair").above(0.5)
    assert (flags(report, "judge-fair"), flags(report, "judge-long")) == (set(), {"length"})
    assert "bold" in flags(report, "judge-bold")


def test_one_order_alone_does_not_pass_a_better_first_response_off_as_position_bias(workspace):
    better = ["a"] * 50 + ["b"] * 10
    study = labelled(workspace, PREFERENCE, {"ann": better})
    study.import_labels(rows(PREFERENCE, "judge", better, shown_first="a"))
    study.import_labels(rows(PREFERENCE, "judge-first", "a" * 60, shown_first="a"))
    report = study.report()
    assert ("position" in flags(report, "judge"), "position" in flags(report, "judge-first")) == (False, True)


def test_leniency_a_narrow_scale_and_self_preference_are_told_apart_on_scores(workspace, rng):
    human, own = rng.integers(1, 5, 200), np.arange(200) % 2
    raters = {
        "ann": human,
        "judge-kind": human + 1,
        "judge-flat": human.clip(2, 3),
        "judge-vain": human + own,
    }
    study = labelled(workspace, LIKERT, raters, lambda n: {"model": f"m{own[n]}"})
    for judge in ("judge-kind", "judge-vain"):
        study.set_family(judge, ["m1"])
    report = study.report()
    assert (flags(report, "judge-kind"), flags(report, "judge-flat")) == ({"leniency"}, {"spread"})
    assert report.figure("self_preference_excess", "judge-vain").value == pytest.approx(1)
    assert report.figure("spread_excess", "judge-flat").value == pytest.approx(
        human.clip(2, 3).std() - human.std()
    )


def test_a_judge_that_uses_few_categories_is_flagged(workspace, rng):
    raters = {"ann": rng.choice(CATEGORIES["options"], 100), "judge": rng.choice(["warm", "cold"], 100)}
    assert flags(labelled(workspace, CATEGORIES, raters).report(), "judge") == {"spread"}


def test_a_tie_is_half_a_win_and_a_model_never_plays_itself(workspace):
    pairs = [("x", "y"), ("y", "x"), ("x", "y"), ("x", "x")]
    raters = {"ann": ["a", "a", "tie", "a"], "bo": ["a", "b"]}
    study = labelled(
        workspace, PREFERENCE, raters, lambda n: {"model_a": pairs[n][0], "model_b": pairs[n][1]}
    )
    found = study.report().figure("win_rate", "humans", subject="x")
    assert (found.value, found.n) == (pytest.approx(2 / 3), 3)


def test_a_judge_that_fails_on_bad_answers_does_not_lift_the_corrected_score(workspace):
    human = ["yes", "no"] * 20
    raters = {"ann": human, "judge": ["yes", ""] * 100}
    report = labelled(workspace, BINARY, raters, lambda n: {"model": "m"}).report()
    assert report.figure("mean_score", "judge", subject="m").value == 1
    assert report.figure("mean_score_corrected", "judge", subject="m").value == pytest.approx(0.5)
