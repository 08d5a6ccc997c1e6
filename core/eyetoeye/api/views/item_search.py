"""Which items the Items page lists, and in what order."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, cast, get_args

import numpy as np
from numpy.typing import NDArray

from eyetoeye.api.base import StudyBase, located
from eyetoeye.api.reports import sheets
from eyetoeye.stats import classes, disagreements
from eyetoeye.stats.intervals import Array
from eyetoeye.stats.sheet import Judged, Labels, Sheet, known
from eyetoeye.store import facts, item_search

Keys = NDArray[np.int64]
Showing = Literal["all", "split", "judge", "unlabelled", "failed", "flagged", "noted", "removed"]
Order = item_search.Order | Literal["disagreement", "most labels", "fewest labels"]


@dataclass(frozen=True)
class Search:
    """An item is listed if it meets every condition. Those on labels speak of `criterion`."""

    criterion: str
    phrase: str = ""
    model: str | None = None
    metadata: tuple[str, str] | None = None
    rater: str | None = None
    said: str | None = None
    """One of `values`, as given by `rater`."""
    showing: Showing = "all"
    order: Order = "oldest"


def find(study: StudyBase, search: Search) -> Keys:
    """The keys of the items, in order. Labels neither filter nor sort the removed ones."""
    stored = search.order in get_args(item_search.Order)
    order = cast(item_search.Order, search.order) if stored else "oldest"
    removed = search.showing == "removed"
    found = item_search.matching(
        *located(study), search.phrase, search.model, search.metadata, removed, order
    )
    keys = np.asarray(found["key"].to_numpy())
    if search.showing in ("flagged", "noted"):
        remarks = facts.remarks(*located(study))
        marked = [one.item_key for one in remarks if (one.note if search.showing == "noted" else one.flagged)]
        keys, search = keys[np.isin(keys, marked)], replace(search, showing="all")
    if removed or (stored and search.rater is None and search.showing == "all"):
        return keys
    opinions = _Opinions(study, search)
    places = opinions.source.item_places.of(keys)
    places = places[places >= 0]
    places = places[opinions.wanted()[places]]
    if not stored:
        places = places[np.argsort(opinions.rank()[places], kind="stable")]
    return np.asarray(opinions.sheet.items.key[places])


def values(study: StudyBase, criterion: str) -> tuple[str, ...]:
    """What a rater can have said: the scale's classes, or the bands of a continuous scale."""
    asked = study.task.criterion(criterion)
    return asked.classes or classes.band_names(sheets.load(study, {}).sheet(asked))


class _Opinions:
    """Everyone's labels on the search's criterion. Each array has a place for every item of the study."""

    def __init__(self, study: StudyBase, search: Search) -> None:
        self._search = search
        # The figures leave a judge's tuning items out, and a list of items must not.
        self.source = replace(sheets.load(study, {}), tuning={})
        criterion = self.source.task.criterion(search.criterion)
        self._labels: Labels = self.source.labels(criterion)
        self.sheet: Sheet = self.source.sheet(criterion, self._labels)

    @cached_property
    def _judge(self) -> Judged | None:
        return next((judge for judge in self.sheet.judges if judge.name == self._search.rater), None)

    @property
    def _judges(self) -> tuple[Judged, ...]:
        return (self._judge,) if self._judge else self.sheet.judges

    def _raters_values(self) -> Array:
        if self._judge:
            return self._judge.values
        chosen = np.array([rater.name == self._search.rater for rater in self.source.raters], bool)
        own = self._labels[chosen[self._labels.rater]]
        return self.sheet.item_means(own, own.value)

    def _from_judges(self) -> Array:
        distances = [disagreements.from_judge(self.sheet, judge) for judge in self._judges]
        return np.asarray(np.fmax.reduce([np.zeros(len(self.sheet.items)), *distances]))

    def wanted(self) -> Array:
        sheet, search = self.sheet, self._search
        wanted = np.ones(len(sheet.items), bool)
        if search.showing == "split":
            wanted = disagreements.among_people(sheet) > 0
        elif search.showing == "judge":
            wanted = self._from_judges() > 0
        elif search.showing == "failed":
            wanted = np.zeros(len(sheet.items), bool)
            for judge in self._judges:
                wanted[judge.failed] = True
        elif search.showing == "unlabelled":
            return ~known(self._raters_values()) if search.rater else sheet.per_item(sheet.all_people) == 0
        if search.rater is None or (self._judge and search.showing == "failed"):
            return wanted
        said = self._raters_values()
        given = known(said)
        if search.said is not None:
            given[given] = (
                np.array(classes.band_names(sheet))[classes.bands(sheet, said[given])] == search.said
            )
        return np.asarray(wanted & given)

    def rank(self) -> Array:
        """Lowest first."""
        if self._search.order == "disagreement":
            among_people = disagreements.among_people(self.sheet)
            if self._search.showing == "split":
                return -among_people
            return -(self._from_judges() if self._judge else np.fmax(among_people, self._from_judges()))
        votes = self.sheet.per_item(self.sheet.all_people)
        return -votes if self._search.order == "most labels" else votes
