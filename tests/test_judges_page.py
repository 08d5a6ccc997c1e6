"""The Judges page, in a real browser."""

import pytest
from playwright.sync_api import expect

import eyetoeye
from tests.forked import ForkedServer
from tests.harness import wait_until
from tests.judging import number, picks_good
from tests.labelling import pair_study
from tests.stub import Stub, error
from tests.test_judge_tuning import labelled_study, learns
from tests.widgets import fill, settled


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    db = tmp_path_factory.mktemp("judges") / "test.duckdb"
    with ForkedServer(db, env={"OPENAI_API_KEY": "", "SECRET_KEY": "not-for-the-browser"}) as server:
        yield server.url, eyetoeye.connect(db)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_judge_is_previewed_tried_added_followed_and_mended_in_the_browser(site, page):
    url, workspace = site
    study = pair_study(workspace, 5)
    with Stub(picks_good) as stub:
        page.goto(f"{url}/judges?study=pairs")
        expect(page.get_by_text("This study has no judge yet")).to_be_visible()
        settled(page)
        page.get_by_role("combobox", name="Key variable").click()
        expect(page.get_by_role("option")).to_have_text(["No key", "OPENAI_API_KEY"])
        page.keyboard.press("Escape")
        fill(page, "Base URL", stub.url)
        fill(page, "Model", "local:/etc")
        expect(page.get_by_text("is not the name of a model at an endpoint")).to_be_visible()
        fill(page, "Model", "gpt-4o")
        expect(page.get_by_label("Name", exact=True)).to_have_attribute("placeholder", "gpt-4o")
        expect(page.get_by_text("10 calls to make")).to_contain_text("Estimated cost: $0.0")
        assert stub.keys == []

        press(page, "Try it on one item")
        expect(page.get_by_text("It works. Its verdict is preference")).to_be_visible()
        page.get_by_text("Preview of what is sent").click()
        previewed = page.get_by_test_id("stExpander").filter(has_text="Preview of what").locator("code")
        expect(previewed).to_have_count(2)
        assert previewed.all_text_contents() == [
            message["content"] for message in stub.requests[0]["messages"]
        ]

        stub.script = lambda request: error(401, "Revoked")
        press(page, "Add judge")
        expect(page.get_by_text("did not accept the key")).to_be_visible()
        stub.script = lambda request: "Who knows?" if number(request) == 3 else picks_good(request)
        press(page, "Resume")
        expect(page.get_by_text("10 of 10 calls")).to_contain_text("2 unreadable")
        stub.script = picks_good
        press(page, "Retry failed calls")
        wait_until(lambda: study.labels()["value"].count() == 10)
        expect(page.get_by_text("10 of 10 calls")).not_to_contain_text("unreadable")

        study.change_task(study.task.model_copy(update={"instructions": "Prefer kindness."}))
        press(page, "Add it with the new rubric")
        expect(page.get_by_text("gpt-4o v2")).to_be_visible()


def test_a_judge_is_improved_and_strategies_are_charted(site, page):
    url, workspace = site
    study = labelled_study(workspace)
    learns.rewrites = 1
    with Stub(learns) as stub:
        study.add_judge("j", model="m", base_url=stub.url, orders="random", paused=True, sample=3)
        page.goto(f"{url}/judges?study=s")
        page.get_by_role("tab", name="Tuning").click()
        press(page, "Improve this judge")
        expect(page.get_by_text("That is a real gain")).to_be_visible()
        press(page, "Compare")
        expect(page.get_by_text("Looks at the test set so far")).to_contain_text("so far: 2", timeout=90_000)
        expect(page.get_by_test_id("stVegaLiteChart")).to_be_visible()
        page.get_by_role("tab", name="Calls and limits").click()
        expect(page.get_by_text("Reply", exact=True)).to_be_visible()
        page.get_by_text("Limits and budget").last.click()
        sample = page.get_by_label("Only a random sample of").last
        expect(sample).to_have_value("3")
        sample.fill("")
        sample.press("Enter")
        press(page, "Save limits")
        wait_until(lambda: study.judges()[0].total == 80)
