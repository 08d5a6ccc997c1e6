"""The choice of criterion, judge and slice, which the results pages share."""

from collections.abc import Callable, Sequence

import streamlit as st

from eyetoeye.api import views
from eyetoeye.api.sheets import METADATA
from eyetoeye.api.study import Study
from eyetoeye.web.ui import plain


def _remembered(study: Study) -> dict[str, str | None]:
    """Choices outlive their widgets, so that they hold from one results page to the next."""
    memory: dict[str, str | None] = st.session_state.setdefault(f"results-{study._id}", {})
    return memory


def _select(
    study: Study, name: str, label: str, options: Sequence[str], *, optional: bool = False
) -> str | None:
    memory, key = _remembered(study), f"results-{study._id}-{name}"

    def remember() -> None:
        memory[name] = st.session_state[key]
        st.session_state[f"picked-{name}"] = True

    if memory.get(name) not in options:
        memory[name] = None if optional or not options else options[0]
    if len(options) > (0 if optional else 1):
        st.session_state[key] = memory[name]
        st.selectbox(
            label,
            options,
            index=None if optional else 0,
            key=key,
            placeholder="All",
            width=220,
            on_change=remember,
        )
    return memory[name]


def choose(
    study: Study, cast: views.Cast, extra: Callable[[views.Choice], object] | None = None
) -> views.Choice:
    """The row of controls at the top of a page. `extra` adds the page's own."""
    memory = _remembered(study)
    for name in ("criterion", "judge"):
        # Not in the callback: a poll may run that, and the request after it still has the old address.
        if st.session_state.pop(f"picked-{name}", False):
            st.query_params.pop(name, None)
        elif name in st.query_params:
            memory[name] = st.query_params[name]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        criterion = _select(study, "criterion", "Criterion", [each.name for each in study.task.criteria])
        judge = _select(study, "judge", "Judge", cast.judges)
        choice = views.Choice(str(criterion), judge, _slice(study, cast))
        if extra:
            extra(choice)
    if choice.where:
        said = " and ".join(f"{key.removeprefix(METADATA)} is {value}" for key, value in choice.where)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.badge(plain(f"Only where {said}"), icon=":material/filter_alt:")
            blank = dict.fromkeys(("model", "annotator", "field", "value"))
            st.button("Show all", type="tertiary", on_click=memory.update, args=[blank])
    return choice


def _slice(study: Study, cast: views.Cast) -> tuple[tuple[str, str], ...]:
    memory = _remembered(study)
    menu = st.popover("Slice", icon=":material/filter_alt:", key=f"slice-{study._id}", on_change="rerun")
    if menu.open:
        with menu:
            _select(study, "model", "Model", views.models(study), optional=True)
            _select(study, "annotator", "Person", cast.people, optional=True)
            field = _select(study, "field", "Metadata field", views.fields(study), optional=True)
            _select(study, "value", "Value", views.field_values(study, field) if field else [], optional=True)
            st.caption("A slice holds on every results page.")
    where = {
        "model": memory.get("model"),
        "annotator": memory.get("annotator") if memory.get("annotator") in cast.people else None,
        f"{METADATA}{memory.get('field')}": memory.get("value"),
    }
    return tuple((key, value) for key, value in where.items() if value is not None)
