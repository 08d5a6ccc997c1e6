"""Each item's final label on one criterion, for exports: that of the first source of labels that has one.

Judges' labels, gold and the majority are the report's. Arrays follow the sheet's items, with NaN for none.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from eyetoeye.errors import unknown
from eyetoeye.files.output import Columns
from eyetoeye.model.label import HUMANS
from eyetoeye.model.transfer import GOLD
from eyetoeye.stats.classes import majority
from eyetoeye.stats.intervals import Array
from eyetoeye.stats.sheet import Sheet, divide, known


class FinalLabels:
    def __init__(self, sheet: Sheet, sources: Sequence[str]) -> None:
        # Figures rest on the random sample. An export takes every person's label.
        self._sheet = sheet = replace(sheet, people=sheet.all_people)
        self.criterion = sheet.criterion
        self.votes = sheet.votes
        self.consensus = sheet.human_scores if sheet.criterion.numeric else majority(sheet)
        self._judges = {judge.name: judge.values for judge in sheet.judges}
        self.sources = sources
        self.value = np.full(len(sheet.items), np.nan)
        self.source = np.full(len(sheet.items), -1)
        """A place in `sources`. People who are split still count as the source, so no judge breaks a tie."""
        offered = self._judges | {GOLD: sheet.gold_values, HUMANS: self.consensus}
        for place, source in enumerate(sources):
            if source not in offered:
                raise unknown("source of labels", source, offered)
            decides = (self.source < 0) & (self.votes > 0 if source == HUMANS else known(offered[source]))
            self.value[decides], self.source[decides] = offered[source][decides], place

    def provenance(self, item: int) -> tuple[str | None, str | None]:
        """The kind of rater whose label counts, and that rater's name."""
        if self.source[item] < 0:
            return None, None
        source = self.sources[self.source[item]]
        if source == GOLD:
            return "gold", self._sheet.raters[self._gold_rater[item]].name
        return "human" if source == HUMANS else "judge", source

    @cached_property
    def _gold_rater(self) -> Array:
        raters = np.zeros(len(self.value), int)
        raters[self._sheet.gold.item] = self._sheet.gold.rater
        return raters

    @cached_property
    def accord(self) -> tuple[Array, Array]:
        """Which items are agreed, and which disputed, among the people and the judges that are sources."""
        people, size = self._sheet.people, len(self.value)
        lowest, highest, raters = np.full(size, np.inf), np.full(size, -np.inf), self.votes.copy()
        np.minimum.at(lowest, people.item, people.value)
        np.maximum.at(highest, people.item, people.value)
        for said in (self._judges[name] for name in set(self.sources) - {GOLD, HUMANS}):
            lowest, highest, raters = (
                np.fmin(lowest, said),
                np.fmax(highest, said),
                raters + known(said),
            )
        close = highest - lowest <= self._sheet.slack
        return (raters > 1) & close, (raters > 1) & ~close

    @cached_property
    def _values(self) -> dict[str, Array]:
        judges = {f"judge_{name}": said for name, said in self._judges.items()}
        return {HUMANS: self.consensus, GOLD: self._sheet.gold_values} | judges | {"label": self.value}

    @cached_property
    def _shares(self) -> dict[str, Array]:
        sheet = self._sheet
        places = sheet.classed(sheet.people.value) if self.criterion.classes else None
        return {
            f"share_{name}": divide(
                sheet.per_item(sheet.people, np.asarray(places == place, float)), self.votes
            )
            for place, name in enumerate(self.criterion.classes)
        }

    @cached_property
    def wide_columns(self) -> Columns:
        columns: Columns = {"votes": "integer"}
        columns |= dict.fromkeys(self._shares, "number")
        columns |= dict.fromkeys(self._values, "number" if self.criterion.numeric else "text")
        columns |= {"label_source": "text", "label_rater": "text"}
        return {f"{self.criterion.name}_{name}": kind for name, kind in columns.items()}

    def wide_cells(self, item: int) -> dict[str, object]:
        shares = [_number(shares[item]) for shares in self._shares.values()]
        values = [self._stored(values[item]) for values in self._values.values()]
        cells = [int(self.votes[item]), *shares, *values, *self.provenance(item)]
        return dict(zip(self.wide_columns, cells, strict=True))

    def _stored(self, value: float) -> str | float | None:
        number = _number(value)
        return number if number is None or self.criterion.numeric else self.criterion.classes[int(number)]


def _number(value: float) -> float | None:
    return None if value != value else float(value)


class Sieve:
    """Narrows items down, and counts each under the first reason that leaves it out."""

    def __init__(self, size: int) -> None:
        self.kept = np.ones(size, bool)
        self.left_out: dict[str, int] = {}

    def drop(self, reason: str, items: Array) -> None:
        if count := int(np.count_nonzero(self.kept & items)):
            self.left_out[reason] = self.left_out.get(reason, 0) + count
            self.kept &= ~items
