import streamlit as st

from eyetoeye.api import judge_views
from eyetoeye.web import judge_details, judge_form, judge_list, judge_tuning
from eyetoeye.web.ui import current_study, heading

heading("Judges", "A judge is a model or a rule that labels the same items as people do, in the background.")
study = current_study()
judge_list.show(study)

judges = judge_views.runnable(study)
add, inspect, tune = st.tabs(["Add a judge", "Calls and limits", "Improve"], on_change="rerun", key="judges")
with add:
    judge_form.show(study, visible=bool(add.open))
if inspect.open:
    with inspect:
        judge_details.show(study, judges)
if tune.open:
    with tune:
        judge_tuning.show(study, judges)
