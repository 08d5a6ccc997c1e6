"""People's notes, and the failure modes that they are grouped into."""

from eyetoeye.model.record import Record

_TELLING_LENGTH = 20


class Note(Record):
    """What one person wrote about one item, with the labels that they gave it, by criterion."""

    item_id: str
    rater: str
    text: str
    values: dict[str, str]
    modes: tuple[str, ...]


class FailureMode(Record):
    """A named group of notes. Being in it is no label, so `items` does not count all that fail this way."""

    name: str
    description: str = ""
    notes: tuple[tuple[str, str], ...] = ()
    """Each as an item's id and a rater's name."""
    is_criterion: bool = False

    @property
    def items(self) -> int:
        return len({item_id for item_id, _ in self.notes})


def one_line(text: str) -> str:
    return " ".join(text.split())


def quoted(note: str) -> str:
    """A note as a draft of guidance holds it."""
    return f"“{one_line(note)}”"


def trace_of(note: str) -> str:
    """What shows that guidance quotes a note. A short one, such as "wrong", needs its quotation marks."""
    return one_line(note) if len(one_line(note)) >= _TELLING_LENGTH else quoted(note)
