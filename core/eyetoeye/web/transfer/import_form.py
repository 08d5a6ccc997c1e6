"""The parts of the Import page around the columns: the preview, the buttons, and what came of it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import streamlit as st
from streamlit.typing import UploadedFile

from eyetoeye.api.transfer.importing import READING_SHARE, ImportRequest
from eyetoeye.errors import EyetoeyeError
from eyetoeye.files.mapping.preview import Preview
from eyetoeye.files.tables.table import ENDINGS
from eyetoeye.model.figure import counted
from eyetoeye.model.transfer import BadRowsError, ImportResult
from eyetoeye.web.transfer.samples import show_sample
from eyetoeye.web.ui import errors_shown, page_words, plain, show_problem

_ENCODINGS = {
    "utf-8": "UTF-8",
    "cp1252": "Western (Windows)",
    "mac-roman": "Western (Mac)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
}


def upload_box(key: str) -> UploadedFile | None:
    return st.file_uploader("File", [*ENDINGS, "zip"], key=key, label_visibility="collapsed")


def previewed(upload: UploadedFile) -> tuple[Preview | None, dict[str, str | None]]:
    """Shows the first rows. Also gives the sheet and encoding, which are asked only where in doubt."""
    key = f"import:{upload.file_id}"
    options: dict[str, str | None] = {"sheet": None, "encoding": None}
    first = _preview(upload, None, None)
    if len(sheets := _sheets(upload)) > 1:
        options["sheet"] = st.selectbox(
            "Sheet", sheets, None, placeholder="The one with a table", key=f"{key}:sheet"
        )
    elif first.encoding == "cp1252" if isinstance(first, Preview) else "--encoding" in first:
        options["encoding"] = st.selectbox(
            "Encoding, if letters look wrong", _ENCODINGS, None, _ENCODINGS.__getitem__, f"{key}:encoding"
        )
    preview = _preview(upload, options["sheet"], options["encoding"])
    if isinstance(preview, str):
        show_problem(preview)
        return None, options
    if not preview.study:
        show_sample(preview.columns, preview.head[:5])
    if preview.tool:
        st.caption(f"Read as {preview.tool.title}, so items and labels come in together.")
    return preview, options


_BY_ID: dict[str | type, Callable[[UploadedFile], str]] = {UploadedFile: lambda upload: upload.file_id}


@st.cache_resource(max_entries=4, ttl=3600, hash_funcs=_BY_ID, show_spinner="Reading the file…")
def _preview(upload: UploadedFile, sheet: str | None, encoding: str | None) -> Preview | str:
    try:
        return Preview(upload, sheet, encoding)
    except EyetoeyeError as error:
        return str(error)


@st.cache_resource(max_entries=4, ttl=3600, hash_funcs=_BY_ID, show_spinner=False)
def _sheets(upload: UploadedFile) -> list[str]:
    from eyetoeye.files.tables.xlsx import sheet_names

    with suppress(EyetoeyeError):
        return sheet_names(upload) if upload.name.lower().endswith(".xlsx") else []
    return []


def run_button(
    action: str, request: ImportRequest, run: Callable[[ImportRequest], ImportResult], ready: bool
) -> ImportResult | None:
    """Draw the button that calls `run`, which works only if `ready`. Gives the result of an import."""
    go = st.button(action, type="primary", disabled=not ready)
    skip = st.session_state.get("import:skip", False)
    if not (go or skip):
        return None
    bar = st.progress(0.0, "Reading…")

    def progress(done: float) -> None:
        # Streamlit may stop a page at any of its calls, and by the end the rows are already stored.
        if done < 1:
            bar.progress(done, "Reading…" if done < READING_SHARE else "Comparing and storing…")

    with errors_shown():
        try:
            return run(replace(request, skip_bad=skip, progress=progress))
        except BadRowsError as error:
            _offer_to_skip(error)
        finally:
            bar.empty()
    return None


def _offer_to_skip(error: BadRowsError) -> None:
    result = error.result
    rows = counted(result.skipped, "bad row")
    show_problem(f"{error.source} has {rows}, so nothing was imported.")
    _show_bad_rows(result)
    if result.items or result.labels:
        rest = ImportResult(items=result.items, labels=result.labels, dry_run=True)
        st.button(f"Import without the {rows}", key="import:skip", help=str(rest))


def _show_bad_rows(result: ImportResult) -> None:
    rows = [{"Row": bad.row, "Cause": page_words(bad.cause)} for bad in result.bad_rows]
    st.dataframe(rows, hide_index=True, width="content")
    if result.skipped > len(rows):
        st.caption(f"These are the first {len(rows):,}.")


def show_result(result: ImportResult) -> None:
    if result.dry_run and (result.skipped or result.replaced):
        st.warning(plain(result), icon=":material/warning:")
    else:
        (st.info if result.dry_run else st.success)(plain(result), icon=":material/check:")
    for line in result.details():
        st.caption(plain(page_words(line)))
    if result.bad_rows:
        with st.expander("The bad rows"):
            _show_bad_rows(result)
