"""Temporary folders that do not outlast a killed process for long, and the locks that tell who uses them."""

import glob
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

_ABANDONED_SECONDS = 24 * 3600


@contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[bool]:
    """Keep other threads and processes from locking `folder`. A kill frees it.

    Gives False where folders have no locks, as on Windows. Without `wait`, raises BlockingIOError if taken.
    """
    with ExitStack() as stack:
        held = False
        if sys.platform != "win32":
            import fcntl

            try:
                handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                stack.callback(os.close, handle)
                fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                stack.callback(fcntl.flock, handle, fcntl.LOCK_UN)  # A forked child may share the handle.
                held = True
            except BlockingIOError:
                raise
            except OSError:
                pass
        yield held


@contextmanager
def temporary_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A new folder in `parent`, removed when the block ends, or by `clear_abandoned` after a kill."""
    clear_abandoned(parent, prefix)
    with ExitStack() as stack:
        with locked(parent):  # Or it would look abandoned until it is locked.
            folder = Path(stack.enter_context(TemporaryDirectory(prefix=prefix, dir=parent)))
            stack.enter_context(locked(folder))
        yield folder


def clear_abandoned(parent: Path, prefix: str) -> None:
    """Remove the temporary folders that nobody uses. Where locks cannot tell, wait a day."""
    for folder in parent.glob(f"{glob.escape(prefix)}*"):
        with suppress(OSError), locked(parent), locked(folder, wait=False) as unused:
            if unused or time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(folder)


def flush(folder: Path) -> None:
    """Put a renaming in `folder` on disk, so that a power cut cannot undo it. Windows has no such call."""
    if sys.platform != "win32":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
