"""Charts, short tables and folded sections, for any page that shows figures."""

import re
from typing import TYPE_CHECKING, Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eyetoeye.api.study import Study
from eyetoeye.charts.tables import Table
from eyetoeye.web.ui import plain

if TYPE_CHECKING:
    import altair as alt


def draw(chart: "alt.LayerChart", **options: Any) -> Any:
    # Altair's own check of the whole specification takes longer than all the statistics.
    return st.vega_lite_chart(chart.to_dict(validate=False), width="stretch", **options)


def _kept_together(cell: str) -> str:
    """An interval stays on one line."""
    return re.sub(r"(?<=[\d%]) to (?=[-+\d])", "\u00a0to\u00a0", cell)


def table(rows: Table) -> None:
    """A short table whose words wrap."""
    if rows:
        cells = [{plain(column): plain(_kept_together(cell)) for column, cell in row.items()} for row in rows]
        st.table(cells, border="horizontal", hide_index=True)


def detail(study: Study, title: str) -> DeltaGenerator | None:
    """A folded section, or None while it is closed, so that what it holds is not computed."""
    section = st.expander(title, key=f"detail-{study._id}-{title}", on_change="rerun")
    return section if section.open else None
