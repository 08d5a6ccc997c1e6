"""What a crowd's workers are given, and what the researcher does with them."""

from collections import Counter

import pytest
from pandas.testing import assert_frame_equal

from eyetoeye import EyetoeyeError
from eyetoeye.api.people import people
from eyetoeye.api.teamwork import completion
from tests.support.crowd import crowd_study, finished, worker
from tests.support.labelling import Tab, pair_study


def numbers(ids):
    return {int(each.rpartition("-")[2]) for each in ids}


@pytest.fixture
def reviewed(workspace):
    """Three good workers, one who is always wrong, and one who gave up, all on the same items."""
    study = crowd_study(workspace, pay="£2 each")
    study.change_plan(labels_per_item=5)
    for name in ("PID1", "PID2", "PID3"):
        finished(workspace, study, name)
    finished(workspace, study, "PIDBAD", "bad")
    worker(workspace, study, "PIDGONE")
    return study


@pytest.mark.parametrize(
    ("plan", "counts"),
    [
        ({}, [2] * 12),
        ({"labels_per_item": 3, "quota": 1, "gold_share": 0.5}, [3] * 8),
        ({"labels_per_item": 1}, [2] * 12),
    ],
)
def test_every_worker_gets_every_check_and_the_full_number_whatever_the_plan(workspace, plan, counts):
    study = crowd_study(workspace)
    study.change_plan(**plan)
    checks, shifts = numbers(study.crowd.checks), [finished(workspace, study, f"w{n}") for n in range(6)]
    assert all(len(set(shift)) == 6 and checks < set(shift) for shift in shifts)
    ordinary = Counter(number for shift in shifts for number in shift if number not in checks)
    assert list(ordinary.values()) == counts
    assert not ordinary.keys() & numbers(study.crowd.practice)
    assert len({tuple(number in checks for number in shift) for shift in shifts}) > 1


def test_a_worker_whose_lease_ran_out_or_whose_items_were_removed_can_still_finish(workspace):
    study = crowd_study(workspace, items=12)
    study.change_plan(labels_per_item=1, lease_minutes=1e-9)
    slow = worker(workspace, study, "slow")
    done = slow.label(3)
    finished(workspace, study, "quick")
    gone = next(number for number in range(4, 16) if number not in done)
    study.remove_items([f"secret-id-{gone}"])
    back = Tab(workspace, study, slow.annotator.person)
    assert len(back.label()) == 10
    assert back.reply["progress"]["left"] == 0


def test_workers_do_not_each_add_the_whole_study_to_what_is_planned(workspace):
    study = crowd_study(workspace)
    for name in ("w1", "w2"):
        finished(workspace, study, name)
    assert (completion(study).labels_done, completion(study).labels) == (8, 16)


def test_the_table_gives_checks_and_agreement_without_the_checks(reviewed):
    table = reviewed.workers().set_index("worker_id")
    assert list(table["status"]) == ["finished"] * 4 + ["started"]
    assert list(table["checks_passed"]) == [2, 2, 2, 0, 0]
    assert list(table["agreement"][:4]) == pytest.approx([2 / 3, 2 / 3, 2 / 3, 0])
    assert list(table["agreement_n"]) == [12, 12, 12, 12, 0]
    assert list(table["labelled"]) == [4, 4, 4, 4, 0]
    assert list(table["minutes"] > 0) == [True] * 4 + [False]
    reviewed.exclude_workers("pidbad")
    assert list(reviewed.workers()["agreement"][:4]) == [1, 1, 1, 0]


def test_the_methods_state_recruitment_and_exclusions_without_an_id(reviewed):
    assert "No worker was excluded; 1 failed a check and 1 did not finish." in reviewed.report().to_html()
    reviewed.exclude_workers(["PIDBAD", "PIDGONE"])
    text = reviewed.report().to_html()
    assert "5 crowd workers, recruited through Prolific (pay: £2 each), gave consent." in text
    assert "label 4 items, mixed with 2 attention checks, after 2 practice items with feedback." in text
    assert "exclude 2 workers, of whom 1 failed a check and 1 did not finish." in text
    assert "PID1" not in text
    assert "No rater was excluded" not in text


