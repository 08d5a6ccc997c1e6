"""Notes and failure modes on Review."""

import json

from playwright.sync_api import expect

import eyetoeye
from tests.api.test_modes import FAILED, counts, noted_study
from tests.support.judging import impatient_stub, scored_study  # noqa: F401


def test_review_says_nothing_of_modes_until_there_is_a_note(workspace, form):
    scored_study(workspace, 3)
    form.open("review", study="scores")
    assert "failure mode" not in form.text


def test_a_proposal_is_kept_only_as_the_user_leaves_it(workspace, form, stub):
    study = noted_study(workspace)
    stub.script = lambda request: json.dumps({"modes": [{"name": "made up", "notes": [1, 2, 3]}]})
    study.add_judge("j", model="m", base_url=stub.url, paused=True)
    form.open("review", study="scores", notes="1")
    form.press("Propose")
    assert study.modes() == []
    form.widget(study.notes()[0].text).set_value(False)
    form.widget("Proposed mode").set_value("invents")
    form.press("Keep")
    assert counts(study) == {"invents": (2, 2)}


def test_an_edited_draft_of_guidance_still_counts_as_tuning(workspace, form, stub):
    study = noted_study(workspace)
    study.group_notes("invents", FAILED)
    stub.script = lambda request: '{"correct": "yes"}'
    form.open("judges", study="scores", mode="invents")
    assert "It invents" in form.widget("Guidance").value
    form.set("Guidance", "Check each number.")
    form.set("Provider", "Other")
    form.set("Base URL", stub.url)
    form.set("Model", "m")
    form.press("Add judge")
    study.run_judges()
    assert 0 < study.labels()["tuned_on"].sum() < 60


def test_ticked_notes_become_a_mode_and_then_a_criterion(db, serve, page):
    study = noted_study(eyetoeye.connect(db))
    page.goto(f"{serve().url}/review?study=scores")
    page.get_by_text("Group the notes into failure modes").click()
    for note in study.notes()[:2]:
        page.get_by_text(note.text).first.click()
    page.get_by_role("combobox", name="Failure mode").fill("invents")
    page.get_by_role("option", name="invents").click()
    page.get_by_role("button", name="Add the ticked notes").click()
    expect(page.get_by_text("2 notes on 2 items")).to_be_visible()
    expect(page.get_by_text("18 of 20 notes")).to_be_visible()
    page.get_by_role("button", name="Make it a criterion").click()
    expect(page.get_by_role("link", name="Draft a judge")).to_be_visible()
    assert [each.name for each in study.task.criteria] == ["correct", "invents"]
