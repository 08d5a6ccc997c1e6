"""A download that is made on the click, and is still there when the browser asks for it."""

import secrets
import threading
from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit import runtime

_KEPT_SECONDS = 60


def download_button(label: str, make: Callable[[], bytes], file_name: str, mime: str, **options: Any) -> None:
    """Streamlit drops such a file after anyone's next two runs, which a live page makes within a second.

    It keeps a file that some slot refers to, so one does for a minute.
    """
    files = runtime.get_instance().media_file_mgr

    def made_and_kept() -> bytes:
        contents, slot = make(), secrets.token_hex()
        files.add(contents, mime, slot, file_name, is_for_static_download=True)
        release = threading.Timer(_KEPT_SECONDS, files.add, [b"", mime, slot])
        release.daemon = True
        release.start()
        return contents

    st.download_button(
        label, made_and_kept, file_name, mime, on_click="ignore", icon=":material/download:", **options
    )
