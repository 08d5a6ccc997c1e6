import pandas as pd
import pytest

import eyetoeye


def study_with(workspace, *criteria):
    task = {"kind": "single", "criteria": [{"name": name, "scale": "binary"} for name in criteria]}
    study = workspace.create_study("s", eyetoeye.Task.model_validate(task))
    study.import_items(pd.DataFrame({"id": list("abc"), "prompt": list("abc"), "response": "r"}))
    return study


def judged(**columns):
    return pd.DataFrame({"item_id": list("abc"), "rater": "gpt", "value": "yes"} | columns)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_a_confidence_comes_back_out_and_adds_nothing_when_imported_again(workspace, tmp_path, ending):
    study = study_with(workspace, "ok")
    study.import_labels(judged(Confidence=["0,25", "80%", ""]))
    assert study.labels()["confidence"].fillna(-1).tolist() == [0.25, 0.8, -1]
    study.export(file := tmp_path / f"labels.{ending}")
    assert study.import_labels(file).labels == 0


def test_a_whole_study_keeps_confidences(workspace, tmp_path):
    study = study_with(workspace, "ok")
    study.import_labels(judged(confidence=[0, 0.5, 1]))
    study.export(file := tmp_path / "study.jsonl", "study")
    assert workspace.import_study(file, name="copy").labels()["confidence"].tolist() == [0, 0.5, 1]


def test_a_judges_labels_can_be_given_their_confidences_later(workspace):
    study = study_with(workspace, "ok")
    study.import_labels(judged())
    study.import_labels(judged(confidence=[0.1, 0.2, 0.3]))
    assert study.labels()["confidence"].tolist() == [0.1, 0.2, 0.3]


def test_a_stray_confidence_is_refused_and_another_scale_is_left_unread(workspace):
    study = study_with(workspace, "ok")
    with pytest.raises(eyetoeye.EyetoeyeError, match=r"confidence must be a number from 0 to 1, not '1\.5'"):
        study.import_labels(judged(confidence=[0.1, 1.5, 0.3]))
    result = study.import_labels(judged(confidence=[1, 4, 5]))
    assert "Not read: confidence, since a confidence is a number from 0 to 1." in result.notes
    assert study.labels()["confidence"].isna().tolist() == [True] * 3


def test_a_criterion_may_be_called_confidence(workspace):
    study = study_with(workspace, "ok", "confidence")
    study.import_labels(judged(ok="yes", confidence=["yes", "no", "yes"]).drop(columns="value"))
    labels = study.labels()
    assert labels.query("criterion == 'confidence'")["value"].tolist() == ["yes", "no", "yes"]
    assert labels["confidence"].isna().all()
