"""The one error that users are meant to see."""

from collections.abc import Iterable


class EyetoeyeError(Exception):
    """Something that the user can put right. The message names the cause."""


class DatabaseAwayError(EyetoeyeError):
    """The database's server did not serve a request, and may later. A write may or may not have been made."""


def unknown(noun: str, name: str, known: Iterable[str]) -> EyetoeyeError:
    choices = ", ".join(known)
    hint = f"Choose from: {choices}." if choices else "There are none yet."
    return EyetoeyeError(f"There is no {noun} named {name!r}. {hint}")
