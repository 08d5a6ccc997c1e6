import streamlit as st

from eyetoeye.api import generating
from eyetoeye.api.experiment_results import contents
from eyetoeye.web import experiment_new, experiment_outcomes, experiment_results, experiment_run
from eyetoeye.web.ui import current_study, heading, plain

heading("Experiments", "Have models write the responses, for people and judges to label like any others.")

study = current_study() if st.session_state.get("study") else None
found = generating.experiment(study) if study else None
if study and found:
    st.subheader(plain(study.name), anchor=False)
    st.caption(plain(f"{experiment_new.KINDS[found.setup.kind]}: {contents(found)}. {study.about}"))
    experiment_run.show_status(study, found)
    if found.attempted:
        results, outcomes, more = st.tabs(
            ["Results", "Outcomes", "Generate more"], key=f"tabs-{study.name}", on_change="rerun"
        )
        if results.open:
            with results:
                experiment_results.show(study, found)
        if outcomes.open:
            with outcomes:
                experiment_outcomes.show(study, found)
        with more:
            experiment_run.show_form(study, found)
    else:
        experiment_run.show_form(study, found)
    with st.expander("Start another experiment"):
        experiment_new.show()
else:
    experiment_new.show()
