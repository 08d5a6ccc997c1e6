import json
import re

from eyetoeye.resources import ROOT
from tests.generating import figure
from tests.stub import Stub, calling, question


def able_model(request):
    if "tools" in request:
        return calling(("weather", {"city": "Oslo"}))
    if number := re.fullmatch(r"Halve (\d+)\.", question(request)):
        return json.dumps({"half": int(number[1]) // 2})
    if request["model"] == "large":
        return json.dumps({"correctness": int("An hour" not in question(request)), "groundedness": 1})
    return "50 minutes [ferry]"


def test_the_manuals_examples_run(workspace, db, monkeypatch):
    monkeypatch.setenv("EYETOEYE_DB", str(db))
    code = "\n".join(
        re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "experiments.md").read_text(), re.DOTALL)
    )
    with Stub(able_model) as stub:
        exec(re.sub(r'URL = ".*"', f"URL = {stub.url!r}", code), {"__name__": "manual"})

    results = {name: workspace.study(name).experiment_results() for name in workspace.studies()}
    assert figure(results["handbook"], "caught") == (1, 1)
    assert figure(results["forecasts"], "accuracy", "large (messages)", criterion="overall") == (1, 1)
    assert figure(results["halving"], "games_solved", "small (games)") == (1, 1)
