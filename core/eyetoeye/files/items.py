"""A row as an item."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic_core import to_json

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files import cells
from eyetoeye.files.columns import (
    CONVERSATIONS,
    ITEM_NAMES,
    item_fields,
    match_columns,
    plain_name,
    refuse_ambiguity,
)
from eyetoeye.files.grid import Row
from eyetoeye.item import Content, Message, message_text

_ID_CHARACTERS = 1000
_VERDICTS = {"a", "b", "tie", "model_a", "model_b", "0", "1", "2"}


def guess_columns(
    kind: str, columns: Sequence[str], head: Sequence[Row], given: Mapping[str, str]
) -> dict[str, str]:
    found = match_columns({field: ITEM_NAMES[field] for field in item_fields(kind)}, columns, given)
    column = found.get("reference")
    if kind == "pairwise" and column not in (None, "reference", given.get("reference")):
        # A "gold" column of verdicts is no reference answer, and raters must not see it.
        seen = {
            str(row[column]).strip().lower() for row in head if column and not cells.blank(row.get(column))
        }
        if seen and seen <= _VERDICTS:
            del found["reference"]
    return found


def guess_kind(columns: Sequence[str]) -> str:
    return "pairwise" if "response_b" in guess_columns("pairwise", columns, [], {}) else "single"


def lacking(kind: str, found: Mapping[str, str]) -> list[str]:
    """The fields without which there is no item. Whole conversations hold both prompt and response."""
    if kind == "single":
        whole = plain_name(found.get("prompt", "")) in CONVERSATIONS
        needed = ["prompt"] if whole else ["prompt", "response"]
    else:
        whole = plain_name(found.get("response_a", "")).startswith("conversation")
        needed = ["response_a", "response_b"] if whole else ["prompt", "response_a", "response_b"]
    return [field for field in needed if field not in found]


def check_columns(
    kind: str, found: Mapping[str, str], columns: Sequence[str], given: Mapping[str, str]
) -> None:
    if absent := lacking(kind, found):
        raise EyetoeyeError(
            f"This {kind} study needs a column for {' and '.join(absent)}. Name one "
            f"(--map {absent[0]}=COLUMN). The columns are: {', '.join(columns)}."
        )
    for field in found:
        if field.startswith(("prompt", "response")) and field not in given:
            usual = [name for name in ITEM_NAMES[field] if name not in CONVERSATIONS]
            refuse_ambiguity(field, usual, found, columns)


def split_conversations(conversations: Sequence[list[Message]]) -> tuple[Content, list[Content]]:
    """The prompt is what the conversations share, up to a turn of the user's. The rest are the responses."""
    first = conversations[0]
    ends = [
        end
        for end in range(1, min(map(len, conversations)))
        if first[end - 1]["role"] == "user" and all(other[:end] == first[:end] for other in conversations)
    ]
    if not ends:
        both = "the conversations must start alike, with" if conversations[1:] else "the conversation needs"
        raise EyetoeyeError(f"{both} a turn of the user's and then a reply")
    end = ends[-1]
    return _simplest(first[:end], "user"), [_simplest(turns[end:], "assistant") for turns in conversations]


def _simplest(turns: list[Message], role: str) -> Content:
    words = turns[0].get("content")
    return words if turns == [{"role": role, "content": words}] and isinstance(words, str) else turns


class ItemReader:
    """Reads rows in one file's columns. Columns that are `taken` by labels are no metadata."""

    def __init__(
        self, kind: str, columns: Mapping[str, str], *, flat: bool, taken: Sequence[str] = ()
    ) -> None:
        self._columns = columns
        self._flat = flat
        self._responses = ["response"] if kind == "single" else ["response_a", "response_b"]
        self._models = ["model"] if kind == "single" else ["model_a", "model_b"]
        self._taken = {*columns.values(), *taken}
        # A sheet whose headings have capitals gives the same fields as one whose headings have none.
        self._lower = flat and not columns.get("prompt", "prompt").islower()

    def read(self, row: Row) -> tuple[Any, ...]:
        """The columns of `staging.ITEMS`, from `id` to `metadata`."""
        fields = {field: row.get(column) for field, column in self._columns.items()}
        prompt, responses = self._texts(fields)
        a, b = (*responses, None)[:2]
        contents = (prompt, a, b, self._reference(fields.get("reference")))
        stored = (
            *[
                cells.json_text(part, "a conversation") if isinstance(part, list) else part
                for part in contents
            ],
            _context(fields.get("context")),
            _tools(fields.get("tools")),
            *(*[cells.name(fields.get(field), field) for field in self._models], None)[:2],
        )
        chats = [isinstance(part, list) for part in contents]
        return (
            self._id(fields.get("id"), stored),
            *stored,
            *chats,
            _spoken(a),
            _spoken(b),
            self._metadata(row),
        )

    def _id(self, value: object, stored: tuple[str | None, ...]) -> str:
        if given := cells.name(value, "the id"):
            return checked_id(given)
        return hashlib.sha256(to_json(stored)).hexdigest()[:16]

    def _texts(self, fields: Row) -> tuple[Content, list[Content]]:
        prompt, *responses = [
            None
            if cells.missing(value := fields.get(field))
            else cells.content(value, field, flat=self._flat)
            for field in ("prompt", *self._responses)
        ]
        if responses == [None] and isinstance(prompt, list) and prompt[-1]["role"] != "user":
            return split_conversations([prompt])
        if prompt is None and all(isinstance(response, list) for response in responses):
            return split_conversations([response for response in responses if isinstance(response, list)])
        if prompt is None or cells.blank(prompt):
            raise EyetoeyeError("it has no prompt")
        if None in responses:
            raise EyetoeyeError(f"it has no {self._responses[responses.index(None)]}")
        return prompt, [response for response in responses if response is not None]

    def _reference(self, value: Any) -> Content | None:
        if cells.missing(value) or value in ("", []):
            return None
        if _all_text(value):
            return cells.text("\n".join(value), "reference")
        return cells.content(value, "reference", flat=self._flat)

    def _metadata(self, row: Row) -> str:
        found = {key: value for key, value in row.items() if key not in self._taken}
        if self._lower and len(lower := {key.lower(): value for key, value in found.items()}) == len(found):
            found = lower
        if "metadata" in found:
            nested = cells.parsed(found["metadata"]) if self._flat else found["metadata"]
            if isinstance(nested, dict):
                del found["metadata"]
                found |= nested
        kept = {
            key: value
            for key, value in found.items()
            if not (cells.missing(value) or (self._flat and value == ""))
        }
        return cells.json_text(kept, "the metadata") if kept else "{}"


def checked_id(item_id: str) -> str:
    if len(item_id) > _ID_CHARACTERS:
        raise EyetoeyeError(f"the id has more than {_ID_CHARACTERS:,} characters")
    return item_id


def _all_text(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(part, str) for part in value)


def _context(value: Any) -> str | None:
    if cells.missing(value):
        return None
    return cells.text("\n\n".join(value) if _all_text(value) else value, "context") or None


def _tools(value: object) -> str | None:
    if cells.blank(value):
        return None
    tools = cells.parsed(value)
    if not isinstance(tools, list) or not all(isinstance(tool, dict) for tool in tools):
        raise EyetoeyeError("tools must be a list of definitions, or be kept as metadata (--map tools=)")
    return cells.json_text(tools, "tools") if tools else None


def _spoken(response: Content | None) -> str | None:
    if not isinstance(response, list):
        return None
    return "".join(message_text(message) for message in response if message["role"] == "assistant")
