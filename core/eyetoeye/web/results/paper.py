"""The menu that downloads the report's tables and charts for a paper."""

from functools import partial

import streamlit as st

from eyetoeye.api.base import id_of
from eyetoeye.api.reports import chart_files
from eyetoeye.api.reports.report import as_text
from eyetoeye.api.study import Study
from eyetoeye.api.views.result_views import Choice
from eyetoeye.web.downloads import download_button

_TEXTS = {"tex": "Tables in LaTeX", "md": "Tables in Markdown", "csv": "Every figure as CSV"}


def menu(study: Study, choice: Choice) -> None:
    def text(ending: str) -> bytes:
        return as_text(study.report(where=dict(choice.where)), ending).encode()

    def charts(ending: str) -> bytes:
        return chart_files.zipped(study.report(where=dict(choice.where)).charts(), ending)

    opened = st.popover("For a paper", key=f"paper-{id_of(study)}", on_change="rerun")
    if not opened.open:
        return
    with opened:
        for ending, label in _TEXTS.items():
            name = f"{study.name}-report.{ending}"
            download_button(label, partial(text, ending), name, "application/octet-stream", width="stretch")
        for ending in ("pdf", "svg"):
            label, name = f"Charts as {ending.upper()}", f"{study.name}-charts-{ending}.zip"
            download_button(label, partial(charts, ending), name, "application/zip", width="stretch")
        st.caption("The tables come with a methods paragraph.")
