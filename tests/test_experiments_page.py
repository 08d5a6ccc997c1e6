import json
import threading

import pytest
from playwright.sync_api import expect

import eyetoeye
from eyetoeye.api import generating
from tests.generating import CAPITALS, board_in, geographer, sudoku_move
from tests.harness import wait_until
from tests.stub import Stub, error
from tests.widgets import pick


def fill(page, label, text, role="textbox"):
    box = page.get_by_role(role, name=label, exact=True)
    box.fill(text)
    box.press("Enter")


def generate(page, stub, model):
    pick(page.get_by_role("combobox", name="Provider"), "Other")
    expect(page.get_by_role("textbox", name="Base URL")).to_be_empty()
    fill(page, "Base URL", stub.url)
    fill(page, "Model", model)
    page.get_by_role("button", name="Generate", exact=True).click()


def test_the_page_runs_an_example_and_an_upload_through_a_closed_tab_and_a_restart(db, serve, new_page):
    release = threading.Event()

    def script(request):
        if request["model"] != "solver":
            return geographer(request)
        if len(stub.requests) > 10:
            release.wait(60)
        return sudoku_move(board_in(request))

    server, page = serve(), new_page()
    with Stub(script) as stub:
        page.goto(f"{server.url}/experiments")
        page.locator(".st-key-example-sudoku button").click()
        generate(page, stub, "solver")
        expect(page.get_by_text("Generating: ")).to_be_visible()
        wait_until(lambda: len(stub.requests) > 10)
        page.close()
        server.kill()
        server.start()

        page = new_page()
        page.goto(f"{server.url}/experiments?study=sudoku")
        expect(page.get_by_text("The run was interrupted")).to_be_visible()
        page.get_by_role("button", name="Resume").click()
        expect(page.get_by_role("button", name="Stop", exact=True).last).to_be_visible()
        expect(page.get_by_text("Generating: ")).to_be_visible()
        page.close()
        release.set()
        sudoku = eyetoeye.connect(db).study("sudoku")
        wait_until(lambda: not generating.experiment(sudoku).progress, 90)
        assert len(sudoku.items()) == 100
        assert len(stub.requests) <= 100 + 8

        page = new_page()
        page.goto(f"{server.url}/experiments?study=sudoku")
        expect(page.get_by_role("cell", name="n = 100")).to_contain_text("100% (")
        page.get_by_role("tab", name="Outcomes").click()
        expect(page.get_by_text("After", exact=True).first).to_be_visible()

        page.get_by_text("Start another experiment").click()
        page.get_by_text("Responses to prompts", exact=True).click()
        expect(page.get_by_text("Checker", exact=True)).to_be_visible()
        fill(page, "Name of the study", "*capitals*")
        upload = {"name": "q.json", "mimeType": "application/json", "buffer": json.dumps(CAPITALS).encode()}
        page.locator("input[type=file]").first.set_input_files(upload)
        expect(page.get_by_text("q.json")).to_be_visible()
        page.get_by_role("button", name="Create the experiment").click()
        expect(page.get_by_role("heading", name="*capitals*")).to_be_visible()
        page.get_by_text("More settings").click()
        fill(page, "US dollars per million input tokens", "2", "spinbutton")
        expect(page.get_by_text("Give the price of both")).to_be_visible()
        fill(page, "US dollars per million output tokens", "4", "spinbutton")
        generate(page, stub, "poor")
        expect(page.get_by_role("cell", name="n = 4")).to_contain_text("25% (")

    assert generating.experiment(eyetoeye.connect(db).study("*capitals*")).run.endpoint.price == (2, 4)
    _creates_from_uploaded_documents(eyetoeye.connect(db), page)
    _cannot_resume_with_another_key(eyetoeye.connect(db), server, page)


def _creates_from_uploaded_documents(workspace, page):
    page.reload()
    page.get_by_text("Start another experiment").click()
    fill(page, "Name of the study", "notes")
    files = {"owls.md": b"Owls hunt at night.", "more.csv": b"id,text\nbees,Bees make honey.\nants,Ants dig."}
    uploads = [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    page.locator("input[type=file][multiple]").set_input_files(uploads)
    expect(page.get_by_text("more.csv")).to_be_visible()
    page.get_by_role("button", name="Create the experiment").click()
    expect(page.get_by_text("Give a table of questions")).to_be_visible()
    assert "notes" not in workspace.studies()
    fill(page, "Questions for a model to write per document", "2", "spinbutton")
    page.get_by_role("button", name="Create the experiment").click()
    expect(page.get_by_text("3 documents and 6 questions for a model to write")).to_be_visible()


def _cannot_resume_with_another_key(workspace, server, page):
    study = workspace.create_experiment("foreign", "answers", questions=CAPITALS)
    with Stub(lambda request: error(401)) as stub, pytest.raises(eyetoeye.EyetoeyeError):
        study.generate("m", base_url=stub.url, key_env="OTHER_SECRET")
    page.goto(f"{server.url}/experiments?study=foreign")
    expect(page.get_by_role("button", name="Resume")).to_be_disabled()
