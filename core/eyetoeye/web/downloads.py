"""A download that is made on the click, and is still there when the browser asks for it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from eyetoeye.web.streamlit_internals import keep_download

_KEPT_SECONDS = 60


def download_button(label: str, make: Callable[[], bytes], file_name: str, mime: str, **options: Any) -> None:
    """Draw a button that calls `make` when clicked, and downloads the bytes as `file_name`.

    The file is kept for a minute. Otherwise anyone's live page would have it deleted within a second.
    """

    def made_and_kept() -> bytes:
        contents = make()
        keep_download(contents, file_name, mime, _KEPT_SECONDS)
        return contents

    st.download_button(
        label, made_and_kept, file_name, mime, on_click="ignore", icon=":material/download:", **options
    )
