"""Guessing an item's columns from headings of the user's own. Only a page does, where it is confirmed."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations

from eyetoeye.files.mapping.roles import kind_by_name
from eyetoeye.files.tables import cells
from eyetoeye.files.tables.grid import Row

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\W\d_]+")
_SIDES = [
    *(("a", "b"), ("1", "2"), ("0", "1"), ("x", "y"), ("left", "right"), ("first", "second"), ("old", "new")),
    *(("before", "after"), ("baseline", "candidate"), ("control", "treatment"), ("current", "proposed")),
]
_PROMPT = {"prompt", "question", "query", "instruction", "task", "request", "input", "message", "user"}
_RESPONSE = {"response", "answer", "output", "reply", "completion", "generation", "summary", "translation"}
_ID = {"id", "ticket", "key", "case"}
_NEITHER = {
    *("id", "model", "note", "notes", "comment", "comments", "reason", "rationale", "explanation", "rater"),
    *("annotator", "reference", "expected", "gold", "correct", "date", "time", "url", "type", "system"),
}


def _words(heading: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(heading)]


def _sided(first: str, second: str) -> bool:
    """Whether two headings differ only in their side, as `Draft A` and `Draft B` do."""
    one, other = _words(first), _words(second)
    return len(one) == len(other) and [p for p in zip(one, other, strict=True) if p[0] != p[1]] in (
        [sides] for sides in _SIDES
    )


def _pair(texts: Sequence[str]) -> tuple[str, ...]:
    for pair in combinations(texts, 2):
        for first, second in (pair, pair[::-1]):
            if _sided(first, second):
                return first, second
    named = [text for text in texts if _RESPONSE & set(_words(text)) or kind_by_name(text) == "judge"]
    return tuple(named) if len(named) == 2 else ()


def own_columns(kind: str, found: Mapping[str, str], texts: Sequence[str]) -> dict[str, str]:
    """`found`, field to column, with a prompt and responses from `texts`, the columns that hold free text."""
    found = dict(found)
    free = [
        text
        for text in texts
        if text not in found.values()
        and not (
            set(_words(text))
            & (_NEITHER - {"model", "system"} if _RESPONSE & set(_words(text)) else _NEITHER)
        )
    ]
    if kind == "pairwise" and not found.keys() & {"response_a", "response_b"}:
        found |= zip(("response_a", "response_b"), _pair(free), strict=False)
    for field, words in (*([("response", _RESPONSE)] if kind == "single" else []), ("prompt", _PROMPT)):
        likely = [text for text in free if text not in found.values() and words & set(_words(text))]
        if likely and field not in found:
            found[field] = likely[0]
    return found


def own_id(found: Mapping[str, str], columns: Sequence[str], head: Sequence[Row]) -> dict[str, str]:
    """`found`, with a column that sounds like an id and has one value for each item in `head`."""
    items = [str([row.get(column) for column in found.values()]) for row in head]
    for column in columns if "id" not in found else ():
        ids = [row.get(column) for row in head]
        if column not in found.values() and _ID & set(_words(column)) and not any(map(cells.blank, ids)):
            names = list(map(str, ids))
            if 1 < len(set(names)) == len(set(items)) == len(set(zip(names, items, strict=True))):
                return {"id": column, **found}
    return dict(found)
