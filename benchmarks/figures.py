"""How every benchmark states its results: each figure beside a baseline from the same run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    what: str
    measured: str
    baseline: str
    goal: str
    met: bool

    def __str__(self) -> str:
        outcome = "met" if self.met else "MISSED"
        return f"| {self.what} | {self.measured} | {self.baseline} | {self.goal}: {outcome} |"
