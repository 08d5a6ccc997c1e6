"""On the Agreement page: the share of the work that a judge can take, and what to do with the rest."""

import streamlit as st

from eyetoeye.api import sending
from eyetoeye.api.base import id_of
from eyetoeye.api.study import Study
from eyetoeye.api.transfer.exporting import as_bytes, checked, obstacle, prepare
from eyetoeye.api.views import result_views
from eyetoeye.model.delegation import USUAL_ERROR, Delegation
from eyetoeye.model.figure import Verdict, counted
from eyetoeye.model.label import HUMANS
from eyetoeye.model.transfer import GOLD
from eyetoeye.web.downloads import download_button
from eyetoeye.web.items.actions import show_waiting
from eyetoeye.web.live import latest
from eyetoeye.web.transfer.export_form import choose_type, file_name
from eyetoeye.web.ui import errors_shown, plain, rerun_saying

TITLE = "Let a judge take what it is sure of"


def _error_key(study: Study) -> str:
    return f"delegate-error-{id_of(study)}"


def _found(study: Study, criterion: str, judge: str) -> Delegation:
    percent = st.session_state.get(_error_key(study), 100 * USUAL_ERROR)
    return latest(study, result_views.delegation, criterion, judge, round(percent / 100, 6))


def offer(study: Study, verdict: Verdict) -> None:
    """A line on the card of a judge that cannot stand in, if it can do a part of the work."""
    found = _found(study, verdict.criterion, verdict.judge)
    if found.threshold is not None:
        st.markdown(
            f":material/call_split: In the whole study, **{plain(found.headline)}** See “{TITLE}” below."
        )


def form(study: Study, criterion: str, judges: list[str]) -> None:
    st.caption(
        "The judge labels the items that it is sure of, and people the rest. This is for the whole study, "
        "and for one look: choose the error first, and decide once."
    )
    with st.container(horizontal=True):
        judge = judges[0]
        if len(judges) > 1:
            judge = st.selectbox("Judge", judges, key=f"delegate-judge-{id_of(study)}", width=260)
        st.number_input(
            "The error that you accept, in %",
            0.1,
            50.0,
            100 * USUAL_ERROR,
            1.0,
            "%g",
            key=_error_key(study),
            width=260,
            help="How often the judge may differ from a person, on the items that it takes.",
        )
    found = _found(study, criterion, judge)
    st.markdown(f"**{plain(found.headline)}**")
    st.markdown(plain(" ".join(found.details)))
    if found.threshold is None:
        return
    with st.container(horizontal=True):
        for label, icon, draw, disabled in (
            ("Send the rest to people", "send", _send, not found.rest),
            ("Export the merged labels", "download", _export, False),
        ):
            menu = st.popover(
                label, icon=f":material/{icon}:", disabled=disabled, key=f"delegate-{icon}", on_change="rerun"
            )
            if menu.open and not disabled:
                with menu, errors_shown():
                    draw(study, found)
    show_waiting(study)


def _send(study: Study, found: Delegation) -> None:
    st.caption("The items are dealt among them, and come first in their queues.")
    to = st.pills(
        "To", sending.recipients(study), selection_mode="multi", format_func=plain, key="delegate-to"
    )
    count = min(found.rest, sending.MOST_SENT * max(1, len(to)))
    if st.button(f"Send {counted(count, 'item')}", type="primary", disabled=not to):
        sent = study.send_rest(found.judge, found.max_error, to, criterion=found.criterion)
        news = ", ".join(f"{counted(count, 'item')} to {person}" for person, count in sent.items())
        rerun_saying(plain(f"Sent {news}."))


def _export(study: Study, found: Delegation) -> None:
    st.caption("A row for each item, with its label and whose it is: gold's, the people's or the judge's.")
    ending = choose_type("wide")
    selection = checked("wide", {"labels_from": [GOLD, HUMANS, found.judge], "max_error": found.max_error})
    name = file_name(study, "wide", ending)
    if problem := obstacle(study, "wide", ending, prepare(study, "wide", selection).result):
        st.warning(problem.replace("the command below", "`eyetoeye delegate`"), icon=":material/warning:")
    else:
        download_button(
            "Download", lambda: as_bytes(study, name, "wide", selection), name, "application/octet-stream"
        )
