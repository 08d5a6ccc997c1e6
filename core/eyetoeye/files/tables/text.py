"""Bytes as lines of text."""

import codecs
import io
from collections.abc import Iterator
from typing import IO

import chardet

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files import limits

_SAMPLE_BYTES = 16 * limits.MB
_EXCEL = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")


def as_text(stream: IO[bytes], encoding: str | None) -> io.TextIOWrapper:
    """Line ends stay as they are."""
    if not encoding:
        found = chardet.detect(stream.read(_SAMPLE_BYTES), max_bytes=_SAMPLE_BYTES, include_encodings=_EXCEL)
        encoding = (found["encoding"] or "ascii").replace("ascii", "utf-8")  # Accents may come further down.
        stream.seek(0)
    try:
        return io.TextIOWrapper(stream, encoding=codecs.lookup(encoding).name, newline="")
    except LookupError:
        raise EyetoeyeError(f"There is no encoding named {encoding!r}.") from None


def lines(text: IO[str], limit: int = limits.LINE_CHARACTERS) -> Iterator[str]:
    """Without the byte-order mark."""
    line = text.readline(limit + 1).removeprefix("\ufeff")
    while line:
        if len(line) >= limit:
            raise EyetoeyeError(f"It has a line of {limit:,} characters or more.")
        yield line
        line = text.readline(limit)
