"""How a file with a row for each output becomes pairs."""

from typing import Self

from eyetoeye.model.record import Record

ALL, BASELINE = "all", "baseline:"
TIED = "tied_as_identical"
"""The metadata field of a pair whose two responses are the same, which is a tie that nobody is asked for."""


class Pairing(Record):
    """Each system against the `baseline`, or `per_prompt` pairs on each prompt, or with neither all pairs."""

    baseline: str | None = None
    per_prompt: int | None = None

    @classmethod
    def read(cls, text: str) -> Self:
        """From `all`, `baseline:MODEL` or a number. Raises `ValueError` for anything else."""
        text = text.strip()
        if text.lower() == ALL:
            return cls()
        if text.lower().startswith(BASELINE) and (name := text[len(BASELINE) :].strip()):
            return cls(baseline=name)
        if text.isdecimal() and int(text) > 0:
            return cls(per_prompt=int(text))
        raise ValueError(f"must be {ALL}, {BASELINE}MODEL or a number of pairs for each prompt, not {text!r}")
