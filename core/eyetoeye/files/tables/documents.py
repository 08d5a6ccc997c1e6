"""Finding the rows in JSON that nests them, or in OpenTelemetry's spans, which spread one over lines."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files.tables import dialects
from eyetoeye.files.tables.grid import Row, Rows
from eyetoeye.files.tables.structures import parsed

_STEPS = {"execute_tool": "TOOL", "invoke_agent": "AGENT", "invoke_workflow": "AGENT"}


def inner_rows(document: Row) -> list[Any] | None:
    """The rows of Inspect's log, promptfoo's results, a Langfuse download or an OTLP batch."""
    match document:
        case {"eval": {"task": task, "model": model}, "samples": list(samples)}:
            run = {"task": task, "model": model, "timestamp": document["eval"].get("created")}
            return [run | sample if isinstance(sample, dict) else sample for sample in samples]
        case {"results": {"results": list(results), "version": _} as summary}:
            run = {"timestamp": summary.get("timestamp")}
            return [run | result if isinstance(result, dict) else result for result in results]
        case {"trace": dict(trace), "observations": list()}:
            return [trace | {key: document[key] for key in ("observations", "scores") if key in document}]
        case {"resourceSpans": list()}:
            return [document]
    return None


def traces(batches: Rows) -> Rows:
    """OpenTelemetry's batches of spans as a row for each trace, in the columns of Langfuse's."""
    found: dict[str, tuple[int, list[Row]]] = {}
    for number, batch in batches:
        if isinstance(batch, str):
            yield number, batch
            continue
        try:
            for trace_id, step in list(_steps(batch)):
                found.setdefault(trace_id, (number, []))[1].append(step)
        except (KeyError, TypeError, AttributeError, ValueError, OverflowError, OSError):
            yield number, "it is not a batch of OpenTelemetry spans"
    if not found:
        raise EyetoeyeError("No span has gen_ai.output.messages. Have the instrumentation capture content.")
    for trace_id, (number, steps) in found.items():
        replies = sorted((s for s in steps if s["output"] and s["type"] != "TOOL"), key=lambda s: s["end"])
        if not replies:
            yield number, f"no span of trace {trace_id} has gen_ai.output.messages"
            continue
        row = {"id": trace_id, "timestamp": min(filter(None, (s["startTime"] for s in steps)), default=None)}
        row |= {key: replies[-1][key] for key in ("input", "output", "model", "session_id")}
        yield number, row | {"observations": steps, "scores": [x for s in steps for x in s["scores"]]}


def _steps(batch: Row) -> Iterator[tuple[str, Row]]:
    for resource in batch["resourceSpans"]:
        for scope in resource.get("scopeSpans", ()):
            for span in scope.get("spans", ()):
                said, events = _attributes(span), [_attributes(event) for event in span.get("events", ())]
                scores = [_score(event) for event in (said, *events) if "evaluation.name" in event]
                if scores or said.keys() & {"output.messages", "tool.name"}:
                    yield span["traceId"], _step(span, said) | {"scores": scores}


def _step(span: Row, said: Row) -> Row:
    asked, start = parsed(said.get("input.messages")), int(span.get("startTimeUnixNano", 0))
    if isinstance(asked, list) and (system := said.get("system_instructions")):
        asked = [{"role": "system", "content": dialects.as_text(parsed(system))}, *asked]
    return {
        "id": said.get("tool.call.id") or span.get("spanId"),
        "type": _STEPS.get(said.get("operation.name", ""), "GENERATION"),
        "name": said.get("tool.name"),
        "input": asked or said.get("tool.call.arguments"),
        "output": parsed(said.get("output.messages")) or said.get("tool.call.result"),
        "model": said.get("request.model") or said.get("response.model"),
        "session_id": said.get("conversation.id"),
        "startTime": datetime.fromtimestamp(start / 1e9, UTC).isoformat("T", "microseconds")
        if start
        else None,
        "end": int(span.get("endTimeUnixNano", 0)),
    }


def _score(said: Row) -> Row:
    value = said.get("evaluation.score.value", said.get("evaluation.score.label"))
    return {"name": said["evaluation.name"], "value": value, "comment": said.get("evaluation.explanation")}


def _attributes(owner: Row) -> Row:
    pairs = (pair for pair in owner.get("attributes", ()) if pair["key"].startswith("gen_ai."))
    return {pair["key"].removeprefix("gen_ai."): _value(pair["value"]) for pair in pairs}


def _value(typed: Row) -> Any:
    if "arrayValue" in typed:
        return [_value(part) for part in typed["arrayValue"].get("values", ())]
    if "kvlistValue" in typed:
        return {pair["key"]: _value(pair["value"]) for pair in typed["kvlistValue"].get("values", ())}
    return int(typed["intValue"]) if "intValue" in typed else next(iter(typed.values()), None)
