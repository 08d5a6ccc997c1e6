"""The manual is true: its examples run, and its lists are complete."""

import re
import shlex

import duckdb
import pytest
from typer.testing import CliRunner

import eyetoeye
from docs.write_commands import reference
from eyetoeye.cli import app
from eyetoeye.resources import ROOT
from tests.judging import picks_good
from tests.spreadsheets import mixed_pairs, simulated_votes, write_csv
from tests.stub import Stub

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", text(page), re.DOTALL)[1]


@pytest.fixture
def with_stub(tmp_path, monkeypatch):
    """Works in a folder that has the examples' files. Points an example at the stub."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EYETOEYE_DB", raising=False)
    write_csv(tmp_path / "pairs.csv", mixed_pairs(60))
    write_csv(tmp_path / "votes.csv", simulated_votes(60))
    with Stub(picks_good) as stub:
        yield lambda code: code.replace("http://localhost:11434/v1", stub.url)


def test_the_first_studys_commands_task_and_query_run(with_stub, tmp_path):
    for line in with_stub(example("first-study.md", "sh")).splitlines():
        done = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
        assert done.exit_code == 0, done.output
    (tmp_path / "task.toml").write_text(example("first-study.md", "toml"))
    assert len(eyetoeye.connect().create_study("own", "task.toml").task.criteria) == 2
    with duckdb.connect("eyetoeye.duckdb", read_only=True) as sql:
        assert len(sql.sql(example("database.md", "sql")).fetchall()) == 60 * (3 + 2)
        assert sql.sql("SELECT count(*) FROM 'labels.parquet'").fetchall() == [(60 * (3 + 2),)]
        tables = [name for (name,) in sql.sql("SHOW TABLES").fetchall()]
    assert [name for name in tables if f"`{name}`" not in text("database.md")] == []


def test_an_engineer_with_labels_gets_figures_charts_and_a_gate(with_stub, tmp_path):
    notebook = {}
    exec(with_stub(example("python.md", "python")), notebook)
    report = notebook["report"]
    assert report.verdicts[0].outcome == "can stand in"
    assert {"value", "low", "high", "n"} <= set(notebook["figures"])
    assert notebook["charts"]
    assert all(chart.to_dict() for chart in notebook["charts"].values())
    assert len((tmp_path / "preferences.jsonl").read_text().splitlines()) == 60
    with pytest.raises(eyetoeye.EyetoeyeError, match="kappa"):
        report.fail_under({"kappa": 0.99})


def test_the_command_reference_is_current():
    assert text("commands.md") == reference(), "run: python -m docs.write_commands > docs/commands.md"


def test_every_public_name_is_documented():
    classes = (eyetoeye.Workspace, eyetoeye.Study, eyetoeye.Report)
    names = [*eyetoeye.__all__, *(name for cls in classes for name in dir(cls) if not name.startswith("_"))]
    assert [name for name in names if f"`{name}`" not in text("python.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", found.lower()).replace(" ", "-") for found in headings]
