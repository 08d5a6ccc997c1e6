"""The Import page's questions about an upload, whose answers make a task and an `ImportRequest`."""

from functools import partial

import streamlit as st
from streamlit.typing import UploadedFile

from eyetoeye.api.tasks import PRESETS, load_preset
from eyetoeye.api.transfer.importing import ImportRequest
from eyetoeye.files.preview import Preview
from eyetoeye.model.task import Task
from eyetoeye.model.transfer import Reading
from eyetoeye.web.rubric import rubric_editor
from eyetoeye.web.transfer.import_columns import Options, item_options, label_options


def choose_task(preview: Preview, key: str) -> Task | None:
    """Draw the choice of preset and the rubric's editor. Gives the task, or None while it has an error."""
    st.subheader("Rubric", anchor=False)
    names = list(PRESETS)
    preset = st.selectbox("Preset", names, names.index(preview.preset), PRESETS.__getitem__, f"{key}:preset")
    with st.expander("Edit the rubric"):
        task = rubric_editor(load_preset(preset), f"{key}:{preset}")
    if task is None:
        st.warning("The rubric has a problem. Open it to see what.", icon=":material/warning:")
    return task


def describe(
    upload: UploadedFile, preview: Preview, task: Task, options: Options, key: str, new: bool
) -> ImportRequest:
    """Ask what the file holds and what its columns mean. `new` says that it starts a new study."""
    st.subheader("Columns", anchor=False)
    holds = partial(st.radio, "The file holds", ["Items", "Labels"], horizontal=True, key=f"{key}:holds")
    if preview.tool or holds(index=int(preview.labels_only)) == "Items":
        return ImportRequest(upload, "items", Reading(**options, **item_options(preview, task, key)))
    reading = Reading(**options, **label_options(preview, task, key))
    create_items = new or st.checkbox("Create items, without text, for unknown ids", key=f"{key}:create")
    return ImportRequest(upload, "labels", reading, create_items)
