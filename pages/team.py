import streamlit as st

from eyetoeye.web import team_people, team_plan, team_progress
from eyetoeye.web.ui import current_study, heading

heading("Team", "Who labels this study, how their work is going, and which items they get.")
study = current_study()

progress, invitations, plan = st.tabs(
    ["Progress", "Invitations", "Who labels what"], on_change="rerun", key="team"
)
if progress.open:
    with progress:
        team_progress.show(study)
with invitations:
    team_people.show(study)
with plan:
    team_plan.show(study)
