"""A live card for each judge: its progress, failures and cost, with the next step at hand."""

import streamlit as st

from eyetoeye.api.base import judge_names
from eyetoeye.api.study import Study
from eyetoeye.api.views import judge_views as views
from eyetoeye.api.views import judge_words as words
from eyetoeye.model.judge import RULES, Judge, JudgeStatus
from eyetoeye.web.live import newest
from eyetoeye.web.ui import errors_shown, link, plain, show_problem

_BADGES = {"running": "blue", "queued": "gray", "done": "green", "paused": "orange", "stopped": "red"}


@st.fragment(run_every=1.5)
def show(study: Study) -> None:
    judges = {judge.name: judge for judge in views.runnable(study)}
    statuses = [status for status in study.judges() if status.name in judges]
    imported = [name for name in judge_names(study) if name not in judges]
    # One container, so that a card that comes or goes does not move what is below it.
    with st.container():
        for status in statuses:
            with st.container(border=True):
                _card(study, judges[status.name], status)
        if imported:
            st.caption(f"Imported as labels, and not run here: {plain(', '.join(imported))}.")
        if not statuses and not imported:
            st.info("This study has no judge yet. Add one below; a rule needs no key and no download.")
        elif imported or any(status.done for status in statuses):
            link("agreement")


def _card(study: Study, judge: Judge, status: JudgeStatus) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{plain(status.name)}** :{_BADGES[status.state]}-badge[{status.state}]", width="stretch"
        )
        pressed = _buttons(judge, status)
    if status.activity:
        st.progress(status.activity_share or 0.0, plain(status.activity))
    elif status.state != "done":
        st.progress(status.done / status.total if status.total else 0.0)
    unit = "calls" if judge.settings.asks_a_model else "items"
    facts = [_what(judge), f"{status.done:,} of {status.total:,} {unit}", words.pace_text(status)]
    lines = [
        " · ".join(filter(None, facts)),
        words.failures_text(status),
        *words.remarks(judge, status, lambda: newest(study, views.self_agreement, judge.name)),
    ]
    st.caption(plain("\n".join(filter(None, lines))))
    if status.problem:
        show_problem(status.problem)
    if pressed:
        with errors_shown():
            _act(study, judge, pressed)
            st.rerun()


def _what(judge: Judge) -> str:
    settings = judge.settings
    if settings.members:
        return f"A panel of {', '.join(settings.members)}"
    if settings.kind == "endpoint":
        return f"{settings.model} at {judge.endpoint().host}"
    return "A rule" if settings.model in RULES else settings.model


def _buttons(judge: Judge, status: JudgeStatus) -> str | None:
    offered = {
        "Pause": status.state in ("running", "queued"),
        "Resume": status.state in ("paused", "stopped"),
        "Retry failed calls": bool(status.failures) and judge.settings.asks_a_model,
        "Add it with the new rubric": status.rubric_changed and judge.settings.asks_a_model,
        "Remove": status.state != "running" and status.done == sum(status.failures.values()),
    }
    pressed = [
        label for label, shown in offered.items() if shown and st.button(label, key=f"{label}-{judge.id}")
    ]
    return pressed[0] if pressed else None


def _act(study: Study, judge: Judge, action: str) -> None:
    if action == "Pause":
        study.pause_judge(judge.name)
    elif action == "Remove":
        study.remove_judge(judge.name)
    elif action == "Add it with the new rubric":
        views.renew(study, judge)
    else:
        study.resume_judge(judge.name, retry=action == "Retry failed calls")
