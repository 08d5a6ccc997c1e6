"""The Import page's questions about an upload, whose answers make a task and an `ImportRequest`."""

from collections.abc import Mapping

import streamlit as st
from streamlit.typing import UploadedFile

from eyetoeye.api.tasks import PRESETS, load_preset
from eyetoeye.api.transfer.importing import ImportRequest
from eyetoeye.files.preview import Preview
from eyetoeye.model.drawing import BY_JUDGE, BY_LABEL
from eyetoeye.model.label import RaterKind
from eyetoeye.model.task import Task
from eyetoeye.model.transfer import Reading
from eyetoeye.web.rubric import rubric_editor
from eyetoeye.web.transfer import import_answers as ask
from eyetoeye.web.transfer.import_columns import ColumnForm, Options


def choose_task(preview: Preview, key: str) -> Task | None:
    """Draw the choice of preset and the rubric's editor. Gives the task, or None while it has an error."""
    st.subheader("Rubric", anchor=False)
    names = list(PRESETS)
    guess = preview.best_preset({name: load_preset(name) for name in names})
    preset = st.selectbox("Preset", names, names.index(guess), PRESETS.__getitem__, f"{key}:preset")
    with st.expander("Edit the rubric"):
        task = rubric_editor(load_preset(preset), f"{key}:{preset}")
    if task is None:
        st.warning("The rubric has a problem. Open it to see what.", icon=":material/warning:")
    return task


def describe(
    upload: UploadedFile,
    preview: Preview,
    task: Task,
    options: Options,
    key: str,
    raters: Mapping[str, RaterKind] | None,
) -> ImportRequest:
    """Ask what the file holds and what its columns mean. `raters` are the study's, or None if it is new."""
    st.subheader("Columns", anchor=False)
    form = ColumnForm(preview, task, raters or {}, key)
    guess = "Labels" if preview.labels_only else "Items"
    if preview.tool or ask.choice("The file holds", ["Items", "Labels"], guess, f"{key}:holds") == "Items":
        return ImportRequest(upload, "items", Reading(**options, **form.item_options()))
    reading = Reading(**options, **form.label_options(), drawn=_drawn(raters or {}, key))
    create = raters is None or ask.tick("Create items, without text, for unknown ids", False, f"{key}:create")
    return ImportRequest(upload, "labels", reading, create)


def _drawn(raters: Mapping[str, RaterKind], key: str) -> str | None:
    ways = {BY_LABEL: "Within each of the people's labels, as in a balanced set"}
    ways |= {
        BY_JUDGE + name: f"Within each label of {name}" for name, kind in raters.items() if kind == "judge"
    }
    hint = "Unless it was at random, figures must be weighted, and some cannot be given."
    more = {"placeholder": "At random", "format_func": ways.get, "width": 420, "help": hint}
    drawn: str | None = ask.one_of("How people's items were chosen", list(ways), None, f"{key}:drawn", **more)
    return drawn
