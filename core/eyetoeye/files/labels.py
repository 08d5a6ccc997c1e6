"""A vote, in the columns of a label file, as a label."""

import math
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, cast, get_args

from eyetoeye.errors import EyetoeyeError, unknown
from eyetoeye.files import cells
from eyetoeye.files.columns import plain_name
from eyetoeye.files.grid import Row
from eyetoeye.label import HUMANS, RaterKind, Stream
from eyetoeye.record import checked_name
from eyetoeye.task import Criterion, Task
from eyetoeye.transfer import Reading

_KINDS = {kind: kind for kind in get_args(RaterKind)} | {"person": "human", "llm": "judge", "model": "judge"}
_STREAMS = {stream: stream for stream in get_args(Stream)}
_SIDES = {f"{stem}{side}": side for side in "ab" for stem in ("", "model_", "response_")}
_TRUTHS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)
_NOT_A_PERSON = re.compile(
    r"gpt|claude|llama|gemini|mistral|qwen|deepseek|judge|\bllm|model|gold|truth", re.I
)


class UnclearFileError(EyetoeyeError):
    """Not the fault of one row, so skipping rows would not help."""


def usual_kind(rater: str) -> RaterKind | None:
    """None where the name sounds like a model's or an answer key's, which must not pass as a person's."""
    return None if _NOT_A_PERSON.search(rater) else "human"


class LabelReader:
    def __init__(self, task: Task, reading: Reading, stored_raters: Mapping[str, RaterKind]) -> None:
        self._task = task
        self._reading = reading
        self._stored_raters = stored_raters
        self._criteria = {plain_name(c.name): c for c in task.criteria} | {c.name: c for c in task.criteria}
        self._codes = {_code(code): value for code, value in reading.values.items()}
        self.value = lru_cache(maxsize=4096)(self._value)
        self.raters: dict[str, RaterKind] = {}
        self.excluded: set[str] = set()
        self.both_orders: set[str] = set()
        self.empty_values = 0

    def read(self, votes: list[Row]) -> list[tuple[Any, ...]]:
        """The columns of `staging.LABELS` from `rater` on, for all of one row's votes or for none."""
        raters = [self._rater(vote) for vote in votes]
        labels = [self._label(vote, *rater) for vote, rater in zip(votes, raters, strict=True)]
        for vote, (name, kind), label in zip(votes, raters, labels, strict=True):
            if label is None:
                self.empty_values += 1
                continue
            if _choice(vote, "excluded", _TRUTHS):
                self.excluded.add(name)
            if kind == "judge" and vote.get("orders") == "both":
                self.both_orders.add(name)
            self.raters[name] = kind
        return [label for label in labels if label]

    def _rater(self, vote: Row) -> tuple[str, RaterKind]:
        name = cells.name(vote.get("rater"), "the rater") or self._reading.rater
        if not name:
            raise EyetoeyeError("it has no rater")
        if name not in self._stored_raters:
            name = unicodedata.normalize("NFC", name).strip()  # Or a Mac's Zoë would be a second person.
        known = self.raters.get(name) or self._stored_raters.get(name)
        if not known and checked_name(name, "rater") == HUMANS:
            raise EyetoeyeError(f"no rater may be named {HUMANS!r}, which stands for all people together")
        kind = _choice(vote, "kind", _KINDS) or self._reading.kind or known or usual_kind(name)
        if kind is None:
            option = f"--wide {name}=KIND" if vote.get("wide") else "--kind KIND"
            raise UnclearFileError(f"Is {name!r} a human, a judge or gold? Say which ({option}).")
        if known and kind != known:
            raise EyetoeyeError(f"{name!r} is a {known} rater, and cannot also be {kind}")
        return name, cast(RaterKind, kind)

    def _label(self, vote: Row, rater: str, kind: RaterKind) -> tuple[Any, ...] | None:
        criterion = self._criterion(cells.name(vote.get("criterion"), "the criterion"))
        given = cells.name(vote.get("value"), "the value")
        value = None if given is None else self.value(criterion.name, given)
        if value is None and kind != "judge":
            return None
        status = str(vote.get("status")).strip().lower()
        if value is not None and status in ("failed", "unscored"):
            raise EyetoeyeError(f"its status is {status}, yet it has a value")
        rationale, repeat = vote.get("rationale"), _amount(vote, "repeat") or 0.0
        if not repeat.is_integer() or repeat > 10_000 or (repeat and kind != "judge"):
            raise EyetoeyeError("repeat counts a judge's runs from 0, and is 0 for other raters")
        return (
            rater,
            criterion.name,
            value,
            "ok" if value is not None else "unscored" if status == "unscored" else "failed",
            _choice(vote, "shown_first", _SIDES) if self._task.kind == "pairwise" else None,
            None if cells.missing(rationale) else cells.text(rationale, "the rationale") or None,
            _choice(vote, "stream", _STREAMS) or ("imported" if kind == "human" else None),
            int(repeat),
            bool(_choice(vote, "saw_judge", _TRUTHS)),
            _amount(vote, "seconds"),
            _amount(vote, "cost"),
            _time(vote.get("created_at")),
            kind == "judge",
            kind == "judge" and bool(_choice(vote, "tuned_on", _TRUTHS)),
        )

    def _criterion(self, name: str | None) -> Criterion:
        if name is None:
            if len(self._task.criteria) > 1:
                raise EyetoeyeError("it does not say which criterion it is about")
            return self._task.criteria[0]
        if found := self._criteria.get(name) or self._criteria.get(plain_name(name)):
            return found
        raise unknown("criterion", name[:80], (criterion.name for criterion in self._task.criteria))

    def _value(self, criterion_name: str, given: str) -> str | None:
        """The stored form, or None for a code that means no value."""
        criterion = self._criteria[criterion_name]
        meaning = self._codes.get(_code(given))
        if meaning == "":
            return None
        if meaning is not None:
            # With several criteria, 1=yes is not meant for the one that is scored from 1 to 5.
            with suppress(EyetoeyeError):
                return criterion.read(meaning)
            if not any(_allows(other, meaning) for other in self._task.criteria):
                raise UnclearFileError(f"{given} cannot mean {meaning!r}, which is not {criterion.allowed}.")
        if criterion.numeric:
            given = cells.with_decimal_point(given, max(map(abs, criterion.bounds)))
        try:
            return criterion.read(given)
        except EyetoeyeError as error:
            if len(given) > 20 or (criterion.numeric and given[-1].isdigit()):
                raise
            raise EyetoeyeError(f"{error}; say what it means (--value {given}=VALUE)") from None


