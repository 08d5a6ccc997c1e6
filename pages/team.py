import streamlit as st

from eyetoeye.web.team import crowd, erasing, people, plan, progress, sizing
from eyetoeye.web.ui import current_study, heading

heading("Team", "Who labels this study, how their work is going, and which items they get.")
study = current_study()

tabs, asked = ["Progress", "Invitations", "Plan", "Crowd"], st.query_params.get("tab")
progress_tab, people_tab, plan_tab, crowd_tab = st.tabs(
    tabs, default=asked if asked in tabs else None, on_change="rerun", key="team"
)
if progress_tab.open:
    with progress_tab:
        progress.show(study)
with people_tab:
    people.show(study)
    erasing.show()
with plan_tab:
    plan.show(study)
    sizing.show(study)
if crowd_tab.open:
    with crowd_tab:
        crowd.show(study)
