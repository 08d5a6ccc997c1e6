"""People's notes side by side, on Review, and the failure modes that they are grouped into."""

import math

import streamlit as st

from eyetoeye.api.base import id_of
from eyetoeye.api.study import Study
from eyetoeye.api.views import judge_views
from eyetoeye.judging.kinds import kind_of
from eyetoeye.model.figure import counted
from eyetoeye.model.modes import FailureMode, Note
from eyetoeye.web import address
from eyetoeye.web.ui import errors_shown, link, plain, rerun_saying

_PAGE_SIZE = 25
_LOOSE, _ALL = "Notes in no mode", "All notes"


def wanted(study: Study) -> bool:
    """Draw the switch between Review's items and its notes."""
    key = f"modes-{id_of(study)}"
    return st.toggle(
        "Group the notes into failure modes",
        st.query_params.get("notes") == "1",
        key=key,
        on_change=lambda: address.change(notes="1" if st.session_state[key] else None),
    )


def show(study: Study) -> None:
    notes, modes = study.notes(), study.modes()
    left, right = st.columns([3, 2], gap="large")
    with left:
        _notes(study, notes, modes)
    with right:
        st.subheader("Failure modes", anchor=False)
        st.caption(
            "These count notes, and are no labels. For a rate, make the mode a criterion."
            if modes
            else "Tick the notes that tell of the same failure, and give it a name."
        )
        for mode in modes:
            _mode(study, mode)
        _proposals(study, notes)


def _notes(study: Study, notes: list[Note], modes: list[FailureMode]) -> None:
    lists = {_LOOSE: [note for note in notes if not note.modes], _ALL: notes}
    within = {f"In {mode.name}": mode.name for mode in modes}
    lists |= {title: [note for note in notes if name in note.modes] for title, name in within.items()}
    key = f"notes-{id_of(study)}"
    with st.container(horizontal=True):
        title = st.selectbox("Notes", list(lists), key=f"{key}-list")
        words = st.text_input("With the words", key=f"{key}-words").casefold().split()
    found = [note for note in lists[title] if all(word in note.text.casefold() for word in words)]
    st.caption(f"{len(found):,} of {counted(len(notes), 'note')}")
    pages = math.ceil(len(found) / _PAGE_SIZE)
    number = st.pagination(pages, key=f"{key}-page-{title}-{pages}") if pages > 1 else 1
    if not found:
        return
    # A new key clears the ticks, but only once they have been used.
    key = f"{key}-{st.session_state.setdefault('notes-grouped', 0)}"
    with st.form(key, border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.selectbox(
                "Failure mode",
                [mode.name for mode in modes],
                None,
                placeholder="Choose one, or type a new name",
                accept_new_options=True,
                key=f"{key}-mode",
            )
            add = st.form_submit_button("Add the ticked notes", type="primary")
            out = title in within and st.form_submit_button("Take them out")
        ticked = [note for note in found[(number - 1) * _PAGE_SIZE :][:_PAGE_SIZE] if _tick(note, key)]
    if not (add or out):
        return
    if not ticked or (add and not name):
        st.toast("Name the failure mode first." if ticked else "Tick one or more notes first.")
        return
    with errors_shown():
        if add and name:
            study.group_notes(name, ticked)
        else:
            study.ungroup_notes(within[title], ticked)
        st.session_state["notes-grouped"] += 1
        rerun_saying(f"{'Added' if add else 'Took out'} {counted(len(ticked), 'note')}.")


def _tick(note: Note, key: str) -> bool:
    facts = [note.item_id, note.rater, *(f"{name}: {value}" for name, value in note.values.items())][:5]
    with st.container(horizontal=True, vertical_alignment="top"):
        with st.container(gap=None):
            ticked = st.checkbox(plain(note.text), key=f"{key}-{note.item_id!r}-{note.rater}")
            st.caption(
                " ".join([plain(" · ".join(facts)), *(f":blue-badge[{plain(m)}]" for m in note.modes)])
            )
        link("items", "Open", item=note.item_id)
    return ticked


def _mode(study: Study, mode: FailureMode) -> None:
    key, name = f"mode-{id_of(study)}-{mode.name}", plain(mode.name)
    with st.container(border=True, gap="xsmall"), errors_shown():
        st.markdown(f"**{name}** :gray[{counted(len(mode.notes), 'note')} on {counted(mode.items, 'item')}]")
        if mode.description:
            st.caption(plain(mode.description))
        with st.container(horizontal=True, vertical_alignment="center"):
            make = not mode.is_criterion and st.button("Make it a criterion", key=f"{key}-make")
            if mode.is_criterion:
                link("label", "Label it")
                link("judges", "Draft a judge", mode=mode.name)
            with st.popover("Edit", type="tertiary"):
                new, question, save = mode.name, "", False
                if not mode.is_criterion:
                    new = st.text_input(
                        "Name", new, key=f"{key}-name", help="Another mode's name merges them."
                    )
                    question = st.text_input("Its yes/no question", mode.description, key=f"{key}-question")
                    save = st.button("Save", key=f"{key}-save")
                forget = st.button("Forget this mode", key=f"{key}-forget", help="Its notes stay.")
        if make:
            study.make_criterion(mode.name)
            rerun_saying(f"{name} is a criterion. Label asks it first on the items that you have labelled.")
        if save:
            study.group_notes(mode.name, description=question)
            study.rename_mode(mode.name, new)
            rerun_saying("Saved.")
        if forget:
            study.remove_mode(mode.name)
            rerun_saying(f"Forgot {name}.")


def _proposals(study: Study, notes: list[Note]) -> None:
    key = f"proposals-{id_of(study)}"
    texts = {(note.item_id, note.rater): note.text for note in notes}
    able = [each.name for each in judge_views.runnable(study) if kind_of(each.settings.model).uses_endpoint]
    with st.expander("Let a model propose modes"), errors_shown():
        if not able:
            st.caption("This takes a judge with a model at an endpoint. It may be paused.")
            link("judges")
            return
        judge = st.selectbox("With the model and budget of", able, key=f"{key}-judge")
        if st.button("Propose", help="One call, which sends up to 200 of the notes that are in no mode."):
            with st.spinner("Reading the notes"):
                st.session_state[key] = study.propose_modes(judge)
        for proposal in st.session_state.get(key, []):
            place = f"{key}-{hash(proposal)}"
            with st.form(place):
                name = st.text_input("Proposed mode", proposal.name, key=f"{place}-name")
                question = st.text_input("Its question", proposal.description, key=f"{place}-question")
                kept = [
                    note
                    for note in proposal.notes
                    if note in texts and st.checkbox(plain(texts[note]), True, key=f"{place}-{note}")
                ]
                with st.container(horizontal=True):
                    keep, drop = st.form_submit_button("Keep"), st.form_submit_button("Discard")
            if keep:
                study.group_notes(name, kept, description=question)
            if keep or drop:
                st.session_state[key].remove(proposal)
                st.rerun()
