"""The form in which a rubric is written or edited."""

from typing import get_args

import streamlit as st

from eyetoeye.model.task import Criterion, Scale, Task
from eyetoeye.web.ui import errors_shown

_SCALES = {
    "preference": "Left, right or tie",
    "binary": "Yes or no",
    "categories": "One of several options",
    "likert": "Whole numbers",
    "continuous": "Any number in a range",
}


def rubric_editor(task: Task, key: str) -> Task | None:
    """The task as edited, or None while an error is shown. A new `key` starts again from `task`."""
    instructions = st.text_area(
        "Instructions",
        task.instructions,
        key=f"{key}:instructions",
        help="People and judges both read these.",
    )
    rows: dict[int, Criterion | None] = st.session_state.setdefault(
        f"{key}:rows", dict(enumerate(task.criteria))
    )
    blank = Criterion(name="new criterion", scale="binary")
    criteria = []
    for row, criterion in rows.items():
        if criterion:
            with st.container(border=True):
                criteria.append(_criterion_fields(criterion, task.kind == "pairwise", f"{key}:{row}"))
                if sum(map(bool, rows.values())) > 1:
                    st.button(
                        "Remove",
                        key=f"{key}:{row}:remove",
                        icon=":material/close:",
                        type="tertiary",
                        on_click=rows.update,
                        args=[{row: None}],
                    )
    st.button(
        "Add a criterion",
        key=f"{key}:add",
        icon=":material/add:",
        on_click=rows.update,
        args=[{len(rows): blank}],
    )
    with errors_shown():
        return Task.checked(
            {"kind": task.kind, "instructions": instructions, "criteria": criteria}, "The rubric"
        )
    return None


def _criterion_fields(criterion: Criterion, pairwise: bool, key: str) -> dict[str, object]:
    scales = [scale for scale in get_args(Scale) if pairwise or scale != "preference"]
    fields: dict[str, object] = {}
    with st.container(horizontal=True):
        fields["name"] = st.text_input("Criterion", criterion.name, key=f"{key}:name")
        scale = fields["scale"] = st.selectbox(
            "Scale",
            scales,
            scales.index(criterion.scale),
            format_func=lambda scale: f"{_SCALES[scale]} ({scale})",
            key=f"{key}:scale",
        )
        if scale in ("likert", "continuous"):
            low, high = criterion.bounds if criterion.numeric else (1.0, 5.0)
            fields["min"] = st.number_input("From", value=float(low), step=1.0, format="%g", key=f"{key}:min")
            fields["max"] = st.number_input("To", value=float(high), step=1.0, format="%g", key=f"{key}:max")
    fields["description"] = st.text_input("Description", criterion.description, key=f"{key}:description")
    if pairwise and scale in ("likert", "continuous"):
        fields["comparative"] = st.checkbox(
            "Compares the two: the lowest means that the left is far better, the highest that the right is",
            criterion.comparative,
            key=f"{key}:comparative",
            help="Otherwise the score is for the pair as a whole.",
        )
    if scale == "categories":
        options = st.text_area("Options, one to a line", "\n".join(criterion.options), key=f"{key}:options")
        fields["options"] = [option for option in options.splitlines() if option.strip()]
    if scale != "preference":
        anchors = criterion.anchors if scale == criterion.scale else {}
        lines = st.text_area(
            "What values mean (optional)",
            "\n".join(f"{value} = {meaning}" for value, meaning in anchors.items()),
            placeholder="One to a line, such as: 1 = useless",
            height="content",
            key=f"{key}:{scale}:anchors",
        )
        parts = (line.partition("=") for line in lines.splitlines() if line.strip())
        fields["anchors"] = {value.strip(): meaning.strip() for value, _, meaning in parts}
    elif criterion.scale == "preference":
        fields["anchors"] = criterion.anchors
    return fields
