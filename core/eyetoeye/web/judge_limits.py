"""The fields for a judge's limits, when it is added and afterwards."""

import streamlit as st

from eyetoeye.judge import Kind, Limits


def limits_form(key: str, kind: Kind, now: Limits) -> Limits:
    left, right = st.columns(2, vertical_alignment="bottom")
    fields = dict(now)
    # A field can be emptied only if it is declared empty, so its value goes in through the session.
    st.session_state.setdefault(f"{key}-sample", now.sample)
    fields["sample"] = left.number_input(
        "Only a random sample of", 1, value=None, placeholder="All items", key=f"{key}-sample"
    )
    fields["labelled_only"] = right.checkbox(
        "Only items that people labelled", now.labelled_only, key=f"{key}-labelled"
    )
    if kind != "endpoint":
        return Limits.checked(fields, "A limit")

    def dollars(label: str, value: float | None, absent: str) -> float | None:
        st.session_state.setdefault(f"{key}-{label}", value)
        return st.number_input(label, 0.0, value=None, placeholder=absent, format="%g", key=f"{key}-{label}")

    with st.container(horizontal=True):
        fields["budget"] = dollars("Budget, in US dollars", now.budget, "None")
        read, written = now.price or (None, None)
        read = dollars("Dollars per million tokens in", read, "Listed price")
        written = dollars("Dollars per million tokens out", written, "Listed price")
        fields["price"] = None if read is None and written is None else (read, written)
    with st.container(horizontal=True):
        fields["concurrency"] = st.number_input(
            "Calls at once", 1, 512, now.concurrency, key=f"{key}-at-once"
        )
        fields["deadline"] = st.number_input(
            "Seconds for a call", 0.0, value=now.deadline, step=30.0, format="%g", key=f"{key}-deadline"
        )
        fields["repeats"] = st.number_input(
            "Runs", 1, 20, now.repeats, key=f"{key}-runs", help="Two or more show its agreement with itself."
        )
    return Limits.checked(fields, "A limit")
