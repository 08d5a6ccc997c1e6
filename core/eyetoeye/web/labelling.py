"""Putting the labelling widget on a page. From then on it talks to the routes, and causes no rerun."""

from pathlib import Path
from urllib.parse import urlencode

import streamlit as st

from eyetoeye.api.study import Study
from eyetoeye.assignment import Seat
from eyetoeye.person import Person
from eyetoeye.web.site import base_path, site

WIDGET = Path(__file__).parent / "widget"


def labelling_widget(study: Study, *, adjudicating: bool = False) -> None:
    person: Person = st.session_state["person"]
    seat = Seat(study_id=study._id, person=person.name, adjudicating=adjudicating)
    scope = seat.scope(site().id)
    st.html(WIDGET / "page.css")
    mount = st.components.v2.component(
        "labelling",
        css=(WIDGET / "widget.css").read_text(encoding="utf-8"),
        js=(WIDGET / "loader.js").read_text(encoding="utf-8"),
    )
    mount(
        key=scope,
        data={
            "base": base_path(),
            "call": {"study": seat.study_id, "scope": scope, "adjudicating": adjudicating},
            "title": study.name,
            "results": person.admin and f"{base_path()}/agreement?{urlencode({'study': study.name})}",
        },
    )
