"""Which column holds which field."""

import re
from collections.abc import Mapping, Sequence

from eyetoeye.errors import EyetoeyeError, unknown

_NOT_WORD = re.compile(r"[\W_]+")
_RESPONSES = ("response", "output", "answer", "completion", "generation", "prediction", "candidate")


def plain_name(column: str) -> str:
    """`Response A`, `responseA` and ` response_a` are one name."""
    return _NOT_WORD.sub("", column).casefold()


def _sided(stems: Sequence[str], *sides: str) -> tuple[str, ...]:
    return tuple(f"{stem}_{side}" for side in sides for stem in stems)


CONVERSATIONS = ("messages", "conversation", "conversations")
_IDS = ("uid", "uuid", "example_id", "sample_id", "pair_id")
_REFERENCES = ("gold", "gold_answer", "ground_truth", "expected_output", "expected_answer", "expected")
_EXPORTED = ("status", "created_at", "seconds", "cost", "repeat", "stream", "saw_judge")
_OF_THE_RATER = ("excluded", "orders", "tuned_on")

# Each field's usual names, the likeliest first.
ITEM_NAMES: dict[str, tuple[str, ...]] = {
    "id": ("id", "item_id", *_IDS),
    "prompt": ("prompt", "question", "instruction", "query", "user_input", "input", *CONVERSATIONS),
    "response": (*_RESPONSES, "model_output", "model_response", "actual_output"),
    "response_a": _sided((*_RESPONSES, "conversation"), "a", "1"),
    "response_b": _sided((*_RESPONSES, "conversation"), "b", "2"),
    "model": ("model", "model_name", "generator"),
    "model_a": _sided(("model", "generator"), "a", "1"),
    "model_b": _sided(("model", "generator"), "b", "2"),
    "reference": ("reference", "reference_answer", *_REFERENCES),
    "context": ("context", "contexts", "retrieved_contexts", "passage", "input"),
    "tools": ("tools",),
}
IMAGE_FIELDS = {"image": "prompt", "image_a": "response_a", "image_b": "response_b"}
"""What a column of images may be mapped to, and the text that each then joins."""
LABEL_NAMES: dict[str, tuple[str, ...]] = {
    "item_id": ("item_id", "item", "id", *_IDS),
    "rater": (
        "rater",
        "annotator",
        "rater_id",
        "annotator_id",
        "labeler",
        "labeller",
        "reviewer",
        "worker",
        "worker_id",
    ),
    "kind": ("kind", "rater_kind", "rater_type"),
    "criterion": ("criterion", "criteria", "dimension", "aspect"),
    "value": ("value", "label", "score", "rating", "verdict", "winner", "choice", "grade", "vote"),
    "shown_first": ("shown_first",),
    "rationale": ("rationale", "reason", "explanation", "note", "notes", "comment", "comments"),
    "confidence": ("confidence",),
    **{field: (field,) for field in (*_EXPORTED, *_OF_THE_RATER)},
}
# A judge's two orders side by side. `swapped` is by position: its A is the stored b, which was shown first.
ORDER_NAMES = {"a_first": ("a_first", "g1_winner"), "b_first": ("b_first", "g2_winner"), "swapped": ()}
JUDGE_NAMES = ("judge_model", "judge_name", "judge")
_RESPONDENTS = ("participant", "respondent", "worker")
RESPONDENT_NAMES = (*_sided(_RESPONDENTS, "id"), *_RESPONDENTS, "prolific_pid", "response_id")
_ALL_NAMES = (*ITEM_NAMES.values(), *LABEL_NAMES.values(), ("chosen", "rejected"))
KNOWN = {plain_name(name) for names in _ALL_NAMES for name in names}


def item_fields(kind: str) -> list[str]:
    sides = ("",) if kind == "single" else ("_a", "_b")
    sided = [f"{field}{side}" for field in ("response", "model") for side in sides]
    return ["id", "prompt", *sided, "reference", "context", "tools"]


def find_column(name: str, columns: Sequence[str]) -> str:
    """The column that a user means by `name`."""
    alike = [name] if name in columns else [c for c in columns if plain_name(c) == plain_name(name)]
    if len(alike) != 1:
        raise unknown("column", name, columns)
    return alike[0]


def candidates(names: Sequence[str], columns: Sequence[str]) -> list[str]:
    """The columns with one of these names, the likeliest first."""
    rank = {plain_name(name): place for place, name in reversed(list(enumerate(names)))}
    found = [column for column in columns if plain_name(column) in rank]
    return sorted(found, key=lambda column: (rank[plain_name(column)], column != names[0]))


def match_columns(
    names: Mapping[str, Sequence[str]], columns: Sequence[str], given: Mapping[str, str]
) -> dict[str, str]:
    """Field to column: as `given`, and otherwise by usual name. A field given as "" has no column."""
    found = {field: find_column(given[field], columns) for field in names if given.get(field)}
    for field, usual in names.items():
        free = [column for column in candidates(usual, columns) if column not in found.values()]
        if free and field not in given:
            found[field] = free[0]
    return {field: found[field] for field in names if field in found}


def refuse_ambiguity(
    field: str, usual: Sequence[str], found: Mapping[str, str], columns: Sequence[str]
) -> None:
    """Raise if a column with as good a claim to `field` was passed over."""
    chosen = found.get(field)
    if chosen is None or chosen == field:
        return
    exact = plain_name(chosen) == plain_name(field)
    rivals = [c for c in candidates(usual[:1] if exact else usual, columns) if c not in found.values()]
    if rivals:
        raise EyetoeyeError(
            f"Both {chosen!r} and {rivals[0]!r} could be the {field}. Say which (--map {field}=COLUMN)."
        )
