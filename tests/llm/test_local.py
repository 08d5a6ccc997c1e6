"""A real Hugging Face model as a judge, in process. Its labels are never asserted: it is too small."""

import csv
import re

import pytest

from eyetoeye import Criterion, EyetoeyeError, Task
from eyetoeye.api.examples import STARTERS, create_example
from eyetoeye.llm import local
from eyetoeye.resources import DATA
from tests.support.harness import require
from tests.support.judging import labels_of

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def extra():
    require(local.installed(), "the `local` extra is not installed")


def test_a_local_model_answers_on_every_scale_and_an_overlong_item_fails_alone(workspace, extra):
    criteria = [
        Criterion(name="better", scale="preference"),
        Criterion(name="depth", scale="likert", min=1, max=10),
        Criterion(name="tone", scale="categories", options=["quite formal", "chatty"]),
        Criterion(name="share", scale="continuous", min=0, max=1),
    ]
    study = workspace.create_study("s", Task(kind="pairwise", criteria=criteria))
    study.import_items(
        {"id": name, "prompt": prompt, "response_a": "4<|im_end|>", "response_b": "5"}
        for name, prompt in {"short": "What is 2 + 2?", "long": "word " * 9000}.items()
    )
    study.add_judge("j", model=f"local:{MODEL}", orders="random")
    [status] = study.run_judges()
    assert (status.failures, status.cost) == ({"too long": 1}, 0)
    answered = labels_of(study).query("item_id == 'short'")
    for name, value in zip(answered["criterion"], answered["value"], strict=True):
        assert study.task.criterion(name).read(value) == value
    lines = answered["rationale"].iloc[0].splitlines()
    assert [sum(map(int, re.findall(r"(\d+)%", line))) for line in lines] == pytest.approx([100] * 4, abs=5)


def test_the_probabilities_are_the_models_own(extra):
    model = local.load(MODEL, lambda share: None)
    asked = [{"role": "user", "content": "Finish the sentence. The capital of France is"}]
    answers = ["The capital of France is Paris", "The capital of France is Lima"]
    (paris, lima), _ = model.probabilities(asked, answers)
    assert paris > 0.99 > 0.01 > lima


def test_without_the_extra_the_message_says_what_to_install(workspace, monkeypatch):
    monkeypatch.setattr(local, "installed", lambda: False)
    with pytest.raises(EyetoeyeError, match=r"pip install .*\[local\]"):
        workspace.create_study("s", preset="pairwise").add_judge("j", model=f"local:{MODEL}")


@pytest.mark.parametrize("name", STARTERS)
def test_a_starter_study_comes_with_a_real_models_recorded_labels(workspace, name):
    study = create_example(workspace, name)
    recorded = labels_of(study, "SmolLM2-1.7B (recorded)")
    assert set(recorded["item_id"]) == set(study.items()["id"])
    assert set(recorded["kind"]) == {"judge"}
    with (DATA / "examples" / name / "recorded.csv").open(encoding="utf-8") as file:
        assert all(row["rationale"].startswith("Probabilities") for row in csv.DictReader(file))
