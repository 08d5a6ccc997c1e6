"""One item on the Review page: its texts exactly as written, and everything that was said about it."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eyetoeye.api.views import Choice, Remark, Reviewed, ShownLabel
from eyetoeye.item import Content, Item, call_texts, message_text
from eyetoeye.web.ui import plain

_TEXT_HEIGHT = 320
_REASON_HEIGHT = 170
_LINE_HEIGHT = 22
_WIDE = 110
"""Roughly the characters in a line across the page."""
_MOST_LABELS = 12
_NO_VALUE = {"failed": "the call failed", "unscored": "no verdict in the reply"}
_COLOURS = {"human": "blue", "judge": "orange", "gold": "gray"}


def show(reviewed: Reviewed, choice: Choice, remarks: list[Remark]) -> None:
    item = reviewed.item
    counted = [label for label in reviewed.labels if label.criterion == choice.criterion and not label.repeat]
    in_front = [label for label in counted if label.kind != "judge" or label.rater == choice.judge]
    explained = [label for label in in_front if label.rationale][:_MOST_LABELS]
    with st.container(border=True):
        facts = [item.id, *(f"{key}: {str(value)[:60]}" for key, value in list(item.metadata.items())[:6])]
        st.caption(plain(" · ".join(facts)))
        st.markdown(
            " &emsp; ".join(map(_said, sorted(counted, key=lambda x: x.kind == "human")[:_MOST_LABELS]))
        )
        _texts(item)
        for label in explained:
            _label(label)
        for remark in remarks:
            if remark.item_key == reviewed.key:
                _remark(remark, shown=any(label.rationale == remark.note for label in explained))
        title = f"Every label on this item ({len(reviewed.labels):,})"
        section = st.expander(title, key=f"labels-{reviewed.key}", type="compact", on_change="rerun")
        with section:
            for label in reviewed.labels if section.open else ():
                _label(label)


def _remark(remark: Remark, *, shown: bool) -> None:
    """A note that came with a label has been `shown` as its reason."""
    if remark.flagged or not shown:
        st.markdown(
            f"**{plain(remark.person)}** {':red-badge[flagged this]' if remark.flagged else 'noted:'}"
        )
    if remark.note and not shown:
        st.text(remark.note)


def _texts(item: Item) -> None:
    if item.prompt is None:
        st.caption("This item was imported without its texts.")
        return
    _content("Prompt", item.prompt)
    for title, content in (("Context", item.context), ("Reference", item.reference)):
        if content:
            with st.expander(title, type="compact"):
                _content(None, content)
    titles = ["Response a", "Response b"] if len(item.responses) == 2 else ["Response"]
    for column, title, response, model in zip(
        st.columns(len(titles)), titles, item.responses, item.models, strict=False
    ):
        with column:
            _content(f"{title} · {model}" if model else title, response, _WIDE // len(titles))


def _content(title: str | None, content: Content, width: int = _WIDE) -> None:
    if title:
        st.markdown(f"**{plain(title)}**")
    turns = (
        [(None, content)] if isinstance(content, str) else [(m.get("role"), _turn_text(m)) for m in content]
    )
    with _box([text for _, text in turns], width, _TEXT_HEIGHT):
        for role, text in turns:
            if role:
                st.caption(plain(role))
            _exact(text)


def _box(texts: list[str], width: int, height: int) -> DeltaGenerator:
    """Scrolls if the texts would be taller than `height`."""
    lines = sum(len(line) // width + 1 for text in texts for line in text.split("\n")) + 3 * (len(texts) - 1)
    return st.container(
        height=height if lines * _LINE_HEIGHT > height else "content", border=False, gap="xsmall"
    )


def _turn_text(message: dict[str, object]) -> str:
    calls = [f"→ {call}" for call in call_texts(message)]
    return "\n".join(filter(None, [message_text(message), *calls]))


def _exact(text: str) -> None:
    # st.code drops one newline at each end, so it is given one to drop.
    st.code(f"\n{text}\n", language=None, wrap_lines=True)


def _said(label: ShownLabel) -> str:
    if label.value is None:
        return f"{plain(label.rater)} :red-badge[{_NO_VALUE[label.status]}]"
    return f"{plain(label.rater)} :{_COLOURS[label.kind]}-badge[**{plain(label.value)}**]"


def _label(label: ShownLabel) -> None:
    swapped = label.kind == "judge" and label.rationale and label.shown_first == "b"
    asides = [
        f"{label.kind.replace('human', 'person')} on {label.criterion}",
        label.shown_first and f"saw {label.shown_first} first",
        swapped and "so its reason calls b the first response, or A",
        label.repeat and f"run {label.repeat + 1}",
        label.stream == "targeted" and "served out of turn",
        label.excluded and "excluded",
    ]
    with st.container(gap="xxsmall"):
        st.markdown(f"{_said(label)} :gray[{plain(', '.join(str(each) for each in asides if each))}]")
        if label.rationale:
            with _box([label.rationale], _WIDE, _REASON_HEIGHT):
                st.text(label.rationale)
