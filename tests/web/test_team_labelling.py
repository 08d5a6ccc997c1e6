"""The labelling page in real Chromium, while other tabs and people work on the same study."""

import pytest
from playwright.sync_api import expect

import eyetoeye
from eyetoeye import Criterion, Task
from eyetoeye.api import labelling
from eyetoeye.model.assignment import Annotator
from tests.support.labelling import Screen, pair_study, values


@pytest.fixture
def live(server):
    return eyetoeye.connect(server.db)


def test_a_second_device_keeps_the_first_ones_note_and_flag(new_page, server, live):
    study = pair_study(live, 1, "two-devices")
    first, second = (Screen(new_page(), server, study.name) for _ in range(2))
    first.press("f", "n", "x", "Enter")
    first.saved()
    second.press("n", "y", "Enter")
    second.pick()
    second.saved()
    [card] = labelling.history(live, Annotator(study_id=study._id, person="owner"), None, False)
    assert (card["flagged"], card["note"], values(study)) == (True, "x\ny", {0: "a"})


def test_an_untouched_adjudicate_page_gets_a_new_dispute_and_asks_only_what_lacks_gold(page, server, live):
    criteria = [Criterion(name=name, scale="binary") for name in ("true", "kind")]
    study = live.create_study("disputes", Task(kind="single", criteria=criteria))
    study.import_items([{"id": "i", "prompt": "question 1", "response": "one"}])
    page.clock.install()
    page.goto(f"{server.url}/adjudicate?study={study.name}")
    expect(page.locator(".ending h2")).to_have_text("Nothing to adjudicate")
    for _ in range(2):
        with page.expect_response("**/api/sync"):
            page.clock.fast_forward("06:00")
        page.wait_for_timeout(200)
    study.import_labels(
        {"item_id": "i", "rater": rater, "kind": kind, "criterion": criterion, "value": value}
        for rater, kind, criterion, value in [
            ("key", "gold", "true", "no"),
            ("ann", "human", "kind", "yes"),
            ("bo", "human", "kind", "no"),
        ]
    )
    page.clock.fast_forward("00:10")
    screen = Screen(page)
    expect(page.locator(".remark")).to_have_text("The gold label stands on true.")
    screen.press("1")
    expect(page.locator(".ending")).to_contain_text("You adjudicated 1 item")
    assert list(study.labels().query("rater == 'adjudication'")["criterion"]) == ["kind"]
