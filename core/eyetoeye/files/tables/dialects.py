"""Conversations as other programs write them, turned into OpenAI's chat messages."""

from itertools import chain, groupby
from typing import Any

from pydantic_core import to_json

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files.tables.structures import parsed
from eyetoeye.model.item import Message

ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_SPEAKERS = {role: role for role in ROLES} | {"human": "user", "observation": "tool"}
_SPEAKERS |= dict.fromkeys(("gpt", "bot", "ai", "model"), "assistant")
_TEXTS = ("text", "input_text", "output_text")
_CALLS = ("tool_use", "tool_call", "function_call")
_RESULTS = ("tool_result", "tool_call_response", "function_call_output")
_THOUGHTS = ("reasoning", "thinking", "redacted_thinking")


def chat(value: Any) -> list[Message] | None:
    """The messages in a message, a list of them, a request, a completion or an agent's state.

    None if it is none of those. A message that is in OpenAI's form already is left as it is.
    """
    try:
        return _unwrapped(value) or None
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError):
        return None


def text_of(parts: Any) -> str | None:
    """The words of a content part or a list of them, if they hold nothing else."""
    parts = parts if isinstance(parts, list) else [parts]
    if not parts or not all(isinstance(part, dict) and part.get("type") in _TEXTS for part in parts):
        return None
    words = [_first(part, "text", "content") for part in parts]
    return "\n".join(words) if all(isinstance(text, str) for text in words) else None


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return text_of(value) or to_json(value, fallback=str, inf_nan_mode="null").decode()


def tool_step(call_id: str, name: str, arguments: Any, result: Any) -> list[Message]:
    """One call of a tool, and what it gave."""
    call = {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}
    return _from_parts("assistant", [call, {"type": "tool_result", "id": call_id, "content": result}])


def _first(whole: dict[str, Any], *keys: str) -> Any:
    return next((whole[key] for key in keys if whole.get(key) is not None), None)


def _unwrapped(value: Any) -> list[Message]:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list):
        if any(isinstance(part, dict) and part.get("type") in (*_TEXTS, "tool_use") for part in value):
            return _from_parts("assistant", value)
        return _turns(value)
    if "role" in value or _first(value, "from", "type") in (*_SPEAKERS, "constructor"):
        return _turn(value)
    if choices := value.get("choices"):
        replies = [
            choice.get("message") or {"role": "assistant", "content": choice["text"]} for choice in choices
        ]
        if len(replies) > 1:
            raise EyetoeyeError("it has several choices; name one (--map response=COLUMN.choices.0)")
        return _turns(replies)
    if value.get("object") == "response":
        return _unwrapped(value["output"])
    inner = _first(value, "messages", "message", "body", *(("input",) if "model" in value else ()))
    if inner is None:
        return []
    if isinstance(inner, str) and inner is value.get("input"):
        inner = {"role": "user", "content": inner}
    system = _first(value, "system", "instructions")
    return ([{"role": "system", "content": as_text(system)}] if system else []) + _unwrapped(inner)


def _turns(turns: list[Any]) -> list[Message]:
    messages: list[Message] = []
    for is_call, run in groupby(turns, lambda turn: isinstance(turn, dict) and turn.get("type") in _CALLS):
        # Calls made together are one message, as a chat endpoint requires.
        alike = list(run)
        messages += _from_parts("assistant", alike) if is_call else chain.from_iterable(map(_turn, alike))
    return messages


def _turn(turn: Any) -> list[Message]:
    if isinstance(turn, list | tuple):  # LangGraph takes ("user", "Hello").
        speaker, words = turn
        return [{"role": _SPEAKERS[speaker], "content": words}]
    kind = turn.get("type")
    if "role" in turn:
        parts = _first(turn, "parts", "content")
        foreign = isinstance(parts, list) and any(
            p.get("type") in (*_CALLS, *_RESULTS) for p in parts if isinstance(p, dict)
        )
        if foreign or ("parts" in turn and "content" not in turn):
            return _from_parts(_SPEAKERS.get(turn["role"], turn["role"]), parts)
        calls = turn.get("tool_calls")
        if isinstance(calls, list) and any("args" in c or isinstance(c.get("function"), str) for c in calls):
            return [turn | {"tool_calls": [_call(call) for call in calls]}]
        return [turn]
    if turn.get("from") == "function_call" and isinstance(call := parsed(turn["value"]), dict):
        return [{"role": "assistant", "content": None, "tool_calls": [_call(call)]}]
    if "from" in turn:
        return [{"role": _SPEAKERS.get(turn["from"], turn["from"]), "content": turn["value"]}]
    if kind in (*_RESULTS, *_THOUGHTS):
        return _from_parts("assistant", [turn])
    if kind == "constructor":  # LangChain's dumpd.
        return _turn(
            {"type": turn["id"][-1].removesuffix("Chunk").removesuffix("Message").lower()} | turn["kwargs"]
        )
    if isinstance(kind, str) and kind.endswith("_call"):  # A tool that OpenAI runs itself.
        action = _first(turn, "action", "arguments", "input", "queries", "code")
        return _from_parts("assistant", [{"name": kind} | turn | {"type": "tool_call", "arguments": action}])
    fields = turn.get("data", turn)  # What is left is LangChain's, or no turn.
    message = {"role": _SPEAKERS[kind], "content": fields["content"]}
    return _turn(message | {key: fields[key] for key in ("tool_calls", "tool_call_id") if fields.get(key)})


def _from_parts(role: str, parts: list[Any]) -> list[Message]:
    """A tool's result is a message of its own. Private reasoning is no part of a reply."""
    messages: list[Message] = []
    for part in parts:
        kind = part.get("type", "text" if "text" in part else None)
        if kind in _RESULTS:
            result = as_text(_first(part, "content", "response", "result", "output"))
            call_id = _first(part, "tool_use_id", "call_id", "id")
            messages.append({"role": "tool", "content": result, "tool_call_id": call_id})
        elif kind not in _THOUGHTS:
            if not messages or "tool_call_id" in messages[-1]:
                messages.append({"role": role, "content": None})
            last = messages[-1]
            if kind in _CALLS:
                last.setdefault("tool_calls", []).append(_call(part))
            else:
                words = (
                    as_text(_first(part, "text", "content"))
                    if kind in _TEXTS
                    else f"[{kind or next(iter(part))}]"
                )
                last["content"] = words if last["content"] is None else f"{last['content']}\n{words}"
    return messages


def _call(call: dict[str, Any]) -> dict[str, Any]:
    arguments = _first(call, "arguments", "args", "input")
    function = {"name": _first(call, "name", "function"), "arguments": as_text(arguments) or "{}"}
    return {"id": _first(call, "call_id", "id"), "type": "function", "function": function}
