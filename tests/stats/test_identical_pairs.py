"""Pairs that are tied without asking are no part of a draw, or of the work to divide."""

import pytest

from eyetoeye import Criterion, Task

TASK = Task(kind="pairwise", criteria=[Criterion(name="better", scale="preference")])
VALUES = ["tie"] * 100 + ["a"] * 240 + ["b"] * 60


def tied_study(workspace, name="s", marked=True):
    study = workspace.create_study(name, TASK)
    study.import_items(
        [
            {"id": str(n), "prompt": f"q{n}", "model_a": "x", "model_b": "y", "response_a": "one"}
            | {"response_b": "one" if n < 100 else "two"}
            | ({"tied_as_identical": True} if marked and n < 100 else {})
            for n in range(400)
        ]
    )
    return study


def rows(rater, kind, numbers, **more):
    return [{"item_id": str(n), "rater": rater, "kind": kind, "value": VALUES[n], **more} for n in numbers]


@pytest.mark.parametrize("judged", [range(400), range(100, 400)])
def test_a_draw_by_the_judge_need_not_reach_them(workspace, judged):
    study = tied_study(workspace)
    study.import_labels(rows("gpt", "judge", judged))
    study.import_labels(rows("ann", "human", range(310, 370)), drawn="by:gpt")
    report = study.report()
    found = report.figure("win_rate", "humans", subject="x")
    assert found.value == pytest.approx((50 + 240) / 400)
    assert "say nothing of" not in found.note
    assert "(“a”: 30 of 240; “b”: 30 of 60)" in report.methods


@pytest.mark.parametrize("judged", [range(100), ()])
def test_a_delegation_does_not_count_them(workspace, judged):
    study = tied_study(workspace)
    study.import_labels(rows("gpt", "judge", [*judged, *range(100, 250)], confidence=0.9))
    study.import_labels(rows("gpt", "judge", range(250, 400)))
    study.import_labels(rows("ann", "human", range(100, 400, 3)))
    [found] = study.delegate("gpt", 0.1)
    assert (found.share, found.taken, found.rest, found.notes) == (0.5, 100, 100, ())


def test_the_fingerprint_tells_whether_they_count(workspace):
    prints = set()
    for marked in (True, False):
        study = tied_study(workspace, str(marked), marked)
        study.import_labels(rows("ann", "human", range(100, 400)))
        prints.add(study.report().to_dict()["fingerprint"])
    assert len(prints) == 2