def _allows(criterion: Criterion, value: str) -> bool:
    with suppress(EyetoeyeError):
        return bool(criterion.read(value))
    return False


def _code(code: str) -> str:
    return re.sub(r"(?<=[0-9])[.,]0+$", "", code.strip().casefold())


def _choice(vote: Row, field: str, spellings: Mapping[str, Any]) -> Any:
    given = vote.get(field)
    if given is None or (given := cells.name(given, field)) is None:
        return None
    if given.lower() not in spellings:
        allowed = ", ".join(str(value).lower() for value in dict.fromkeys(spellings.values()))
        raise EyetoeyeError(f"{field} must be one of {allowed}, not {given[:80]!r}")
    return spellings[given.lower()]


def _amount(vote: Row, field: str) -> float | None:
    given = vote.get(field)
    if cells.blank(given):
        return None
    with suppress(ValueError):
        number = float(cells.with_decimal_point(str(given).strip(), 0))
        if 0 <= number < math.inf:
            return number
    raise EyetoeyeError(f"{field} must be a number, 0 or more, not {str(given)[:80]!r}")


def _time(given: object) -> datetime | None:
    """In UTC. No figure depends on it, so a time in any form but ISO gives way to the time of the import."""
    if given is not None:
        with suppress(ValueError, OverflowError):
            time = given if type(given) is datetime else datetime.fromisoformat(str(given))
            return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    return None
