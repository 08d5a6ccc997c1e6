"""A row as an item."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic_core import to_json

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files import limits
from eyetoeye.files.mapping import logs
from eyetoeye.files.mapping.systems import Systems
from eyetoeye.files.tables import cells, paths
from eyetoeye.files.tables.grid import Row
from eyetoeye.files.tables.structures import looks_structured, stored_as_text
from eyetoeye.model.item import Content, Message, message_text

_ID_CHARACTERS = 1000
_NO_PROMPT = "The items have no prompt. If a column holds it, name it (--map prompt=COLUMN)."
_PASSAGE_KEYS = ("text", "page_content", "content")
_PLAIN = (False, False, False, False, None, None)


def split_conversations(
    conversations: Sequence[list[Message]], turn: int = -1
) -> tuple[Content, list[Content]]:
    """The prompt is what the conversations share, up to that `turn` of the user's. The rest are responses."""
    first = conversations[0]
    ends = [
        end
        for end in range(1, min(map(len, conversations)))
        if first[end - 1]["role"] == "user" and all(other[:end] == first[:end] for other in conversations)
    ]
    if not ends:
        both = "the conversations must start alike, with" if conversations[1:] else "the conversation needs"
        raise EyetoeyeError(f"{both} a turn of the user's and then a reply")
    end = ends[turn]
    return cells.simplest(first[:end], "user"), [
        cells.simplest(turns[end:], "assistant") for turns in conversations
    ]


