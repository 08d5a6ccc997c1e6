"""The Import and Export pages, in a real browser."""

import json

from playwright.sync_api import expect

import eyetoeye
from tests.filing import rows, votes, written
from tests.widgets import choose, download, pick, press, settled, upload

SHEET = """Answers collected in May

Task;Output 1;Output 2;Topic;ann;gpt-4
12 x 12?;144;124;maths;0;0
Capital of Australia?;Sydney;Canberra;places;1;0
;no;prompt;none;1;1
"""


def test_a_spreadsheet_becomes_a_study_and_leaves_as_a_training_set_and_as_a_study(server, page, tmp_path):
    workspace = eyetoeye.connect(server.db)
    page.goto(f"{server.url}/import?new=1")
    upload(page, written(tmp_path, "may.csv", SHEET))
    press(page, "Create the study")
    expect(page.get_by_text("needs a column for prompt. Name one. The columns are")).to_be_visible()
    choose(page, "Prompt", "Task")
    response = page.get_by_test_id("stSelectbox").filter(has_text="Response B")
    response.get_by_role("button", name="Clear").click()
    expect(page.get_by_text("unless they hold labels: Output 2, Topic")).to_be_visible()
    choose(page, "Response B", "Output 2")
    page.get_by_text("A column for each rater").click()
    for column in ("ann", "gpt-4"):
        settled(page)
        pick(page.get_by_test_id("stMultiSelect").get_by_role("combobox"), column)
        page.keyboard.press("Escape")
    choose(page, "gpt-4", "A judge")
    choose(page, "“0” means", "a")
    choose(page, "“1” means", "b")
    press(page, "Create the study")
    expect(page.get_by_text("The file has 1 bad row")).to_be_visible()
    assert "may" not in workspace.studies()
    press(page, "Import without the 1 bad row")
    expect(page.get_by_text("Added 2 items and 4 labels.")).to_be_visible()
    study = workspace.study("may")
    assert rows(study.items(), "prompt", "topic") == [
        ("12 x 12?", "maths"),
        ("Capital of Australia?", "places"),
    ]
    assert rows(study.labels(), "kind", "value") == [
        ("human", "a"),
        ("judge", "a"),
        ("human", "b"),
        ("judge", "a"),
    ]

    page.goto(f"{server.url}/export?study=may")
    choose(page, "What", "DPO: prompt, chosen, rejected")
    choose(page, "Whose label counts", "The judge gpt-4")
    expect(page.get_by_text("2 rows. Labels from: gpt-4 (2).")).to_be_visible()
    lines = download(page, tmp_path).read_text().splitlines()
    assert [json.loads(line)["chosen"] for line in lines] == ["144", "Sydney"]

    choose(page, "What", "The whole study, to import elsewhere")
    whole = download(page, tmp_path)
    page.goto(f"{server.url}/import?study=may")
    upload(page, whole)
    page.get_by_label("Name of the study").fill("copy")
    page.keyboard.press("Enter")
    press(page, "Create the study")
    expect(page.get_by_text("Added 2 items and 4 labels.")).to_be_visible()
    assert votes(workspace.study("copy")) == votes(study)


def test_label_studio_pairs_are_added_once_the_page_is_told_the_left_field(server, page, shared, tmp_path):
    study = eyetoeye.connect(server.db).create_study("studio", preset="pairwise")
    page.goto(f"{server.url}/export?study=studio")
    expect(page.get_by_text("nothing to export")).to_be_visible()
    page.goto(f"{server.url}/import?study=studio")
    upload(page, shared / "label-studio" / "pairwise.json")
    choose(page, "Which field was on the left?", "answer2")
    press(page, "Check first")
    expect(page.get_by_text("Would add 4 items and 5 labels.")).to_be_visible()
    assert study.items().empty
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Added 4 items and 5 labels.")).to_be_visible()
    assert ("1", "annotator-1", "b") in votes(study)

    upload(page, written(tmp_path, "nameless.csv", "item_id,value\n1,tie\n"))
    expect(page.get_by_label("Whose labels")).to_be_empty()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("The file does not say whose labels these are")).to_be_visible()
