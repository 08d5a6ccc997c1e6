"""Commands in messages, ready to be pasted into this system's shell."""

import re
import shlex
import sys

_BARE_ON_WINDOWS = re.compile(r"[\w./\\:=+-]+")


def command_line(*words: str) -> str:
    return " ".join(map(_for_windows if sys.platform == "win32" else shlex.quote, words))


def _for_windows(word: str) -> str:
    """Double quotes are the only kind that both cmd and PowerShell read."""
    if _BARE_ON_WINDOWS.fullmatch(word):
        return word
    # Backslashes before a quote, the closing one too, would escape it.
    escaped = re.sub(r'\\+(?="|\Z)', r"\g<0>\g<0>", word).replace('"', '""')
    return f'"{escaped}"'
