"""An experiment's results, which follow its run and its labels."""

import streamlit as st

from eyetoeye.api.experiments.results import ExperimentResults, TitledTable, tables
from eyetoeye.api.study import Study
from eyetoeye.model.experiment import Experiment
from eyetoeye.web.figures import draw, table
from eyetoeye.web.live import latest
from eyetoeye.web.ui import links, plain


def show(study: Study, found: Experiment) -> None:
    results = latest(study, Study.experiment_results)
    if not found.setup.scores and not results.figures and any(tally.responses for tally in results.tallies):
        st.info("Nobody has labelled the responses yet. The results appear here as people and judges do.")
    if any(figure.metric == "accuracy" for figure in results.figures):
        _chart(study, results, found.setup.scores)
    for each in tables(results):
        _table(each)
    for note in results.notes:
        st.caption(plain(note))
    if any(figure.low is not None for figure in results.figures):
        st.caption("Brackets hold 95% intervals.")
    links(study, "label", "judges", "agreement")


def _chart(study: Study, results: ExperimentResults, scores: tuple[str, ...]) -> None:
    score = scores[-1]
    if scores[1:]:
        score = st.segmented_control(
            "Score",
            [score, *scores[:-1]],
            default=score,
            required=True,
            format_func=lambda name: name.replace("_", " ").capitalize(),
            key=f"score-{study.name}",
            label_visibility="collapsed",
        )
    draw(results.chart(score))


def _table(shown: TitledTable) -> None:
    st.markdown(f"**{shown.title}**  \n:gray[:small[{plain(shown.explanation)}]]")
    table([{column.capitalize(): row.get(column, "") for column in shown.columns} for row in shown.rows])
