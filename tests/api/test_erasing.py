import subprocess

import pytest

from eyetoeye import EyetoeyeError
from eyetoeye.api import labelling
from eyetoeye.model.assignment import SyncRequest
from eyetoeye.store.renaming import tables_with
from tests.support.labelling import Tab, pair_study, values
from tests.support.postgres import files_of

TRACES = (b"zelda", b"quixote", b"private")


def traces(workspace):
    """Those that are in the bytes of the database, or of any file beside it."""
    files = files_of(workspace)
    # Read by another process, since closing the file here would drop DuckDB's lock.
    stored = subprocess.check_output(["cat", *files]).lower()
    # Compression could hide a row's text from the bytes.
    with workspace._store.held() as held, held.read() as sql:
        for table in (*tables_with(sql, "study_id"), "people", "credentials"):
            stored += repr(sql.execute(f"SELECT * FROM {table}").fetchall()).lower().encode()
    return tuple(trace for trace in TRACES if trace in stored)


@pytest.fixture
def study(workspace, tmp_path):
    """Zelda has labelled, adjudicated, been imported, and been renamed in a second study."""
    study, second = pair_study(workspace, 3), pair_study(workspace, 1, "second")
    workspace.invite("zelda", studies=["pairs", "second"], admin=True, email="zelda@example.org")
    study.change_plan(quotas={"zelda": 9})
    study.import_items(
        [{"id": "x-9", "prompt": "q 9", "response_a": "good", "response_b": "b", "by": "zelda"}]
    )
    sheet = tmp_path / "from_Zelda.csv"
    sheet.write_text("item_id,rater,value,rationale\nx-9,zelda,a,a private reason\n")
    study.import_labels(sheet)
    sheet.unlink()
    for name, word, note in (("zelda", "good", "a private note"), ("bob", "bad", "a remark of bob's")):
        tab = Tab(workspace, study, name)
        while tab.card:
            tab.sync(tab.answer(word=word, note=note))
    tab = Tab(workspace, study, "zelda", adjudicating=True)
    tab.sync(tab.answer(note="a private ruling"))
    Tab(workspace, second, "zelda").label()
    second.rename_rater("zelda", "Dr Quixote")
    assert traces(workspace) == TRACES
    return study


def test_an_erased_person_leaves_their_labels_and_no_trace(workspace, study, cli):
    before = values(study, "zelda")
    said = cli("erase", "zelda", stdin="n\n", ok=False).stdout
    assert "'Dr Quixote', 'zelda'" in said
    assert "4 notes in 'pairs', 'second'. It keeps 5 labels" in said
    assert traces(workspace) == TRACES
    cli("erase", "zelda", "--yes")
    assert traces(workspace) == ()
    assert values(study, "erased-2") == before
    assert len(values(study, "adjudication")) == 1
    assert list(study.labels().query("rater == 'bob'")["rationale"]) == ["a remark of bob's"] * 4


def test_their_labels_can_go_too_and_either_name_finds_them(workspace, study):
    assert workspace.erase("dr quixote", with_labels=True).labels == 5
    assert traces(workspace) == ()
    assert set(study.labels(history=True)["rater"]) == {"bob", "adjudication"}
    assert workspace.study("second").labels().empty
    with pytest.raises(EyetoeyeError, match="no person named 'zelda'"):
        workspace.erase("zelda")


def test_a_spelling_that_was_merged_away_goes_too(workspace):
    study = pair_study(workspace, 2)
    for name in ("zelda", "Z. Quixote"):
        Tab(workspace, study, name).label(1)
    study.merge_raters("Z. Quixote", "zelda")
    workspace.erase("zelda")
    assert traces(workspace) == ()


def test_a_save_that_was_on_its_way_does_not_bring_the_name_back(workspace):
    study = pair_study(workspace, 2)
    with workspace._store.held():
        tab = Tab(workspace, study, "zelda")
        late = SyncRequest(annotator=tab.annotator, answers=[tab.answer(note="private")])
        workspace.erase("zelda")
        assert labelling.exchange(workspace, [late]) == ["Your access has ended."]
    assert traces(workspace) == ()


def test_the_team_page_says_what_goes_and_then_erases(workspace, form):
    study = pair_study(workspace, 2)
    Tab(workspace, study, "zelda").label()
    form.open("team", study="pairs")
    form.set("Person to erase, from every study", "zelda")
    assert "It keeps 2 labels" in form.text
    form.set("Delete their labels too", True)
    assert "It also deletes 2 labels" in form.text
    form.press("Erase them for good")
    assert study.labels().empty
