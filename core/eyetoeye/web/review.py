"""One item on the Review page: its texts exactly as written, and everything that was said about it."""

import json

import streamlit as st

from eyetoeye.api.views import Remark, Reviewed, ShownLabel
from eyetoeye.item import Content, Item, message_text, tool_calls
from eyetoeye.web.ui import plain

_TEXT_HEIGHT = 320
_LONG_TEXT = 700
_MOST_LABELS = 12
_NO_VALUE = {"failed": "the call failed", "unscored": "no verdict in the reply"}
_COLOURS = {"human": "blue", "judge": "orange", "gold": "gray"}


def show(reviewed: Reviewed, criterion: str, remarks: list[Remark]) -> None:
    item = reviewed.item
    with st.container(border=True):
        facts = [item.id, *(f"{key}: {str(value)[:60]}" for key, value in list(item.metadata.items())[:6])]
        st.caption(plain(" · ".join(facts)))
        _texts(item)
        chosen = [label for label in reviewed.labels if label.criterion == criterion and not label.repeat]
        first = sorted(chosen, key=lambda label: label.kind == "human")[:_MOST_LABELS]
        noted = {label.rationale for label in chosen}
        for label in first:
            _label(label, named=False)
        for remark in (remark for remark in remarks if remark.item_key == reviewed.key):
            if remark.flagged or remark.note not in noted:
                st.markdown(
                    f"{plain(remark.person)} {':red-badge[flagged this]' if remark.flagged else 'noted:'}"
                )
            if remark.note and remark.note not in noted:
                st.text(remark.note)
        if rest := [label for label in reviewed.labels if label not in first]:
            section = st.expander(
                f"Its other labels ({len(rest):,})", key=f"rest-{reviewed.key}", on_change="rerun"
            )
            with section:
                for label in rest if section.open else ():
                    _label(label, named=True)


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
            _content(f"{title} · {model}" if model else title, response)


def _content(title: str | None, content: Content) -> None:
    if title:
        st.markdown(f"**{plain(title)}**")
    turns = (
        [(None, content)] if isinstance(content, str) else [(m.get("role"), _turn_text(m)) for m in content]
    )
    long = sum(len(text) + 60 * text.count("\n") for _, text in turns) > _LONG_TEXT
    with st.container(height=_TEXT_HEIGHT if long else "content", border=False, gap="xsmall"):
        for role, text in turns:
            if role:
                st.caption(plain(role))
            _exact(text)


def _turn_text(message: dict[str, object]) -> str:
    calls = [
        f"→ {name}({arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)})"
        for name, arguments in tool_calls(message)
    ]
    return "\n".join(filter(None, [message_text(message), *calls]))


def _exact(text: str) -> None:
    # st.code drops one newline at each end, so it is given one to drop.
    st.code(f"\n{text}\n", language=None, wrap_lines=True)


def _label(label: ShownLabel, *, named: bool) -> None:
    said = (
        f":{_COLOURS[label.kind]}-badge[{plain(label.value)}]"
        if label.value
        else f":red-badge[{_NO_VALUE[label.status]}]"
    )
    asides = [
        label.kind.replace("human", "person"),
        named and label.criterion,
        label.shown_first and f"saw {label.shown_first} first",
        label.kind == "judge"
        and label.rationale
        and label.shown_first == "b"
        and "so its reason calls b the first",
        label.repeat and f"run {label.repeat + 1}",
        label.stream == "targeted" and "served out of turn",
        label.excluded and "excluded",
    ]
    aside = plain(", ".join(str(each) for each in asides if each))
    with st.container(gap="xxsmall"):
        st.markdown(f"{said} **{plain(label.rater)}** :gray[{aside}]")
        if label.rationale:
            st.text(label.rationale)