def test_commands_open_review_and_print_ids_to_paste(reviewed, cli, tmp_path):
    (tmp_path / "consent.txt").write_text("Änd so?", encoding="utf-8")
    assert (
        "5 of 7 places"
        in cli("crowd", "open", "pairs", "--cap", "7", "--consent", tmp_path / "consent.txt").stdout
    )
    assert reviewed.crowd.consent == "Änd so?"
    assert "'nobody'" in cli("crowd", "exclude", "pairs", "PID1,nobody", ok=False).stderr
    cli("crowd", "approve", "pairs", "--passed")
    assert cli("crowd", "workers", "pairs", "--ids", "approved").stdout == "PID1,PID2,PID3\n"
    assert "0 of 2" in cli("crowd", "workers", "pairs").stdout


def test_the_team_page_opens_a_link_and_reviews_workers(workspace, form):
    study = pair_study(workspace, 3)
    form.open("team", study="pairs", tab="Crowd")
    form.widget("Consent text").set_value("Agree?")
    form.press("Open the link")
    assert "the study has 3" in form.text
    form.widget("Items for each worker").set_value(2)
    form.press("Open the link")
    for name in ("w1", "w2"):
        finished(workspace, study, name)
    form.run()
    form.set("Workers to review", [study.workers()["rater"][1]])
    form.press("Exclude")
    form.press("Approve the 1 who passed")
    assert list(study.workers()["status"]) == ["approved", "excluded"]
    form.press("Close the link")
    assert "The link is closed, with 1 of 30 places taken" in form.text


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"checks": 3}, "has 4 gold items"),
        ({"checks": ["secret-id-9"]}, "no item 'secret-id-9' with text and a gold label"),
        ({"checks": ["secret-id-0"], "practice": ["secret-id-0"]}, "only once"),
        ({"checks": -1}, "checks"),
        ({"items": 13}, "the study has 12"),
        ({"consent": " "}, "consent"),
        ({"return_url": "javascript:x"}, "https://"),
    ],
)
def test_settings_that_cannot_work_are_refused_with_their_cause(workspace, settings, cause):
    study = crowd_study(workspace)
    before = study.crowd
    with pytest.raises(EyetoeyeError, match=cause):
        study.open_crowd(**settings)
    assert study.crowd == before


def test_the_design_is_fixed_once_a_worker_has_begun_unless_they_are_erased(workspace):
    study = crowd_study(workspace)
    finished(workspace, study, "trial")
    study.open_crowd(checks=2, practice=2, cap=3)
    with pytest.raises(EyetoeyeError, match="Workers have begun"):
        study.open_crowd(items=5)
    workspace.erase("trial", with_labels=True)
    study.open_crowd(items=5)
    assert len(finished(workspace, study, "trial")) == 7


def test_a_copy_keeps_the_workers_and_a_pseudonymous_file_has_no_id_or_code(workspace, reviewed, tmp_path):
    reviewed.approve_workers("PID1")
    reviewed.exclude_workers("PIDBAD")
    copy = workspace.copy_study("pairs", "copy")
    assert copy.crowd == reviewed.crowd
    assert_frame_equal(copy.workers(), reviewed.workers())
    assert copy.open_crowd() != reviewed.open_crowd()
    reviewed.export(file := tmp_path / "study.jsonl", "study", pseudonymise=True)
    assert not [word for word in ("PID", "DONE42", "worker-") if word in file.read_text(encoding="utf-8")]
    assert list(workspace.import_study(file, name="shared").workers()["checks_passed"]) == [2, 2, 2, 0, 0]


@pytest.mark.duckdb
def test_erasing_an_id_or_deleting_the_study_leaves_no_trace_of_it(workspace, reviewed):
    workspace.copy_study("pairs", "copy")
    assert workspace.erase("pidbad").studies == ("pairs", "copy")
    assert b"PIDBAD" not in workspace.path.read_bytes()
    assert list(reviewed.workers()["labelled"]) == [4, 4, 4, 4, 0]
    workspace.delete_study("copy")
    assert len(people(workspace)) == 4
    workspace.delete_study("pairs")
    assert people(workspace) == []
    assert b"PID1" not in workspace.path.read_bytes()
