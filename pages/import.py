from functools import partial

import streamlit as st
from streamlit.typing import UploadedFile

from eyetoeye.api.base import counts
from eyetoeye.api.examples import EXAMPLES
from eyetoeye.api.transfer.importing import import_as_new, run_import
from eyetoeye.api.transfer.study_file import import_study
from eyetoeye.model.transfer import ImportResult
from eyetoeye.web.transfer.import_form import previewed, run_buttons, show_result, upload_box
from eyetoeye.web.transfer.import_request import choose_task, describe
from eyetoeye.web.ui import current_study, errors_shown, heading, link, plain, workspace

NEW, CURRENT = "Start a new study", "Add to this study"


def finish(study: str, result: ImportResult) -> None:
    """Start the page again, on that study and without the upload, whose memory is then free."""
    st.session_state["import:done"] = (study, result)
    st.session_state["import:round"] = st.session_state.get("import:round", 0) + 1
    st.query_params.from_dict({"study": study})
    st.rerun()


def restore(upload: UploadedFile, name: str) -> None:
    st.write("This file is a whole study, with its rubric, items, raters and labels.")
    name = st.text_input("Name of the study", name, key=f"import:{upload.file_id}:name")
    if st.button("Create the study", type="primary"):
        with errors_shown():
            study = workspace().study(
                import_study(workspace(), upload, name=name, progress=st.empty().progress)
            )
            size = counts(study)
            finish(study.name, ImportResult(items=size.items, labels=size.labels))


def take(upload: UploadedFile, new: bool) -> None:
    preview, options = previewed(upload)
    if preview is None:
        return
    if preview.study:
        restore(upload, preview.study.name)
        return
    key = f"import:{upload.file_id}:{options}:{'' if new else current_study().name}"
    task = choose_task(preview, key) if new else current_study().task
    if task is None:
        return
    request = describe(upload, preview, task, options, key, new)
    if new:
        name = st.text_input("Name of the study", upload.name.partition(".")[0], key=f"{key}:name").strip()
        result = run_buttons("Create the study", request, partial(import_as_new, workspace(), name, task))
    else:
        name = current_study().name
        result = run_buttons("Import", request, partial(run_import, current_study()))
    if result:
        finish(name, result)


def show_last(study: str, result: ImportResult) -> None:
    show_result(result)
    size = counts(workspace().study(study))
    with st.container(horizontal=True):
        if size.people and size.judges:
            link("agreement")
        if size.items_with_text:
            link("label")
            link("judges")
        link("home")


heading("Import", "Bring in responses to be judged, labels that you already have, or both.")
chosen, round_ = st.session_state.get("study"), st.session_state.get("import:round", 0)
done = st.session_state.get("import:done")
last = st.container()
into = NEW
if chosen:
    # Somebody who has tried an example study seldom wants their own file mixed into it.
    new = st.query_params.get("new") == "1" or chosen in EXAMPLES
    into = st.radio(
        "Import into",
        [CURRENT, NEW],
        int(new),
        lambda choice: f"Add to **{plain(chosen)}**" if choice == CURRENT else choice,
        f"import:into:{chosen}:{new}:{round_}",
        horizontal=True,
        label_visibility="collapsed",
    )
file = upload_box(f"import:file:{round_}")
if file:
    st.session_state.pop("import:done", None)
    take(file, into == NEW)
else:
    if done and done[0] == chosen:
        with last:
            show_last(*done)
    st.caption(
        "Items need a prompt and one or two responses. Labels need an item id, a rater and a value. "
        "Exports from Label Studio and Argilla, Arena votes, chosen/rejected sets and whole studies are "
        "recognised. You confirm the columns before anything is stored."
    )
