"""Files that could put a label on the wrong item or rater without a word."""

import zipfile

import openpyxl
import pytest

from eyetoeye import EyetoeyeError
from tests.support.filing import bad_rows, new_study, rows, votes, written


def study_of(workspace, preset="rating-5"):
    study = new_study(workspace, preset)
    study.import_items({"id": n, "prompt": f"q{n}", "response": "r"} for n in range(1, 5))
    return study


def test_a_row_number_is_not_taken_for_the_item(workspace, tmp_path):
    study, file = study_of(workspace), written(tmp_path, "l.csv", "id,sample_id,rater,label\n1,3,ann,4\n")
    with pytest.raises(EyetoeyeError, match="'id' and 'sample_id' could be the item_id"):
        study.import_labels(file)
    study.import_labels(file, columns={"item_id": "sample_id"})
    assert votes(study) == [("3", "ann", "4")]


@pytest.mark.parametrize("heading", ["average", "Mean score", "majority_vote", "turn"])
def test_a_summary_column_does_not_become_a_person(workspace, tmp_path, heading):
    study, file = study_of(workspace), written(tmp_path, "l.csv", f"id,ann,meanwell,{heading}\n1,2,4,3\n")
    with pytest.raises(EyetoeyeError, match="--wide COLUMN"):
        study.import_labels(file)
    assert study.import_labels(file, wide={"ann": None, "meanwell": None}).labels == 2


def test_one_excluded_row_does_not_exclude_its_rater(workspace, tmp_path):
    study, header = study_of(workspace), "item_id,rater,value,excluded\n"
    with pytest.raises(EyetoeyeError, match="excluded in some rows only"):
        study.import_labels(written(tmp_path, "l.csv", f"{header}1,ann,2,FALSE\n2,ann,2,TRUE\n"))
    [note] = study.import_labels(written(tmp_path, "l.csv", f"{header}2,ann,2,TRUE\n")).notes
    assert note.endswith("excluded from the figures: ann.")


def test_the_newest_label_counts_in_a_log_that_runs_backwards(workspace, tmp_path):
    log = "item_id,rater,value,created_at\n1,ann,5,2026-02-01\n1,ann,1,2026-01-01\n"
    study, file = study_of(workspace), written(tmp_path, "l.csv", log)
    assert [study.import_labels(file).labels for _ in range(2)] == [2, 0]
    assert votes(study) == [("1", "ann", "5")]


def test_a_criterion_under_another_name_is_not_dropped_in_silence(workspace):
    study = study_of(workspace, "correctness-groundedness")
    result = study.import_labels([{"id": 1, "rater": "ann", "correctness": 1, "grounded": 0}])
    assert result.notes == ("The file has no labels for groundedness under that name.",)


def test_a_gold_verdict_is_not_shown_as_the_reference(workspace):
    study = new_study(workspace, "pass-fail")
    study.import_items([{"prompt": "q", "response": "r", "gold": "pass"}])
    [item] = rows(study.items())
    assert (item["gold"], item.get("reference")) == ("pass", None)


def test_a_tool_that_could_not_be_shown_is_a_bad_row(workspace):
    item = {"prompt": "q", "response": "r", "tools": [{"function": "search"}]}
    assert "list of definitions" in bad_rows(new_study(workspace).import_items, [item])[1]


def test_a_formula_whose_saved_result_is_empty_gives_an_empty_cell(workspace, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["prompt", "response"])
    book.active.append(["q", '=IFERROR(Z1,"")'])
    book.save(tmp_path / "plain.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "plain.xlsx") as plain,
        zipfile.ZipFile(tmp_path / "a.xlsx", "w") as saved,
    ):
        for name in plain.namelist():
            saved.writestr(name, plain.read(name).replace(b'<c r="B2">', b'<c r="B2" t="str">'))
    study = new_study(workspace)
    study.import_items(tmp_path / "a.xlsx")
    assert list(study.items()["response"]) == [""]


def test_the_kind_that_is_given_beats_a_guess_from_an_arena_voters_name(workspace):
    asked = {"role": "user", "content": "q"}
    sides = {f"conversation_{side}": [asked, {"role": "assistant", "content": side}] for side in "ab"}
    result = new_study(workspace, "pairwise").import_items(
        [sides | {"winner": "model_a", "judge": "judge_1"}], kind="human"
    )
    assert result.raters == {"judge_1": "human"}
