"""A task and its criteria: what raters are asked, and which answers are allowed."""

import re
from collections.abc import Collection, Sequence
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from eyetoeye.errors import EyetoeyeError, unknown
from eyetoeye.model.record import Record

Scale = Literal["preference", "binary", "categories", "likert", "continuous"]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

_MOST_LIKERT_STEPS = 100
_NAMES_A_SIDE = re.compile(
    r"\b(A|B|(?i:left|right|first|second)) (is )?(much |slightly |far )?(better|worse|wins)\b"
    r"|\b(?i:response|answer|is|does) [AB]\b"
)
_FIXED_CLASSES = {"preference": ("a", "b", "tie"), "binary": ("yes", "no")}
_SPELLINGS = {
    "preference": {
        "model_a": "a",
        "model_b": "b",
        "response_a": "a",
        "response_b": "b",
        "tie (bothbad)": "tie",
        "tie (inconsistent)": "tie",
    },
    "binary": {"true": "yes", "false": "no", "pass": "yes", "fail": "no"},
}


def number_text(number: float) -> str:
    """How a score is stored: 4 rather than 4.0, and otherwise exact."""
    return str(int(number)) if float(number).is_integer() else repr(float(number))


class Criterion(Record):
    """One question about an item. `anchors` says what single values mean, such as {"1": "useless"}."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Name
    scale: Scale
    description: str = ""
    min: float | None = None
    max: float | None = None
    options: tuple[Name, ...] = ()
    anchors: dict[str, str] = Field(default_factory=dict)
    comparative: bool = False
    """For a score on a pair: `min` means that response a is far better, and `max` that b is."""

    @model_validator(mode="after")
    def _scale_is_complete(self) -> Self:
        if self.numeric:
            self._check_range()
        elif self.min is not None or self.max is not None:
            raise ValueError(f"a {self.scale} scale takes no min or max")
        elif self.comparative:
            raise ValueError("only a likert or continuous scale can be comparative")
        if self.scale != "categories" and self.options:
            raise ValueError(f"a {self.scale} scale takes no options")
        distinct = len({option.casefold() for option in self.options})
        if self.scale == "categories" and (distinct < 2 or distinct < len(self.options)):
            raise ValueError("a categories scale needs two or more options, all different")
        for value in self.anchors:
            if self._canonical(value) != value:
                raise ValueError(f"the anchor {value!r} is not {self.allowed}")
        return self

    def _check_range(self) -> None:
        if self.min is None or self.max is None or self.min >= self.max:
            raise ValueError(f"a {self.scale} scale needs a min below its max")
        whole = float(self.min).is_integer() and float(self.max).is_integer()
        if self.scale == "likert" and (not whole or self.max - self.min > _MOST_LIKERT_STEPS):
            raise ValueError(f"a likert scale needs whole numbers at most {_MOST_LIKERT_STEPS} apart")

    @property
    def numeric(self) -> bool:
        return self.scale in ("likert", "continuous")

    @property
    def sided(self) -> bool:
        """Whether a value speaks of one response against the other."""
        return self.scale == "preference" or self.comparative

    @property
    def identity(self) -> tuple[object, ...]:
        """All that a stored value's meaning rests on, but for the options."""
        return self.name, self.scale, self.min, self.max, self.comparative

    def turned(self, value: str, shown_first: str | None) -> str:
        """A value given by position, where `a` is the response shown first, as it is stored. And back."""
        if shown_first != "b" or not self.sided:
            return value
        if self.comparative:
            return number_text(round(sum(self.bounds) - float(value), 10))
        return {"a": "b", "b": "a"}.get(value, value)

    def merged(self, values: Sequence[str | None]) -> str | None:
        """One label from a judge's answers in one order or both. None stands for a failed call."""
        known = [value for value in values if value is not None]
        if not known or len(known) < len(values):
            return None
        if len(set(known)) == 1:
            return known[0]
        if self.numeric:
            return number_text(sum(map(float, known)) / len(known))
        return "tie" if self.scale == "preference" else None

    @property
    def bounds(self) -> tuple[float, float]:
        """The ends of a numeric scale."""
        if self.min is None or self.max is None:
            raise EyetoeyeError(f"{self.name!r} is not on a numeric scale.")
        return self.min, self.max

    @property
    def classes(self) -> tuple[str, ...]:
        """Every choice on the scale, in order. A continuous scale has none."""
        if self.scale == "likert":
            low, high = self.bounds
            return tuple(str(point) for point in range(int(low), int(high) + 1))
        return _FIXED_CLASSES.get(self.scale, self.options)

    @property
    def allowed(self) -> str:
        """The allowed values, in words."""
        if self.numeric:
            return "a number from {} to {}".format(*map(number_text, self.bounds))
        return "one of " + ", ".join(self.classes)

    def read(self, value: object) -> str:
        """The stored form of `value`: `Tie` gives `tie`, `4.0` gives `4`. Raises if it is off the scale."""
        stored = self._canonical(value)
        if stored is None:
            raise EyetoeyeError(f"{self.name} must be {self.allowed}, not {str(value)[:80]!r}")
        return stored

    def _canonical(self, value: object) -> str | None:
        text = str(value).strip().casefold()
        if self.numeric:
            try:
                number = float(text)
            except ValueError:
                return None
            low, high = self.bounds
            return number_text(number) if low <= number <= high and "_" not in text else None
        spellings = {name.casefold(): name for name in self.classes} | _SPELLINGS.get(self.scale, {})
        return spellings.get(text)


class Task(Record):
    """What a study asks of people and judges alike."""

    kind: Literal["pairwise", "single"]
    instructions: str = ""
    criteria: tuple[Criterion, ...]

    @model_validator(mode="after")
    def _criteria_fit(self) -> Self:
        names = [criterion.name.casefold() for criterion in self.criteria]
        if not names or len(set(names)) < len(names):
            raise ValueError("a task needs one or more criteria, each with a name of its own")
        for criterion in self.criteria:
            if self.kind == "single" and criterion.sided:
                raise ValueError(f"{criterion.name!r} compares two responses, so the kind must be pairwise")
            wording = "\n".join([criterion.description, *criterion.anchors.values(), *criterion.options])
            if self.kind == "pairwise" and not criterion.sided and _NAMES_A_SIDE.search(wording):
                raise ValueError(
                    f"{criterion.name!r} names a side, but sides are shuffled and this scale rates the pair "
                    "as a whole. Use a preference, or a score with comparative = true"
                )
        return self

    def keeps(self, old: Criterion) -> bool:
        """Whether values given for `old` mean the same in this task."""
        return any(
            new.identity == old.identity and set(new.options) >= set(old.options) for new in self.criteria
        )

    def only(self, names: Collection[str]) -> Self:
        """The task with just these criteria, in its own order. With no names, all of it."""
        chosen = [self.criterion(name) for name in names] or self.criteria
        return self.model_copy(update={"criteria": tuple(each for each in self.criteria if each in chosen)})

    def criterion(self, name: str) -> Criterion:
        for criterion in self.criteria:
            if criterion.name == name:
                return criterion
        raise unknown("criterion", name, (criterion.name for criterion in self.criteria))
