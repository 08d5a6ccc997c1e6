"""The fields for a judge's limits, when it is added and afterwards."""

import streamlit as st

from eyetoeye.judging.kinds.base import JudgeKind
from eyetoeye.model.judge import Limits
from eyetoeye.web.endpoint_form import call_fields
from eyetoeye.web.ui import optional_number


def limits_form(key: str, kind: JudgeKind, now: Limits) -> Limits:
    left, right = st.columns(2, vertical_alignment="bottom")
    fields = dict(now)
    with left:
        fields["sample"] = optional_number(
            "Only a random sample of", now.sample, 1, f"{key}-sample", placeholder="All items"
        )
    fields["labelled_only"] = right.checkbox(
        "Only items that people labelled", now.labelled_only, key=f"{key}-labelled"
    )
    if kind.uses_endpoint:
        with st.container(horizontal=True):
            fields["budget"] = optional_number(
                "Budget, in US dollars", now.budget, 0.0, f"{key}-budget", placeholder="None", format="%g"
            )
            fields["repeats"] = st.number_input(
                "Repeats",
                1,
                20,
                now.repeats,
                key=f"{key}-repeats",
                help="Two or more show its agreement with itself.",
            )
        fields |= call_fields(key, now)
    return Limits.checked(fields, "A limit")
