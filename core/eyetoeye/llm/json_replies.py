"""JSON in a model's reply: the schema that asks for it, and finding it among other text."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

_OBJECT_START = re.compile(r'\{\s*"')
_DECODER = json.JSONDecoder(strict=False)


def object_schema(**properties: object) -> dict[str, Any]:
    """In the strict form that OpenAI asks for."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def json_objects(text: str, keys: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Each valid JSON object in `text` that has any of `keys`, with its own keys in lower case."""
    wanted, place = {key.casefold() for key in keys}, 0
    while start := _OBJECT_START.search(text, place):
        place = start.start() + 1
        try:
            found, end = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            continue
        fields = {key.strip().casefold(): value for key, value in found.items()}
        if wanted & fields.keys():
            place = end
            yield fields
