"""One cell as the text, name, number or messages that a field needs. Each raises with the cause."""

import math
import re
from contextlib import suppress
from datetime import date, time
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files import limits
from eyetoeye.files.structures import parsed as parsed
from eyetoeye.model.item import Content, Message

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant", "bot": "assistant"}
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]*,[0-9]+")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")


def missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def blank(value: object) -> bool:
    return (not value or value.isspace()) if isinstance(value, str) else missing(value)


def text(value: object, field: str) -> str:
    if not isinstance(value, str):
        if isinstance(value, list | dict | bool | bytes):
            return json_text(value, field)
        return value.isoformat() if isinstance(value, date | time) else str(value)
    if len(value) > limits.FIELD_CHARACTERS:
        raise EyetoeyeError(f"{field} has more than {limits.FIELD_CHARACTERS:,} characters")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            raise EyetoeyeError(f"{field} holds half a character (a lone surrogate)") from None
    return value


def name(value: object, field: str) -> str | None:
    """An id or a name. Spreadsheets and pandas turn 7 into 7.0."""
    if not isinstance(value, str):
        if missing(value):
            return None
        if isinstance(value, list | dict):
            raise EyetoeyeError(f"{field} must be text or a number")
        value = int(value) if isinstance(value, float) and value.is_integer() else value
    return text(value, field).strip() or None


def json_text(value: Any, field: str) -> str:
    try:
        encoded = to_json(value, inf_nan_mode="null", fallback=_fallback).decode()
    except PydanticSerializationError as error:
        _check_nesting(value, field)
        raise EyetoeyeError(f"{field} cannot be stored as text: {str(error).rpartition(': ')[2]}") from None
    if len(encoded) > 2 * limits.NESTING:
        _check_nesting(value, field)
    return text(encoded, field)


def _fallback(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _check_nesting(value: Any, field: str) -> None:
    level = [value]
    for _ in range(limits.NESTING):
        level = [
            part
            for whole in level
            if isinstance(whole, dict | list)
            for part in (whole.values() if isinstance(whole, dict) else whole)
            if isinstance(part, dict | list)
        ]
        if not level:
            return
    raise EyetoeyeError(f"{field} is nested more than {limits.NESTING} deep")


def content(value: Any, field: str, *, flat: bool) -> Content:
    """Text, or chat messages. Only where cells cannot nest is text that spells messages taken for them."""
    if isinstance(value, str):
        if flat and value.startswith("[") and ('"role"' in value or '"from"' in value):
            with suppress(EyetoeyeError):
                spelled = messages(parsed(value), field)
                if all(message["role"] in _ROLES for message in spelled):
                    return spelled
    elif isinstance(value, list):
        return messages(value, field)
    elif isinstance(value, dict) and "role" in value:
        return messages([value], field)
    return text(value, field)


def messages(value: object, field: str) -> list[Message]:
    if not isinstance(value, list) or not value:
        raise EyetoeyeError(f"{field} must be text, or a list of one or more messages")
    return [_message(message, f"message {place} of {field}") for place, message in enumerate(value, 1)]


def _message(message: Any, field: str) -> Message:
    if (
        isinstance(message, dict)
        and "role" not in message
        and "value" in message
        and isinstance(message.get("from"), str)
    ):
        message = {
            "role": _SHAREGPT_ROLES.get(message["from"], message["from"]),
            "content": message.get("value"),
        }
    if not isinstance(message, dict) or not isinstance(message.get("role"), str):
        raise EyetoeyeError(f"{field} needs a role and content")
    calls = message.get("tool_calls")
    if hasattr(calls, "tolist"):
        calls = calls.tolist()  # type: ignore[union-attr]
        message = message | {"tool_calls": calls}
    if calls and not (isinstance(calls, list) and all(map(is_function, calls))):
        raise EyetoeyeError(f"the tool_calls in {field} must be a list of calls")
    if "content" not in message and not calls:
        raise EyetoeyeError(f"{field} has no content")
    # Role first, whatever the order in the file, so that equal messages are stored alike.
    return {"role": message["role"]} | dict(sorted(message.items(), key=lambda pair: str(pair[0])))


def is_function(call: object) -> bool:
    """A tool's definition or a call of it, with or without OpenAI's wrapper."""
    return isinstance(call, dict) and isinstance(call.get("function", call), dict)


def with_decimal_point(value: str, most: float) -> str:
    """3,5 is 3.5. But 1,234 may be a thousand or so, unless that is more than `most`."""
    if not _DECIMAL_COMMA.fullmatch(value):
        return value
    if _THOUSANDS.fullmatch(value) and abs(int(value.replace(",", ""))) <= most:
        readings = f"{value.replace(',', '.')} or {value.replace(',', '')}"
        raise EyetoeyeError(f"{value!r} could mean {readings}; write it as one of those")
    return value.replace(",", ".")
