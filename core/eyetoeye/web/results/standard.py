"""The form for a study's standard: what its judges must reach."""

import streamlit as st

from eyetoeye.api.base import id_of
from eyetoeye.api.study import Study
from eyetoeye.model.task import Criterion
from eyetoeye.web.ui import errors_shown, optional_number, plain, rerun_saying

_MOST_CLASSES = 12


def standard_form(study: Study, criterion: Criterion) -> None:
    standard = study.standard
    # A change from another tab starts the form anew, so that saving does not undo it.
    key = f"standard-{id_of(study)}-{criterion.name}-{standard.model_dump_json()}"
    with st.form(key, border=False):
        st.markdown("**Where two or more people label the same items**")
        points = st.number_input(
            "The judge must be within this many points of a person",
            0.0,
            49.0,
            standard.tolerance * 100,
            1.0,
            "%g",
            key=f"{key}-tolerance",
            width=360,
            help="Points of agreement, or for scores per cent of the scale. 10 suits experts, and 5 a crowd.",
        )
        st.markdown("**Against one person, or gold**")
        kappa = st.number_input(
            "Its kappa must be above", 0.01, 0.99, standard.kappa, 0.05, key=f"{key}-kappa", width=360
        )
        recalls, changes = dict(standard.recalls), dict[str, object]()
        if 0 < len(criterion.classes) <= _MOST_CLASSES:
            st.caption("A least recall for some labels is added to kappa. One for every label replaces it.")
            least = standard.least_recalls(criterion)
            with st.container(horizontal=True):
                typed = {
                    name: optional_number(
                        plain(f"Recall of “{name}”"),
                        least.get(name),
                        0.5,
                        f"{key}-recall-{name}",
                        max_value=0.99,
                        step=0.05,
                        width=170,
                    )
                    for name in criterion.classes
                }
            if typed != {name: least.get(name) for name in typed}:
                for other in study.task.criteria:
                    recalls |= standard.least_recalls(other)
                kept = {name: value for name, value in (recalls | typed).items() if value is not None}
                changes = {"recall": None, "recalls": kept}
        st.caption(
            "It holds for the whole study. Choose it before you read the figures, and report it with them."
        )
        if st.form_submit_button("Save the standard"):
            with errors_shown():
                study.change_standard(tolerance=round(points / 100, 6), kappa=kappa, **changes)
                rerun_saying("The standard is saved.")
