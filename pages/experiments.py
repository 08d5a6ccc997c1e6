import streamlit as st

from eyetoeye.api.experiments import generating
from eyetoeye.api.experiments.results import contents
from eyetoeye.web.experiments import generations, new, results, run
from eyetoeye.web.ui import current_study, heading, plain

heading("Experiments", "Have models write the responses, for people and judges to label like any others.")

study = current_study() if st.session_state.get("study") else None
found = generating.experiment(study) if study else None
if study and found:
    st.subheader(plain(study.name), anchor=False)
    st.caption(plain(f"{new.KINDS[found.setup.kind]}: {contents(found)}. {study.about}"))
    run.show_status(study, found)
    if found.attempted:
        results_tab, generations_tab, more = st.tabs(
            ["Results", "Generations", "Generate more"], key=f"tabs-{study.name}", on_change="rerun"
        )
        if results_tab.open:
            with results_tab:
                results.show(study, found)
        if generations_tab.open:
            with generations_tab:
                generations.show(study, found)
        with more:
            run.show_form(study, found)
    else:
        run.show_form(study, found)
    with st.expander("Start another experiment"):
        new.show()
else:
    new.show()