class ItemReader:
    """Reads rows in one file's columns. Columns that are `taken` by labels are no metadata."""

    def __init__(
        self,
        kind: str,
        columns: Mapping[str, str],
        *,
        flat: bool,
        taken: Sequence[str] = (),
        systems: Systems | None = None,
    ) -> None:
        self._systems = systems
        self._flat = flat
        self._logged = kind == "single" and columns.get("prompt") in logs.INPUTS
        self._has_prompts = "prompt" in columns
        self._notes: dict[str, None] = {}
        self._single = kind == "single"
        self._responses = ["response"] if self._single else ["response_a", "response_b"]
        sided = (
            ["response", None, "model", None] if self._single else [*self._responses, "model_a", "model_b"]
        )
        fields = ["id", "prompt", *sided, "reference", "context", "tools"]
        self._columns: list[Any] = [field and columns.get(field) for field in fields]
        self._taken = {*columns.values(), *taken}
        self._paths = sorted(column for column in self._taken if "." in column)
        # A sheet whose headings have capitals gives the same fields as one whose headings have none.
        self._lower = flat and not columns.get("prompt", "prompt").islower()

    def read(self, row: Row) -> tuple[Any, ...]:
        """The columns of `staging.ITEMS`, from `id` to `metadata`."""
        given_id, prompt, a, b, model_a, model_b, reference, context, tools = map(row.get, self._columns)
        if self._all_plain(prompt, a, "" if self._single else b, "" if reference is None else reference):
            texts, forms = (prompt, a, b, reference or None), _PLAIN
        else:
            texts, forms = self._texts(prompt, [a] if self._single else [a, b], reference)
            if self._logged:
                model_a = model_a or logs.detail("model", prompt, a)
                tools = tools or logs.detail("tools", prompt)
        stored: tuple[str | None, ...] = (
            *texts,
            None if context is None else self._noted(self._context(context), "context"),
            None if tools is None else _tools(tools),
            cells.name(model_a, "the model"),
            cells.name(model_b, "the model"),
        )
        named = cells.name(given_id, "the id")
        item_id = named or hashlib.sha256(to_json(stored)).hexdigest()[:16]
        if self._systems:
            names = self._systems.names(row)
            item_id = named or self._systems.own_id(item_id, names)
            if self._systems.are_models and not any(stored[-2:]):
                stored = (*stored[:-2], *(*names, None)[:2])
        return (checked_id(item_id), *stored, *forms, self._metadata(row))

    def notes(self) -> list[str]:
        """What the user should know about the rows read so far."""
        return [*self._notes, *(self._systems.notes() if self._systems else [])]

    def _noted(self, stored: Any, field: str) -> Any:
        if isinstance(stored, str) and stored.startswith(("[", "{")) and looks_structured(stored):
            self._notes[stored_as_text(field)] = None
        return stored

    def _all_plain(self, *texts: Any) -> bool:
        """Most rows hold only good text, and need none of the work in `_texts`."""
        for text in texts:
            if type(text) is not str or text[:1] in ("[", "{"):
                return False
            if len(text) > limits.FIELD_CHARACTERS or not text.isascii():
                cells.text(text, "a text")
        return bool(texts[0]) and not texts[0].isspace()

    def _texts(
        self, prompt: Any, responses: list[Any], reference: Any
    ) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        """The four stored texts; then whether each is a conversation, and what the assistant says."""
        prompt, responses = self._exchange(prompt, responses)
        a, b = (*responses, None)[:2]
        parts = (prompt, a, b, self._reference(reference))
        for field, part in zip(("prompt", *self._responses), parts, strict=False):
            self._noted(part, field)
        self._noted(parts[3], "reference")
        texts = tuple(
            cells.json_text(part, "a conversation") if isinstance(part, list) else part for part in parts
        )
        return texts, (*(isinstance(part, list) for part in parts), spoken(a), spoken(b))

    def _exchange(self, asked: Any, given: list[Any]) -> tuple[Content, list[Content]]:
        prompt, *responses = [
            None if cells.missing(value) else self._content(value, field)
            for field, value in zip(("prompt", *self._responses), (asked, *given), strict=True)
        ]
        if responses == [None] and isinstance(prompt, list) and prompt[-1]["role"] != "user":
            return split_conversations([prompt])
        if prompt is None and all(isinstance(response, list) for response in responses):
            return split_conversations([response for response in responses if isinstance(response, list)])
        if not self._has_prompts:
            prompt = ""
            self._notes[_NO_PROMPT] = None
        elif prompt is None or cells.blank(prompt):
            raise EyetoeyeError("it has no prompt")
        if None in responses:
            raise EyetoeyeError(f"it has no {self._responses[responses.index(None)]}")
        said = [response for response in responses if response is not None]
        if self._logged:
            prompt, said[0] = logs.exchange(prompt, said[0])
        return prompt, said

    def _content(self, value: Any, field: str) -> Content:
        # Logs hold messages as JSON text even where cells can nest.
        return cells.content(
            logs.opened(value) if self._logged else value, field, flat=self._flat or self._logged
        )

    def _reference(self, value: Any) -> Content | None:
        if cells.missing(value) or value in ("", []):
            return None
        if _all_text(value):
            return cells.text("\n".join(value), "reference")
        return cells.content(value, "reference", flat=self._flat)

    def _context(self, value: Any) -> str | None:
        if cells.missing(value):
            return None
        listed = cells.parsed(value) if self._flat else value
        passages = [_passage(part) for part in listed] if isinstance(listed, list) else [None]
        return (
            cells.text("\n\n".join(map(str, passages)) if _all_text(passages) else value, "context") or None
        )

    def _metadata(self, row: Row) -> str:
        found = {key: value for key, value in row.items() if key not in self._taken}
        for path in self._paths:
            found = paths.without(found, path) or {}
        if not found:
            return "{}"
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


def _passage(part: Any) -> Any:
    """A retrieved document's text, under its title if it has one."""
    if isinstance(part, dict):
        for key in _PASSAGE_KEYS:
            if isinstance(part.get(key), str):
                return f"{part['title']}\n{part[key]}" if part.get("title") else part[key]
    return part


def _tools(value: object) -> str | None:
    if cells.blank(value):
        return None
    tools = cells.parsed(value)
    if not isinstance(tools, list) or not all(map(cells.is_function, tools)):
        raise EyetoeyeError("tools must be a list of definitions, or be kept as metadata (--map tools=)")
    return cells.json_text(tools, "tools") if tools else None


def spoken(response: Content | None) -> list[str] | None:
    """What the assistant says in a conversation, turn by turn. None for a plain text."""
    if not isinstance(response, list):
        return None
    return [message_text(message) for message in response if message["role"] == "assistant"]
