import streamlit as st

from eyetoeye.api.views.item_search import Search
from eyetoeye.api.views.steps import source_page
from eyetoeye.model.figure import counted
from eyetoeye.web.items import actions, filters, listing, opened
from eyetoeye.web.ui import EndOfPage, current_study, empty_state, heading

heading("Items", "Find any item, read all that was said about it, and put it right.")
study = current_study()
listing.forget_if_away()
if (item_id := st.query_params.get("item")) is not None:
    opened.show(study, item_id)
    raise EndOfPage

search = filters.choose(study)
found = listing.current(study, search)
bar = st.container(horizontal=True, vertical_alignment="center")
with bar:
    st.markdown(f"**{counted(len(found.keys), 'item')}**", width="content")
    listing.refresh_button()
if not len(found.keys):
    if search == Search(search.criterion, order=search.order):
        empty_state(study, "This study has no items, or all have been removed.", source_page(study))
    else:
        st.info("No item meets these conditions.")
    raise EndOfPage

actions.show_waiting(study)
listing.table(study, found)
with bar:
    keys = listing.selected(found)
    st.caption(f"{len(keys):,} selected")
    actions.offer(study, keys, removed=search.showing == "removed")
