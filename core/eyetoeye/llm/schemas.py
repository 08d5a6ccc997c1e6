"""JSON schemas for replies."""

from typing import Any


def object_schema(**properties: object) -> dict[str, Any]:
    """In the strict form that OpenAI asks for."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }
