"""One colour for people and one for each judge, after Okabe and Ito's set for colour-blind readers."""

from collections.abc import Iterable
from itertools import cycle

PEOPLE = "#0072b2"
GOLD = "#a6761d"
CORRECTED = "#8c8c8c"
WON, LOST = "#35978f", "#bf812d"
INK = "#808495"
"""For lines and words that must show on a light and on a dark page."""
OTHERS = ("#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a800", "#8c6bb1")


def colours(names: Iterable[str]) -> dict[str, str]:
    """Give all of a study's judges, oldest first, so that each keeps its colour on every page."""
    return dict(zip(names, cycle(OTHERS), strict=False))
