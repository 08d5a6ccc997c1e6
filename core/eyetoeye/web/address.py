"""A viewer's choices live in the page's address, so that a view can be reloaded and shared."""

import streamlit as st

CARRIED = ("criterion", "judge", "model", "person", "field", "value")
"""The choices that hold from one results page to the next."""


def change(**choices: str | None) -> None:
    """For a widget's callback. None removes a choice.

    The address changes only in `settle`: a poll may run the callback, and draws no page.
    """
    st.session_state.setdefault("changed-choices", {}).update(choices)


def settle(study: str | None, *, results: bool) -> None:
    """Writes the changes into the address, before any link is drawn. `results` is for a results page."""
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
