"""The base of every frozen, validated record."""

from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from eyetoeye.errors import EyetoeyeError

LARGEST_COUNT = 2**53 - 1
"""The largest whole number that both DuckDB and a browser's number field can hold."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, fields: object, subject: str) -> Self:
        """Build the record from users' input, or say in words what is wrong with `subject`."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            problems = "; ".join(_problem(problem["loc"], problem["msg"]) for problem in error.errors())
            raise EyetoeyeError(f"{subject} is not valid: {problems}.") from None


def _problem(location: tuple[int | str, ...], message: str) -> str:
    place = " ".join(str(part + 1) if isinstance(part, int) else part for part in location)
    cause = message.removeprefix("Value error, ").replace("Extra inputs are not permitted", "unknown key")
    cause = cause.replace("a valid tuple", "a list (in TOML, [x, y] or [[double brackets]])")
    return f"{place}: {cause}" if place else cause


def checked_name(name: str, noun: str) -> str:
    """A name for a study, rater or person, without surrounding space."""
    name = name.strip()
    if not name or len(name) > 200 or not name.isprintable():
        raise EyetoeyeError(f"A {noun} needs a name of 1 to 200 printable characters, not {name[:220]!r}.")
    return name
