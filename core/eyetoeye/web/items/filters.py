"""The search box, the filters and the order. All are kept in the address."""

from collections.abc import Mapping
from typing import TypeVar

import streamlit as st

from eyetoeye.api.base import id_of
from eyetoeye.api.study import Study
from eyetoeye.api.views import item_search, item_views, result_views
from eyetoeye.api.views.item_search import Order, Search, Showing
from eyetoeye.web import address
from eyetoeye.web.results.choosing import select
from eyetoeye.web.ui import plain

T = TypeVar("T")

_SHOWING: dict[str, Showing] = {
    "All items": "all",
    "People differ": "split",
    "A judge differs": "judge",
    "Not labelled": "unlabelled",
    "Failed calls": "failed",
    "Flagged": "flagged",
    "With a note": "noted",
    "Removed": "removed",
}
_STORED_ORDERS: dict[str, Order] = {
    "Oldest first": "oldest",
    "Newest first": "newest",
    "Id": "id",
    "Longest response": "longest",
    "Shortest response": "shortest",
}
_LABEL_ORDERS: dict[str, Order] = {
    "Most disagreement": "disagreement",
    "Most people": "most labels",
    "Fewest people": "fewest labels",
}
_NARROWING = ("search", "show", "model", "field", "value", "rater", "said")


def choose(study: Study) -> Search:
    """Draw the controls, and give what they ask for."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        phrase = _phrase(study)
        showing = _one_of("show", "Show", _SHOWING)
        order = _one_of("sort", "Sort by", _STORED_ORDERS | ({} if showing == "removed" else _LABEL_ORDERS))
    asked = st.query_params
    section = st.expander(
        "Filter by label, model or metadata", key=f"filters-{id_of(study)}", on_change="rerun"
    )
    with section, st.container(horizontal=True):
        names = [each.name for each in study.task.criteria]
        criterion = str(select("criterion", "Criterion", names, clears=["said"]))
        rater = said = None
        if showing != "removed":
            rater = select("rater", "Rater", item_views.counted_raters(study), blank="Anyone")
        if rater and showing not in ("unlabelled", "failed"):
            said = select("said", "Said", item_search.values(study, criterion), blank="Anything")
        # These lists take a pass over the items, so they wait until someone looks.
        if section.open:
            _open_choice("model", "Model", result_views.models(study))
            if field := _open_choice("field", "Metadata field", result_views.fields(study), "value"):
                _open_choice("value", "Value", result_views.field_values(study, field))
    metadata = (asked["field"], asked["value"]) if "field" in asked and "value" in asked else None
    search = Search(criterion, phrase, asked.get("model"), metadata, rater, said, showing, order)
    _say_filters(search)
    return search


def _phrase(study: Study) -> str:
    key = f"search-{id_of(study)}"
    phrase = st.session_state[key] = st.query_params.get("search", "")
    st.text_input(
        "Search",
        key=key,
        placeholder="A phrase in any text, or an id",
        icon=":material/search:",
        on_change=lambda: address.change(search=st.session_state[key] or None),
    )
    return phrase.strip()


def _one_of(name: str, label: str, options: Mapping[str, T]) -> T:
    return options[str(select(name, label, list(options), clears=["sort"] if name == "show" else []))]


def _open_choice(name: str, label: str, options: list[str], *clears: str) -> str | None:
    """`options` are only the commonest, and a link may name another."""
    asked = st.query_params.get(name)
    rare = [] if asked is None or asked in options else [asked]
    return select(name, label, options + rare, blank="All", clears=clears)


def _say_filters(search: Search) -> None:
    """Their controls may be folded away."""
    said = [
        search.rater
        and (f"{search.rater} said {search.said}" if search.said else f"rater is {search.rater}"),
        search.model and f"model is {search.model}",
        search.metadata and " is ".join(search.metadata),
    ]
    if words := " and ".join(str(each) for each in said if each):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.badge(plain(f"Only where {words}"), icon=":material/filter_alt:")
            st.button("Show all", type="tertiary", on_click=address.change, kwargs=dict.fromkeys(_NARROWING))
