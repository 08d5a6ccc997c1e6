"""An item: a prompt with one or two responses."""

import json
from collections.abc import Callable
from typing import Any

from pydantic import Field, JsonValue

from eyetoeye.model.image import image_url
from eyetoeye.model.record import Record

Message = dict[str, Any]
"""A chat message in OpenAI's form: `role`, `content`, and perhaps `tool_calls`."""
Content = str | list[Message]


class Item(Record):
    """`responses` and `models` hold one entry in a single-response study, and (a, b) in a pairwise one.

    An item known only from imported labels has no prompt and no responses.
    """

    id: str
    prompt: Content | None = None
    responses: tuple[Content, ...] = ()
    models: tuple[str | None, ...] = ()
    reference: Content | None = None
    context: str | None = None
    tools: list[dict[str, Any]] | None = None
    metadata: dict[str, JsonValue] = Field(default_factory=dict)

    def changed(self, change: Callable[[Any], Any]) -> "Item":
        """The item with `change` applied to its prompt, its reference and each response."""
        texts = {"prompt": change(self.prompt), "reference": change(self.reference)}
        return self.model_copy(update=texts | {"responses": tuple(map(change, self.responses))})


def storable(text: str) -> str:
    """JSON can carry half a surrogate pair, which neither UTF-8 nor the database can."""
    return text.encode(errors="replace").decode()


def message_text(message: Message) -> str:
    """The words of a message, whose content may be a list of parts. Other parts show as their type."""
    content = message.get("content")
    if isinstance(content, list):
        return "\n".join(map(_part_text, content))
    return "" if content is None else str(content)


def _part_text(part: object) -> str:
    if not isinstance(part, dict):
        return str(part)
    return "[image]" if image_url(part) else str(part.get("text", f"[{part.get('type')}]"))


def message_pieces(message: Message) -> list[tuple[bool, str]]:
    """A message in order, as (False, some words) and (True, an image's address)."""
    content = message.get("content")
    if not isinstance(content, list) or not any(map(image_url, content)):
        return [(False, message_text(message))]
    return [(True, url) if (url := image_url(part)) else (False, _part_text(part)) for part in content]


def tool_calls(message: Message) -> list[tuple[str, object]]:
    """Each call's name and arguments. The arguments are as given: JSON text or an object."""
    functions = [call.get("function", call) for call in message.get("tool_calls") or []]
    return [(str(function.get("name", "")), function.get("arguments", "")) for function in functions]


def call_texts(message: Message) -> list[str]:
    """Each tool call as `name(arguments)`."""
    return [
        f"{name}({arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)})"
        for name, arguments in tool_calls(message)
    ]
