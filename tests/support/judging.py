"""What the tests of judges share."""

import pytest

from eyetoeye.llm import client
from tests.support.stub import Stub, block


def picks_good(request):
    """Prefers the good response, wherever it is shown."""
    return "[[A]]" if block(request, "response_a").startswith("good") else "[[B]]"


@pytest.fixture(name="stub")
def impatient_stub(monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT_SECONDS", 0.01)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with Stub(picks_good) as stub:
        yield stub


def scored_study(workspace, count, name="scores", preset="rating-5"):
    study = workspace.create_study(name, preset=preset)
    study.import_items(
        {"id": f"id-{n}", "prompt": f"question {n}", "response": f"answer {n}"} for n in range(count)
    )
    return study


def number(request):
    return int(block(request, "prompt").split()[-1])


def judged(study, stub, name="j", **options):
    """Add a judge at the stub, run it, and give its status."""
    study.add_judge(name, **{"model": "stub-small", "base_url": stub.url} | options)
    [status] = study.run_judges(name)
    return status


def labels_of(study, rater="j"):
    labels = study.labels()
    return labels[labels["rater"] == rater].sort_values(["item_id", "criterion", "shown_first"])


def figure(study, metric, rater="j"):
    [found] = [each for each in study.report().figures if (each.metric, each.rater) == (metric, rater)]
    return found
