"""One item, on Review and on Items: its texts exactly as written, and everything that was said about it."""

import streamlit as st

from eyetoeye.api.views.result_views import Choice, Remark, Reviewed, ShownLabel
from eyetoeye.model.item import Item
from eyetoeye.web.texts import WIDE, box, show_text, side_by_side
from eyetoeye.web.ui import link, marked, plain

_REASON_HEIGHT = 170
_MOST_LABELS = 12
_NO_VALUE = {"failed": "the call failed", "unscored": "no label in the reply"}
_COLOURS = {"human": "blue", "judge": "orange", "gold": "gray"}


def show(reviewed: Reviewed, choice: Choice, remarks: list[Remark], excluded: list[str]) -> None:
    item = reviewed.item
    counted = [label for label in reviewed.labels if label.criterion == choice.criterion and not label.repeat]
    in_front = [label for label in counted if label.kind != "judge" or label.rater == choice.judge]
    explained = [label for label in in_front if label.rationale][:_MOST_LABELS]
    with st.container(border=True):
        facts = [item.id, *(f"{key}: {str(value)[:60]}" for key, value in list(item.metadata.items())[:6])]
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(plain(" · ".join(facts)))
            link("items", "Open", item=item.id)
        # A judge that says the same in both orders is named once.
        said = dict.fromkeys(map(_said, sorted(counted, key=lambda label: label.kind == "human")))
        with st.container(horizontal=True):
            for words in list(said)[:_MOST_LABELS]:
                st.markdown(words, width="content")
        _texts(item)
        for label in explained:
            _label(label)
        for remark in remarks:
            if remark.item_key == reviewed.key:
                _remark(
                    remark,
                    remark.person in excluded,
                    shown=any(label.rationale == remark.note for label in explained),
                )
        title = f"Every label on this item ({len(reviewed.labels):,})"
        section = st.expander(title, key=f"labels-{reviewed.key}", type="compact", on_change="rerun")
        with section:
            for label in reviewed.labels if section.open else ():
                _label(label)


def show_whole(reviewed: Reviewed, remarks: list[Remark], excluded: list[str]) -> None:
    """The texts, then every label, reason and note, with nothing folded away."""
    _texts(reviewed.item)
    st.subheader("Labels", anchor=False)
    for label in reviewed.labels:
        _label(label)
    if not reviewed.labels:
        st.caption("Nobody has labelled this item yet.")
    for remark in remarks:
        shown = any((one.rater, one.rationale) == (remark.person, remark.note) for one in reviewed.labels)
        _remark(remark, remark.person in excluded, shown=shown)


def _remark(remark: Remark, excluded: bool, *, shown: bool) -> None:
    """Draw a person's flag and note. With `shown`, the note is already beside a label, and is left out."""
    if remark.flagged or not shown:
        act = ":red-badge[flagged this]" if remark.flagged else "noted:"
        st.markdown(f"**{plain(marked(remark.person, excluded))}** {act}")
    if remark.note and not shown:
        st.text(remark.note)


def _texts(item: Item) -> None:
    if item.prompt is None:
        st.caption("This item was imported without its texts.")
        return
    show_text("Prompt", item.prompt)
    for title, content in (("Context", item.context), ("Reference", item.reference)):
        if content:
            with st.expander(title, type="compact"):
                show_text(None, content)
    titles = ["Response a", "Response b"] if len(item.responses) == 2 else ["Response"]
    named = [
        f"{title} · {model}" if model else title for title, model in zip(titles, item.models, strict=False)
    ]
    side_by_side(*zip(named, item.responses, strict=False))


def _said(label: ShownLabel) -> str:
    rater = marked(label.rater, label.excluded)
    if label.value is None:
        return f"{plain(rater)} :red-badge[{_NO_VALUE[label.status]}]"
    colour = "gray" if label.excluded else _COLOURS[label.kind]
    return f"{plain(rater)} :{colour}-badge[**{plain(label.value)}**]"


def _label(label: ShownLabel) -> None:
    swapped = label.kind == "judge" and label.rationale and label.shown_first == "b"
    asides = [
        f"{label.kind.replace('human', 'person')} on {label.criterion}",
        label.shown_first and f"saw {label.shown_first} first",
        swapped and "so its reason calls b the first response, or A",
        label.repeat and f"repeat {label.repeat + 1}",
        label.stream == "targeted" and "a targeted item",
    ]
    with st.container(gap="xxsmall"):
        st.markdown(f"{_said(label)} :gray[{plain(', '.join(str(each) for each in asides if each))}]")
        if label.rationale:
            with box([label.rationale], WIDE, _REASON_HEIGHT):
                st.text(label.rationale)
