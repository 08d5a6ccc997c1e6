"""Traces with their steps or scores, as Langfuse exports them. OpenTelemetry's are first put in this form."""

from typing import Any

from eyetoeye.files.mapping import logs
from eyetoeye.files.mapping.tools.tool import Entry, Tool, score
from eyetoeye.files.tables import cells, dialects
from eyetoeye.files.tables.grid import Row
from eyetoeye.files.tables.structures import looks_structured, stored_as_text
from eyetoeye.files.tables.table import Table
from eyetoeye.model.item import Message, message_text


class Traces(Tool):
    title = "agent traces"
    keeps_columns = True

    @staticmethod
    def wrote(table: Table) -> bool:
        return {"input", "output"} <= set(table.columns) and any(
            any("type" in step for step in _objects(row, "observations"))
            or any({"name", "value"} <= given.keys() for given in _objects(row, "scores"))
            or (cells.parsed(row.get("scores")) == [] and "timestamp" in row)
            for row in table.head
        )

    def _split(self, row: Row, questions: set[str]) -> Entry:
        fields = {key: value for key, value in row.items() if key not in ("observations", "scores")}
        steps = sorted(
            _objects(row, "observations"), key=lambda s: s.get("startTime") or s.get("start_time") or ""
        )
        fields |= _conversation(row, steps)
        if (
            isinstance(said := fields.get("output"), list)
            and said
            and looks_structured(message_text(said[-1]))
        ):
            self.notes[stored_as_text("response")] = None
        return fields, [_vote(given) for given in _objects(row, "scores")]


def _objects(row: Row, column: str) -> list[Row]:
    """A listing of traces gives bare ids in their place."""
    found = cells.parsed(row.get(column))
    return [part for part in found if isinstance(part, dict)] if isinstance(found, list) else []


def _turns(value: Any, role: str) -> list[Message]:
    if cells.blank(value):
        return []
    whole = cells.parsed(value)
    inner = logs.opened(whole)
    return logs.as_turns(cells.content(value if inner is whole else inner, role, flat=True), role)


def _conversation(row: Row, steps: list[Row]) -> Row:
    """The model's call that gave the trace's reply saw the whole conversation. Others may be side tasks."""
    asked, said = _turns(row.get("input"), "user"), _turns(row.get("output"), "assistant")
    found: Row = {}
    for step in reversed(steps):
        reply = _turns(step.get("output"), "assistant") if step.get("type") == "GENERATION" else []
        if reply and (not said or message_text(reply[-1]) == message_text(said[-1])):
            asked, said = _turns(step.get("input"), "user") or asked, reply
            found = {"model": step["model"]} if step.get("model") else {}
            break
    if not said:
        return {}
    if not any(turn.get("tool_calls") for turn in asked + said) and len(said) == 1:
        used = [step for step in steps if step.get("type") in ("TOOL", "RETRIEVER")]
        calls = [
            dialects.tool_step(s.get("id", ""), s.get("name") or "tool", s.get("input"), s.get("output"))
            for s in used
        ]
        said = [turn for call in calls for turn in call] + said
    return found | {
        "input": cells.simplest(asked, "user") if asked else None,
        "output": cells.simplest(said, "assistant"),
    }


def _vote(given: Row) -> Row:
    form, value = given.get("dataType") or given.get("data_type"), given.get("value")
    if form == "BOOLEAN" and value is not None:
        value = bool(value)
    elif form == "CATEGORICAL" or value is None:
        value = given.get("stringValue") or given.get("string_value") or value
    source = str(given.get("source") or "eval").lower()
    vote = score(given["name"], value, f"{given['name']}-{source}", given.get("comment"))
    if source == "annotation":
        author = given.get("authorUserId") or given.get("author_user_id")
        vote |= {"rater": author, "kind": "human"} if author else {"unnamed": ("annotator", "human")}
    return vote | {"created_at": given.get("timestamp")}
