"""The Agreement page's charts: the confusion matrix, and agreement as labels arrived."""

import streamlit as st

from eyetoeye.api import views
from eyetoeye.api.study import Study
from eyetoeye.web import figures
from eyetoeye.web.ui import follow_link


def charts(study: Study, choice: views.Choice, view: views.AgreementView, colours: dict[str, str]) -> None:
    from eyetoeye.charts import curves, matrices

    judge = choice.judge
    if not (judge and view.confusion and view.curve):
        return
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Where do they differ?")
        st.caption("Pairs of a person's label and the judge's verdict. Click a cell to read its items.")
        matrix = matrices.confusion(view.confusion, judge, colours[judge])
        clicked = figures.draw(matrix, on_select="rerun", key=f"confusion-{study._id}")
        for cell in clicked.selection.get(matrices.CELL) or ():
            said = {"person_said": cell["row"], "judge_said": cell["column"]}
            follow_link("review", "Read these items", criterion=choice.criterion, judge=judge, **said)
    with right:
        st.subheader("Has it settled?")
        st.caption("The figure as labels arrived. The band is its 95% interval.")
        numeric = view.criteria[choice.criterion].criterion.numeric
        figures.draw(curves.accumulating(view.curve, judge, colours, distances=numeric))
