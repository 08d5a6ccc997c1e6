"""The results of programs that run a model and grade it: Inspect, promptfoo and JudgeBench."""

from typing import Any

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files.mapping import logs
from eyetoeye.files.mapping.items import split_conversations
from eyetoeye.files.mapping.tools.tool import Entry, Tool, score
from eyetoeye.files.tables import cells
from eyetoeye.files.tables.grid import Row
from eyetoeye.files.tables.table import Table

# Inspect itself counts no answer as incorrect, and a partly correct one as a half.
_GRADES = {"C": True, "I": False, "N": False, "P": 0.5}
_DECISIONS = {"A>B": "a", "A>>B": "a", "B>A": "b", "B>>A": "b", "A=B": "tie"}


class Inspect(Tool):
    title = "Inspect's log"

    @staticmethod
    def wrote(table: Table) -> bool:
        return {"epoch", "input", "target", "output"} <= set(table.columns) and any(
            isinstance(row.get("output"), dict) for row in table.head
        )

    def _split(self, row: Row, questions: set[str]) -> Entry:
        output = row["output"]
        if not output.get("choices"):
            raise EyetoeyeError("the model gave no response")
        model = row.get("model") or output.get("model")
        asked, said = row["input"], output
        turns = [_bare(turn) for turn in row.get("messages") or []]
        if turns and turns[-1]["role"] != "user":
            asked, [said] = split_conversations([cells.messages(turns, "messages")])
        # A sample has the same id in every model's log, and in every epoch.
        parts = (row.get("task"), model, row["id"], row["epoch"] if row["epoch"] != 1 else None)
        fields = {"id": "-".join(str(part) for part in parts if part is not None), "model": model}
        fields |= {"input": asked, "output": said, "reference": row["target"]}
        fields |= {
            key: row[key] for key in ("task", "epoch", "timestamp", "total_time", "metadata") if key in row
        }
        votes = []
        for scorer, given in (row.get("scores") or {}).items():
            values = given["value"] if isinstance(given["value"], dict) else {scorer: given["value"]}
            votes += [
                score(name, _grade(value), scorer, given.get("explanation")) for name, value in values.items()
            ]
        return fields, votes


def _bare(turn: Row) -> Row:
    return {key: turn[key] for key in ("role", "content", "tool_calls", "tool_call_id") if key in turn}


def _grade(value: Any) -> Any:
    return _GRADES.get(value, value) if isinstance(value, str) else value


class Promptfoo(Tool):
    title = "promptfoo's results"

    @staticmethod
    def wrote(table: Table) -> bool:
        return {"provider", "success", "vars"} <= set(table.columns) and isinstance(
            table.head[0].get("prompt"), dict
        )

    def _split(self, row: Row, questions: set[str]) -> Entry:
        said = (row.get("response") or {}).get("output")
        if said is None:
            raise EyetoeyeError("the provider gave no response")
        provider, grading = row["provider"], row.get("gradingResult") or {}
        fields = {"id": row.get("id"), "input": logs.opened(row["prompt"]["raw"]), "output": said}
        fields |= {"model": provider.get("label") or provider["id"], "template": row["prompt"].get("label")}
        fields |= {key: row[key] for key in ("timestamp", "latencyMs", "cost") if key in row}
        # A test with no assertions passes, though nothing has judged it.
        judged = grading and grading.get("reason") != "No assertions"
        scores = {"pass": grading["pass"], "score": grading.get("score")} if judged else {}
        scores |= row.get("namedScores") or {}
        votes = [score(name, value, "promptfoo", grading.get("reason")) for name, value in scores.items()]
        return fields | {"metadata": {"vars": row["vars"]}}, votes


class JudgeBench(Tool):
    title = "JudgeBench's judgments"
    _judge: str | None = None
    """The model last named: a call that failed names none."""
    pairs = True

    @staticmethod
    def wrote(table: Table) -> bool:
        return {"response_A", "response_B", "judgments"} <= set(table.columns)

    def _split(self, row: Row, questions: set[str]) -> Entry:
        fields = {key: value for key, value in row.items() if key not in ("label", "judge_name", "judgments")}
        fields |= {"response_a": fields.pop("response_A"), "response_b": fields.pop("response_B")}
        votes: list[Row] = []
        if label := row.get("label"):
            votes.append({"rater": "gold", "kind": "gold", "value": _DECISIONS.get(label, label)})
        games = [game or {} for game in cells.parsed(row["judgments"])]
        models = [(game.get("judgment") or {}).get("judge_model") for game in games]
        self._judge = next(filter(None, models), self._judge)
        judge = "-".join(filter(None, (row.get("judge_name"), self._judge))) or "judge"
        for first, game in zip("ab", games, strict=False):
            value = _DECISIONS.get(game.get("decision", ""), game.get("decision"))
            if first == "b":  # Its letters are those that the judge saw.
                value = {"a": "b", "b": "a"}.get(value or "", value)
            vote = {"unnamed": (judge, "judge"), "value": value, "shown_first": first, "orders": "both"}
            votes.append(vote | {"rationale": (game.get("judgment") or {}).get("response")})
        return fields, votes
