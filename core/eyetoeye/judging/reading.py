"""The one reader of judges' replies. Where it is in doubt, there is no label."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.task import Criterion

_TAG = "(?:think|thinking|thought|reasoning)"
_REASONING = re.compile(rf"<({_TAG})>.*?</\1>", re.DOTALL | re.IGNORECASE)
_REASONING_START = re.compile(rf"<{_TAG}>", re.IGNORECASE)
# Some chat templates open the block themselves, so the reply only closes it.
_REASONING_END = re.compile(rf"</{_TAG}>", re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*"')
_MARKER = re.compile(r"\[\[([^\[\]]*)\]\]")
_REASON_KEYS = ("reasoning", "reason", "explanation", "rationale", "notes", "note")
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class ParsedReply:
    values: dict[str, str | None]
    """By criterion; None is unscored. A preference is by position: `a` was shown first."""
    reason: str | None = None

    @property
    def complete(self) -> bool:
        return None not in self.values.values()


def without_reasoning(reply: str) -> str:
    """Empty if a block is left open: what follows may be cut-off reasoning, or the answer after a quote."""
    with suppress(ValueError, RecursionError):  # Inside JSON, a tag is only quoted.
        _DECODER.decode(reply.strip().removeprefix("```json").strip("`").strip())
        return reply.strip()
    answer = _REASONING_END.split(_REASONING.sub("", reply))[-1].strip()
    return "" if _REASONING_START.search(answer) else answer


def json_objects(text: str, keys: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Each JSON object in `text` that has any of `keys`, with its own keys in lower case."""
    return (fields for fields, _ in _objects_and_ends(text, keys))


def _objects_and_ends(text: str, keys: Sequence[str]) -> Iterator[tuple[dict[str, Any], int]]:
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
            yield fields, end


def read_reply(reply: str, criteria: Sequence[Criterion]) -> ParsedReply:
    """The last JSON object with the criteria's keys, else the last [[marker]], else a bare value."""
    text = without_reasoning(reply)
    names = [criterion.name for criterion in criteria]
    *_, (fields, end) = [({}, 0), *_objects_and_ends(text, names)]
    # The last word is in JSON that does not parse, so what does parse is a draft or a quotation.
    if re.search(rf"""["'](?:{"|".join(map(re.escape, names))})["']\s*:""", text[end:], re.IGNORECASE):
        return ParsedReply(dict.fromkeys(names))
    if fields:
        values = {each.name: _value(fields.pop(each.name.casefold(), None), each) for each in criteria}
        reasons = (fields.get(key) for key in _REASON_KEYS)
        return ParsedReply(values, next((reason for reason in reasons if isinstance(reason, str)), None))
    if len(criteria) > 1:  # A marker or a bare value would not say which criterion it is for.
        return ParsedReply(dict.fromkeys(names))
    if markers := _MARKER.findall(text):
        return ParsedReply({names[0]: _value(markers[-1], criteria[0])}, text)
    bare = text.lstrip("*`\"' ").rstrip("*`\"' .!")
    return ParsedReply({names[0]: _value(text, criteria[0]) or _value(bare, criteria[0])})


def reason_key(criteria: Sequence[Criterion]) -> str:
    """Where a reply should give its reasons: under a key that no criterion has."""
    taken = {criterion.name.casefold() for criterion in criteria}
    return next((key for key in _REASON_KEYS if key not in taken), "why")


def _value(given: object, criterion: Criterion) -> str | None:
    if not isinstance(given, str | int | float):
        return None
    if criterion.scale == "preference" and str(given).strip().upper() == "C":
        return "tie"
    try:
        return criterion.read(given)
    except EyetoeyeError:
        return None
