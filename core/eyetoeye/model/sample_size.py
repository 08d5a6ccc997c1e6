"""How many labels a difference needs."""

from eyetoeye.model.record import Record


class SampleSize(Record):
    """The `labels`, on so many `prompts`, with which one comparison of two models has the chance `power`.

    That is the chance that its 95% interval excludes no difference. A label is one person's on one item.
    """

    criterion: str
    difference: float
    power: float
    labels: int
    prompts: int
    prompts_adjusted: int | None
    """Enough even after adjusting for all the study's comparisons. None where there is nothing to adjust."""
    prompts_held: int
    """What the study has for one comparison, at the median."""
    summary: str
    assumptions: str

    def __str__(self) -> str:
        return f"{self.summary}\n{self.assumptions}"
