"""The Team page's form for who labels what."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eyetoeye.api.study import Study
from eyetoeye.web.ui import errors_shown


def show(study: Study) -> None:
    plan = study.plan
    with st.form(f"plan:{study.name}", border=False):
        left, right = st.columns(2, gap="large")
        changes = {
            "labels_per_item": left.number_input(
                "People per item", 1, 1000, plan.labels_per_item, placeholder="Everyone labels every item"
            ),
            "overlap": _share(
                right, "Items that get that many", plan.overlap, 100, "The rest are labelled by one person."
            ),
        }
        left, right = st.columns(2, gap="large")
        changes["quota"] = left.number_input(
            "Most items per person", 0, None, plan.quota, placeholder="No limit"
        )
        changes["lease_minutes"] = right.number_input(
            "Minutes before a silent tab's items go to others",
            min(plan.lease_minutes, 1.0),
            value=float(plan.lease_minutes),
            step=1.0,
            format="%g",
        )
        left, right = st.columns(2, gap="large")
        changes["targeted_share"] = _share(
            left,
            "Doubtful items served first",
            plan.targeted_share,
            90,
            "Items on which a judge flips, judges differ or people disagree. "
            "Estimates that need a random sample leave these out.",
        )
        changes["gold_share"] = _share(
            right, "Gold items mixed in", plan.gold_share, 90, "Items with a gold label, served unannounced."
        )
        changes["show_judge"] = st.checkbox(
            "Show the judges' verdicts after each label",
            plan.show_judge,
            help="People learn from it, and so drift toward the judge. Their later labels are marked.",
        )
        if st.form_submit_button("Save the plan", type="primary"):
            with errors_shown():
                study.change_plan(**changes)
                st.success("The plan is saved, and holds from everyone's next item.")


def _share(column: DeltaGenerator, label: str, share: float, most: int, hint: str) -> float:
    percent = column.slider(label, 0, most, round(100 * share), format="%d%%", help=hint)
    # An untouched slider must not round a share that was set by command.
    return share if percent == round(100 * share) else percent / 100
