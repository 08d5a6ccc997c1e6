import streamlit as st

from eyetoeye.web import team_people, team_plan, team_progress
from eyetoeye.web.ui import current_study, heading

heading("Team", "Who labels this study, how their work is going, and which items they get.")
study = current_study()

tabs, asked = ["Progress", "Invitations", "Plan"], st.query_params.get("tab")
progress, invitations, plan = st.tabs(
    tabs, default=asked if asked in tabs else None, on_change="rerun", key="team"
)
if progress.open:
    with progress:
        team_progress.show(study)
with invitations:
    team_people.show(study)
with plan:
    team_plan.show(study)
