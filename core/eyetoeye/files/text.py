"""Bytes as lines of text."""

import io
from collections.abc import Iterator
from typing import IO

from charset_normalizer import from_bytes

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files import limits

_SAMPLE_BYTES = 4 * limits.MB
_EXCEL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
NOT_TEXT = "It is not text in {}. Save it as UTF-8, or name its encoding (--encoding)."


def as_text(stream: IO[bytes], encoding: str | None) -> io.TextIOWrapper:
    """Line ends stay as they are."""
    if not encoding:
        sample = stream.read(_SAMPLE_BYTES)
        if len(sample) == _SAMPLE_BYTES:
            sample = sample.rpartition(b"\n")[0]  # Not through the middle of a character.
        stream.seek(0)
        match = from_bytes(sample, cp_isolation=_EXCEL_ENCODINGS, preemptive_behaviour=False).best()
        if match is None:
            raise EyetoeyeError(NOT_TEXT.format("UTF-8, UTF-16 or Windows-1252"))
        encoding = match.encoding
    try:
        return io.TextIOWrapper(stream, encoding=encoding, newline="")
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
