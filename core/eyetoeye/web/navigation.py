"""The frame around every page: who is here, which study is chosen, and which pages they may open."""

import streamlit as st

from eyetoeye.errors import EyetoeyeError, unknown
from eyetoeye.resources import PAGES
from eyetoeye.web.ui import plain, workspace

# File under pages/, title, icon. The file's name is the page's address.
_SECTIONS = {
    "": [("home", "Home", "home")],
    "Collect": [
        ("label", "Label", "keyboard"),
        ("judges", "Judges", "gavel"),
        ("team", "Team", "group"),
        ("adjudicate", "Adjudicate", "rule"),
    ],
    "Results": [
        ("agreement", "Agreement", "handshake"),
        ("bias", "Bias", "balance"),
        ("leaderboard", "Leaderboard", "leaderboard"),
        ("review", "Review", "find_in_page"),
    ],
    "Data": [
        ("import", "Import", "upload"),
        ("experiments", "Experiments", "science"),
        ("export", "Export", "download"),
        ("settings", "Settings", "settings"),
    ],
}


def main() -> None:
    st.set_page_config(page_icon=":material/visibility:", layout="wide")
    pages = {
        section: [
            st.Page(PAGES / f"{name}.py", title=title, icon=f":material/{icon}:", default=name == "home")
            for name, title, icon in entries
        ]
        for section, entries in _SECTIONS.items()
    }
    page = st.navigation(pages, expanded=True)
    _choose_study(workspace().studies())
    page.run()


def _choose_study(names: list[str]) -> None:
    """The address decides, then the last choice, then the newest study."""
    asked = st.query_params.get("study")
    known = asked is None or asked in names
    last = st.session_state.get("study")
    chosen = asked or (last if last in names else names[-1] if names else None)
    st.session_state["study"] = st.session_state["study_box"] = chosen if known else None
    if names:
        st.sidebar.selectbox("Study", names, index=None, key="study_box", on_change=_switch_study)
    if not known:
        raise unknown("study", str(asked), names)
    if chosen and not asked:
        st.query_params["study"] = chosen


def _switch_study() -> None:
    if name := st.session_state["study_box"]:
        st.query_params.from_dict({"study": name})


def show_error(error: Exception) -> bool:
    """Pages never show a traceback. Streamlit has already written it to the server's log."""
    if isinstance(error, EyetoeyeError):
        st.error(plain(error), icon=":material/error:")
    else:
        st.error(f"Something went wrong, and the server's log has the details: {plain(repr(error))}")
    return True
