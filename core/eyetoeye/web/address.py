"""A viewer's choices live in the page's address, so that a view can be reloaded and shared."""

import streamlit as st

CARRIED = ("criterion", "judge", "model", "person", "field", "value")
"""The choices that hold from one results page to the next."""


def change(**choices: str | None) -> None:
    """Note new values for the address's parameters, from a widget's callback. None removes a parameter.

    The address changes only in `settle`: a poll may run the callback, and draws no page.
    """
    st.session_state.setdefault("changed-choices", {}).update(choices)


def settle(study: str | None, *, results: bool) -> None:
    """Write the noted changes into the address. Call it before any link is drawn.

    With `results`, the page is a results page, and its choices are remembered for `carried`.
    """
    if changes := st.session_state.pop("changed-choices", None):
        wanted = st.query_params.to_dict() | changes
        st.query_params.from_dict({name: value for name, value in wanted.items() if value is not None})
    if results:
        st.session_state[f"choices-{study}"] = {
            name: st.query_params[name] for name in CARRIED if name in st.query_params
        }


def carried(study: str | None) -> dict[str, str]:
    """The choices on the study's results page that was seen last."""
    return dict(st.session_state.get(f"choices-{study}", {}))
