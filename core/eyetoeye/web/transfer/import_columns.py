"""The part of the Import page in which a person confirms what a file's columns mean."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

import streamlit as st

from eyetoeye.files.columns import item_fields
from eyetoeye.files.labels import usual_kind
from eyetoeye.files.preview import Preview
from eyetoeye.model.label import RaterKind
from eyetoeye.model.task import Task
from eyetoeye.web.ui import plain

Options = dict[str, Any]
"""Fields of a `Reading`."""

_TITLES = {"item_id": "Item id", "response_a": "Response A", "response_b": "Response B"}
_TITLES |= {"model_a": "Model A", "model_b": "Model B"}
KINDS: dict[RaterKind, str] = {"human": "A person", "judge": "A judge", "gold": "Gold"}
_LABEL_FIELDS = ("rater", "kind", "criterion", "value", "rationale", "shown_first")
_LONG, _WIDE, _NONE = "A row for each label", "A column for each rater", "No labels"
_WIDTH = 165


def _column_boxes(
    fields: Sequence[str], guessed: Mapping[str, str], columns: Sequence[str], key: str
) -> dict[str, str]:
    """Draw a box for each field. Gives the column chosen for each, or "" for none."""
    chosen = {}
    with st.container(horizontal=True):
        for field in fields:
            # Given as state and not as an index, so that the box can be emptied.
            st.session_state.setdefault(
                f"{key}:{field}", guessed[field] if guessed.get(field) in columns else None
            )
            title = _TITLES.get(field) or field[0].upper() + field[1:].replace("_", " ")
            column = st.selectbox(
                plain(title), columns, None, key=f"{key}:{field}", placeholder="None", width=_WIDTH
            )
            chosen[field] = column or ""
    return chosen


def _kind_box(label: str, rater: str, key: str) -> RaterKind | None:
    kinds: tuple[RaterKind, ...] = get_args(RaterKind)
    index = 0 if usual_kind(rater) else None
    return st.selectbox(label, kinds, index, format_func=KINDS.__getitem__, key=key, width=_WIDTH)


def item_options(preview: Preview, task: Task, key: str) -> Options:
    guessed = preview.item_columns(task.kind)
    columns = _column_boxes(item_fields(task.kind), guessed, preview.columns, f"{key}:{task.kind}")
    rest = [column for column in preview.columns if column not in columns.values()]
    if preview.tool:
        return _with_columns(_tool_options(preview, task, columns, key), columns)
    if not rest:
        return {"columns": columns}
    st.caption(f"Other columns are kept as metadata, unless they hold labels: {plain(', '.join(rest[:30]))}.")
    layout = st.radio("Labels in this file", [_NONE, _WIDE, _LONG], horizontal=True, key=f"{key}:along")
    return _with_columns(
        {} if layout == _NONE else _layout_options(preview, task, layout, rest, key), columns
    )


def label_options(preview: Preview, task: Task, key: str) -> Options:
    guessed = preview.label_fields(task)
    long = "rater" in guessed or "value" in guessed or any(c.name in guessed for c in task.criteria)
    layout = st.radio("The file has", [_LONG, _WIDE], 0 if long else 1, horizontal=True, key=f"{key}:layout")
    item = _column_boxes(["item_id"], guessed, preview.columns, key)
    rest = [column for column in preview.columns if column != item["item_id"]]
    return _with_columns(_layout_options(preview, task, layout, rest, key), item if item["item_id"] else {})


def _with_columns(options: Options, columns: Mapping[str, str]) -> Options:
    return options | {"columns": options.get("columns", {}) | columns}


def _layout_options(preview: Preview, task: Task, layout: str, columns: list[str], key: str) -> Options:
    key += f":{[criterion.name for criterion in task.criteria]}"
    if layout == _LONG:
        return _long_options(preview, task, columns, key)
    chosen = st.multiselect("Raters' columns", columns, preview.on_scale(task, columns), key=f"{key}:wide")
    with st.container(horizontal=True):
        wide = {column: _kind_box(plain(column), column, f"{key}:kind:{column}") for column in chosen}
    return {"wide": wide, "values": _codes(preview, task, dict.fromkeys(chosen), key)}


def _long_options(preview: Preview, task: Task, columns: list[str], key: str) -> Options:
    guessed = preview.label_fields(task)
    criteria = [criterion.name for criterion in task.criteria if criterion.name not in _LABEL_FIELDS]
    by_criterion = any(name in guessed for name in criteria) or (len(criteria) > 1 and "value" not in guessed)
    left_out = ["criterion", "value"] if by_criterion else [*criteria]
    left_out += ["shown_first"] if task.kind == "single" else []
    fields = [field for field in (*_LABEL_FIELDS, *criteria) if field not in left_out]
    found = _column_boxes(fields, guessed, columns, key)
    options: Options = {"columns": found}
    with st.container(horizontal=True):
        if not found["rater"]:
            # No default, since these would replace that rater's own labels.
            whose = st.text_input("Whose labels", key=f"{key}:whose", placeholder="A name", width=_WIDTH)
            options["rater"] = whose.strip() or None
        if not found["kind"]:
            raters = " ".join(preview.seen(found["rater"]) or [options.get("rater") or ""])
            options["kind"] = _kind_box("Each rater is", raters, f"{key}:kinds:{usual_kind(raters)}")
    values = {found[f]: None if f == "value" else f for f in ("value", *criteria) if found.get(f)}
    return options | {"values": _codes(preview, task, values, key)}


def _codes(preview: Preview, task: Task, columns: Mapping[str, str | None], key: str) -> dict[str, str]:
    meanings = [*dict.fromkeys(name for criterion in task.criteria for name in criterion.classes), ""]
    with st.container(horizontal=True):
        chosen = {
            code: st.selectbox(
                f"“{plain(code)}” means",
                meanings,
                None,
                format_func=lambda meaning: meaning or "No label",
                key=f"{key}:code:{code}",
                width=_WIDTH,
            )
            for code in preview.codes(task, columns)
        }
    return {code: meaning for code, meaning in chosen.items() if meaning is not None}


def _tool_options(preview: Preview, task: Task, columns: Mapping[str, str], key: str) -> Options:
    options: Options = {}
    if preview.tool and not preview.tool.pairs:
        st.caption("Which of the file's questions stands for each criterion:")
        # In Label Studio's JSON-MIN, a choice looks like any other column.
        questions = list(
            dict.fromkeys([*preview.questions, *(c for c in preview.columns if c not in columns.values())])
        )
        names = [criterion.name for criterion in task.criteria]
        options["columns"] = _column_boxes(names, preview.criterion_questions(task), questions, f"{key}:asks")
    if preview.by_side:
        sides = [columns[field] for field in ("response_a", "response_b") if columns.get(field)]
        options["left"] = st.selectbox(
            "Which field was on the left?",
            sides,
            None,
            key=f"{key}:left",
            width=2 * _WIDTH,
            help="The export does not say. It is the first name in toName of the project's Pairwise tag.",
        )
    if preview.unnamed:
        rater, usual = preview.unnamed
        with st.container(horizontal=True):
            options["rater"] = st.text_input("Who chose", rater, key=f"{key}:who", width=_WIDTH)
            kinds = sorted(KINDS, key=lambda kind: kind != usual)
            options["kind"] = st.selectbox(
                "That is", kinds, format_func=KINDS.__getitem__, key=f"{key}:is", width=_WIDTH
            )
    return options
