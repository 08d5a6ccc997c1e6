"""What every page is built from."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import streamlit as st

from eyetoeye.api.study import Study
from eyetoeye.api.workspace import Workspace, connect
from eyetoeye.errors import EyetoeyeError
from eyetoeye.resources import PAGES

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_WORD_JOINER = "\u2060"
# Streamlit rewrites these after Markdown's escapes are gone: emoji codes, links, arrows and dashes.
_REWRITTEN = re.compile(r"\\:(?=[\w\\])|\\@|www(?=\\\.)|\\[-<>](?=\\[->=])")


@cache
def workspace() -> Workspace:
    return connect()


def plain(text: object) -> str:
    """Users' text, such as a name, made safe wherever Streamlit reads Markdown: labels, alerts, captions.

    Show prompts and responses with `st.text` or `st.code(language=None)`, which need no escaping.
    """
    escaped = _PUNCTUATION.sub(r"\\\g<0>", str(text))
    return _REWRITTEN.sub(rf"\g<0>{_WORD_JOINER}", escaped).replace("\n", "  \n")


def heading(title: str, purpose: str) -> None:
    """How every page begins."""
    st.title(title, anchor=False)
    st.markdown(purpose)


@contextmanager
def errors_shown() -> Iterator[None]:
    """Show an error that the user can put right in place, and carry on with the page."""
    try:
        yield
    except EyetoeyeError as error:
        st.error(plain(error), icon=":material/error:")


def current_study() -> Study:
    """The study chosen in the sidebar or the address. Without one, the page says how to start, and stops."""
    name = st.session_state.get("study")
    if not name:
        st.info("There is no study yet.")
        link("home", "Start one", ":material/add:")
        st.stop()
    return workspace().study(name)


def link(page: str, label: str, icon: str | None = None, **query: str) -> None:
    """A link to pages/PAGE.py that keeps the current study."""
    study = {"study": name} if (name := st.session_state.get("study")) else {}
    st.page_link(PAGES / f"{page}.py", label=label, icon=icon, query_params=study | query)


def go_to(page: str, study: str, **query: str) -> None:
    st.switch_page(PAGES / f"{page}.py", query_params={"study": study, **query})
