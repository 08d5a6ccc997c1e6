"""The Team page's form for who labels what."""

import streamlit as st

from eyetoeye.api.study import Study
from eyetoeye.web.streamlit_internals import Container
from eyetoeye.web.ui import errors_shown, optional_number


def show(study: Study) -> None:
    # Every field has a key. Without one, a saved value makes a new field, which drops the next edit.
    plan, key = study.plan, f"plan:{study.name}"
    changes: dict[str, object] = {}
    with st.form(key, border=False):
        left, right = st.columns(2, gap="large")
        with left:
            changes["labels_per_item"] = optional_number(
                "People per item",
                plan.labels_per_item,
                1,
                f"{key}:people",
                max_value=1000,
                placeholder="Everyone labels every item",
            )
        changes["overlap"] = _share(
            right, key, "Items that get that many", plan.overlap, 100, "The rest are labelled by one person."
        )
        left, right = st.columns(2, gap="large")
        with left:
            changes["quota"] = optional_number(
                "Quota: most items per person", plan.quota, 0, f"{key}:quota", placeholder="No limit"
            )
        changes["lease_minutes"] = right.number_input(
            "Minutes before a silent tab's items go to others",
            min(plan.lease_minutes, 1.0),
            value=float(plan.lease_minutes),
            step=1.0,
            format="%g",
            key=f"{key}:lease",
        )
        left, right = st.columns(2, gap="large")
        changes["targeted_share"] = _share(
            left,
            key,
            "Targeted items mixed in",
            plan.targeted_share,
            90,
            "Items on which a judge flips, judges differ or people disagree. "
            "Estimates that need a random sample leave these out.",
        )
        changes["gold_share"] = _share(
            right,
            key,
            "Gold items mixed in",
            plan.gold_share,
            90,
            "Items with a gold label, served unannounced.",
        )
        changes["show_judge"] = st.checkbox(
            "Show the judges' labels after each label",
            plan.show_judge,
            key=f"{key}:show-judge",
            help="People learn from it, and so drift toward the judge. Their later labels are marked.",
        )
        if st.form_submit_button("Save the plan", type="primary"):
            with errors_shown():
                study.change_plan(**changes)
                st.success("The plan is saved, and holds from everyone's next item.")


def _share(column: Container, key: str, label: str, share: float, most: int, hint: str) -> float:
    percent = column.slider(
        label, 0, most, round(100 * share), format="%d%%", key=f"{key}:{label}", help=hint
    )
    # An untouched slider must not round a share that was set by command.
    return share if percent == round(100 * share) else percent / 100
