"""The Import page's questions about an upload, whose answers make a task and an `ImportRequest`."""

from collections.abc import Mapping

import streamlit as st
from streamlit.typing import UploadedFile

from eyetoeye.api.study import Study
from eyetoeye.api.tasks import PRESETS, load_preset
from eyetoeye.api.transfer.importing import ImportRequest, model_names, rater_kinds
from eyetoeye.api.views.item_views import opened
from eyetoeye.files.mapping.preview import Preview
from eyetoeye.model.drawing import BY_JUDGE, BY_LABEL
from eyetoeye.model.label import RaterKind
from eyetoeye.model.task import Task
from eyetoeye.model.transfer import Reading
from eyetoeye.web.rubric import rubric_editor
from eyetoeye.web.transfer import import_answers as ask
from eyetoeye.web.transfer.import_columns import ColumnForm, Options
from eyetoeye.web.transfer.import_pairs import pair_options
from eyetoeye.web.ui import link

_OUTPUTS = "Outputs to pair"


def choose_task(preview: Preview, key: str) -> Task | None:
    """Draw the choice of preset and the rubric's editor. Gives the task, or None while it has an error."""
    st.subheader("Rubric", anchor=False)
    names = list(PRESETS)
    guess = preview.best_preset({name: load_preset(name) for name in names})
    preset = st.selectbox("Preset", names, names.index(guess), PRESETS.__getitem__, f"{key}:preset")
    if preview.long and preview.seen(preview.item_columns("single").get("model"))[1:]:
        st.caption("The file has several systems' outputs. With a pairwise preset, they are made into pairs.")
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
    study: Study | None,
) -> ImportRequest | None:
    """Ask what the file holds and what its columns mean. None while an answer is missing.

    `study` is None if it is new.
    """
    st.subheader("Columns", anchor=False)
    form = ColumnForm(preview, task, {}, key)
    if study:
        form = ColumnForm(
            preview,
            task,
            rater_kinds(study),
            key,
            model_names(study),
            lambda item_id: opened(study, item_id) is not None,
        )
    guess = "Labels" if preview.labels_only else "Items"
    kinds = ["Items"] if preview.tool else ["Items", "Labels"]
    if task.kind == "pairwise" and preview.long:
        kinds, guess = [_OUTPUTS, *kinds], _OUTPUTS if "model" in preview.item_columns("single") else guess
    holds = ask.choice("The file holds", kinds, guess, f"{key}:holds") if kinds[1:] else "Items"
    if holds == _OUTPUTS:
        paired = pair_options(form)
        return ImportRequest(upload, "items", Reading(**options, **paired)) if paired else None
    if holds == "Items":
        reading = Reading(**options, **form.item_options())
        if not preview.tool:
            _advise_without_responses(preview, task, reading, new=study is None)
        return ImportRequest(upload, "items", reading)
    reading = Reading(**options, **form.label_options(), drawn=_drawn(form.stored, key))
    create = study is None or ask.tick("Create items, without text, for unknown ids", False, f"{key}:create")
    return ImportRequest(upload, "labels", reading, create)


def _advise_without_responses(preview: Preview, task: Task, reading: Reading, *, new: bool) -> None:
    """Where the columns give a prompt and no response, say what else the file could be for."""
    named = {field for field, column in reading.columns.items() if column}
    if "prompt" not in named or named & {"response", "response_a", "response_b"}:
        return
    if preview.kind == "pairwise" and task.kind == "single":
        way = "choose a preset for pairs" if new else "start a new study"
        st.info(f"The file seems to hold pairs, but the rubric takes one response. To compare them, {way}.")
    elif preview.kind == "single" and not preview.long:
        link("experiments", "Only prompts? Have models write the responses")


def _drawn(raters: Mapping[str, RaterKind], key: str) -> str | None:
    ways = {BY_LABEL: "Within each of the people's labels, as in a balanced set"}
    ways |= {
        BY_JUDGE + name: f"Within each label of {name}" for name, kind in raters.items() if kind == "judge"
    }
    hint = "Unless it was at random, figures must be weighted, and some cannot be given."
    more = {"placeholder": "At random", "format_func": ways.get, "width": 420, "help": hint}
    drawn: str | None = ask.one_of("How people's items were chosen", list(ways), None, f"{key}:drawn", **more)
    return drawn
