"""Looking through an experiment's attempts, one page at a time."""

import streamlit as st

from eyetoeye.api import generating
from eyetoeye.api.study import Study
from eyetoeye.experiment import Experiment, Outcome, Shown
from eyetoeye.item import Content, call_texts, message_text
from eyetoeye.web.ui import plain

_PAGE = 10
_JOBS = {"write": "written questions", "plant": "planted error"}


def show(study: Study, found: Experiment) -> None:
    key = f"outcomes-{study.name}"
    left, middle, right = st.columns([3, 2, 1])
    arm = left.selectbox(
        "Responses of", [arm.name for arm in found.arms], None, placeholder="All models", key=f"{key}-arm"
    )
    choices: list[Shown] = ["all", "correct", "incorrect"] if found.setup.scores else ["all"]
    choices += ["unreadable", "failed"] if found.setup.checker else ["failed"]
    shown = middle.selectbox("Show", choices, format_func=str.capitalize, key=f"{key}-shown")
    page = right.number_input("Page", 1, key=f"{key}-{arm}-{shown}")
    total, outcomes = generating.browse(study, arm, shown, (page - 1) * _PAGE, _PAGE)
    if not outcomes:
        st.info("There is no such page." if page > 1 else "There are none.")
        return
    first = (page - 1) * _PAGE + 1
    st.caption(f"{first:,} to {first + len(outcomes) - 1:,} of {total:,}")
    for place, outcome in enumerate(outcomes):
        with st.expander(_title(outcome), expanded=not place):
            _detail(outcome)


def _title(outcome: Outcome) -> str:
    if outcome.status != "ok":
        badge = f":orange-badge[{outcome.status}] "
    elif outcome.check:
        wrong = "unreadable" if outcome.unreadable else "incorrect"
        badge = ":green-badge[correct] " if outcome.check.correct else f":red-badge[{wrong}] "
    else:
        badge = ""
    move = f", move {outcome.move}" if outcome.move else ""
    return badge + plain(f"{outcome.subject}{move} · {outcome.arm or _JOBS[outcome.job]}")


def _detail(outcome: Outcome) -> None:
    question, check = outcome.question, outcome.check
    if finding := outcome.error or (check and check.note):
        st.text(finding)
    if outcome.before:
        _side_by_side({"Before": outcome.before, "After": check.after if check else None})
    if question:
        _side_by_side({"Prompt": question.prompt})
    title = "Response, cut off at the limit of tokens" if outcome.cut_off else "Response"
    _side_by_side({title: outcome.response, "Reference": question.reference if question else None})
    if question:
        _side_by_side({"Context": question.context})


def _side_by_side(contents: dict[str, Content | None]) -> None:
    if present := {title: content for title, content in contents.items() if content}:
        for column, (title, content) in zip(st.columns(len(present)), present.items(), strict=True):
            column.caption(title)
            column.code(_as_text(content), language=None, wrap_lines=True)


def _as_text(content: Content) -> str:
    if isinstance(content, str):
        return content
    lines = []
    for message in content:
        if text := message_text(message):
            lines.append(f"{message.get('role')}: {text}")
        lines += call_texts(message)
    return "\n".join(lines)
