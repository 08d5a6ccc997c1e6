"""What merging two people's labels, or erasing a person, would do."""

from eyetoeye.model.figure import counted
from eyetoeye.model.record import Record


class Replacement(Record):
    """Two different labels for one item and criterion, of which the later will count."""

    item_id: str
    criterion: str
    kept: str
    kept_from: str
    replaced: str
    replaced_from: str


class Merge(Record):
    rater: str
    into: str
    labels: int
    """Those of `rater`."""
    agreeing: int
    """Labels that both gave alike, which will count once."""
    replacements: tuple[Replacement, ...]

    def __str__(self) -> str:
        sentences = [f"{self.into!r} takes over {counted(self.labels, 'label')} from {self.rater!r}."]
        if self.agreeing:
            sentences.append(f"Given alike by both, and then counted once: {self.agreeing:,}.")
        if self.replacements:
            sentences.append(
                f"They differ on {len(self.replacements):,}. There the label that was stored later counts, "
                "and the other stays in the history."
            )
        return " ".join(sentences)


class Erasure(Record):
    names: tuple[str, ...]
    """Every name that the person goes by."""
    studies: tuple[str, ...]
    labels: int
    notes: int
    pseudonyms: tuple[str, ...] = ()
    """Whose the kept labels now are."""

    def __str__(self) -> str:
        where = f" in {', '.join(map(repr, self.studies))}" if self.studies else ""
        return (
            f"{', '.join(map(repr, self.names))}, with {counted(self.labels, 'label')} and "
            f"{counted(self.notes, 'note')}{where}"
        )
