"""Items and labels as columns of numbers, and the sheet of them that every statistic starts from."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from eyetoeye.model.figure import counted
from eyetoeye.model.label import Rater
from eyetoeye.model.task import Criterion
from eyetoeye.stats.intervals import SHARE, Array, Blocks, Range, Weighted
from eyetoeye.stats.sorting import levels, numbered
from eyetoeye.stats.weighting import Strata, cells, standing_for

MOST_PAIRED = 50
"""Judges. Their pairs, each with an interval, grow as the square of this."""
A, B, TIE = 0, 1, 2
"""A preference's places among its classes."""
JUDGES_LABEL, OWN_LABEL = 1, 2
"""What a label's item was drawn by, if by anything."""
RANKED, BEST_OR_WORST = 3, 4
"""Or the kind of card that implied the label. Cards come in a random order, but not in their pairs' own."""


@dataclass(frozen=True)
class Groups:
    """The items by the values of a metadata field."""

    field: str
    names: tuple[str, ...]
    group: Array
    """Each item's place among `names`, or -1."""


@dataclass(frozen=True)
class Items:
    """In the study's seeded order. Two-column arrays hold responses a and b, with -1 for unknown."""

    key: Array
    """Rises with each item that is added."""
    position: Array
    cluster: Array
    block: Array
    length: Array
    formatting: Array
    model: Array
    models: tuple[str, ...]
    chosen: Array
    """Whether the item is in the slice that was asked for."""
    pairwise: bool
    sliced_model: str | None = None
    """The model that the slice keeps the items of."""
    groups: Groups | None = None
    """What the leaderboard compares in the models' place."""
    identical: Array | None = None

    @property
    def tied(self) -> Array:
        """Marks the pairs that were made from identical responses, and so are ties without a label."""
        return np.zeros(len(self), bool) if self.identical is None else self.identical

    def __len__(self) -> int:
        return len(self.key)


@dataclass(frozen=True)
class Labels:
    """One criterion's labels, sorted by item. `item` and `rater` are places in the sheet's lists."""

    id: Array
    item: Array
    rater: Array
    value: Array
    """The score, or the place among the classes. NaN is a failed call."""
    first: Array
    """A or B, whichever was shown first; -1 if that is unknown."""
    repeat: Array
    drawn: Array
    """The app served the item in its random turn."""
    picked: Array
    """The item was served out of turn. A label that is neither drawn nor picked was imported."""
    grouped: Array
    """`JUDGES_LABEL`, `OWN_LABEL`, `RANKED`, `BEST_OR_WORST` or 0."""
    saw_judge: Array
    confidence: Array
    """The answer's own, or NaN."""

    def __getitem__(self, rows: Array) -> Self:
        if rows.dtype == bool and rows.all():
            return replace(self)  # Columns are never changed, so they can be shared.
        places = np.flatnonzero(rows) if rows.dtype == bool else rows
        return type(self)(*(getattr(self, field.name).take(places) for field in fields(self)))

    def __len__(self) -> int:
        return len(self.item)

    @property
    def assumed_random(self) -> Array:
        """Marks those that were imported as a simple random sample."""
        return np.asarray(~self.drawn & ~self.picked & (self.grouped == 0))


@dataclass(frozen=True)
class Judged:
    """A judge's work on one criterion."""

    rater: Rater
    calls: Labels
    """The first run's readable answers: two for a pair that was asked in both orders."""
    values: Array
    """Its label of every item, with both orders merged; NaN where there is none."""
    confidence: Array
    """Of each of `values`, from 0 to 1, over its orders and repeats; NaN where it is unknown."""
    reruns: Labels
    failed: Array
    """The items that the first run left without a label."""
    contradicted: int
    """How many of those got one class in one order and another in the other."""
    tuned_on: int

    @property
    def name(self) -> str:
        return self.rater.name

    @property
    def caveat(self) -> str | None:
        """What this judge's figures leave out."""
        parts = []
        if broken := len(self.failed) - self.contradicted:
            parts.append(f"{counted(broken, 'item')} with a failed call")
        if self.contradicted:
            parts.append(f"{counted(self.contradicted, 'item')} on which its label changed with the order")
        if self.tuned_on:
            parts.append(f"{counted(self.tuned_on, 'item')} that the judge was tuned on")
        return f"Left out: {' and '.join(parts)}." if parts else None


@dataclass(frozen=True)
class Sampling:
    """How the people's labels were drawn. At its defaults, they are a simple random sample."""

    strata: tuple[Strata, ...] = ()
    chance: Array | None = None
    """Each item's chance of being in the sample; NaN if it is not in it."""
    unusable: str | None = None
    """Why labels that were drawn by a judge's label are left out of the sample."""


@dataclass(frozen=True)
class Sheet:
    """Everyone's labels on one criterion."""

    criterion: Criterion
    items: Items
    raters: tuple[Rater, ...]
    people: Labels
    """The random sample, which every comparison with a judge rests on."""
    all_people: Labels
    """With the labels that were served out of turn."""
    gold: Labels
    """At most one for an item."""
    judges: tuple[Judged, ...]
    sampling: Sampling = Sampling()

    @property
    def weighted(self) -> bool:
        return self.sampling.chance is not None

    @cached_property
    def sample(self) -> Blocks:
        """The items' blocks, weighted by their chances. Every figure that rests on `people` takes these."""
        if (chance := self.sampling.chance) is None:
            return self.items.block
        return Weighted(self.items.block, np.nan_to_num(np.nanmin(chance) / chance))

    def blocks_for(self, scores: Array) -> Blocks:
        """The `sample` for the sheet's own `human_scores`. No other rater's items were drawn."""
        return self.sample if scores is self.human_scores else self.items.block

    @cached_property
    def by_label(self) -> Labels:
        """The people's labels that were drawn by their own value, which tell only of a judge's recalls."""
        return self.all_people[
            (self.all_people.grouped == OWN_LABEL) & ~self.items.tied[self.all_people.item]
        ]

    @cached_property
    def cell(self) -> Array | None:
        """Equal for items that a draw treated alike. None for a simple random sample."""
        if not (self.weighted or len(self.by_label)):
            return None
        apart = np.where(self.items.tied, 2, self.per_item(self.by_label) > 0)
        return np.asarray(cells(self.sampling.strata, len(self.items)) * 3 + apart)

    def judged_blocks(self, item: Array, scores: Array) -> Blocks:
        """The blocks of the items `item`, weighted so that those with a judge's `scores` speak for all.

        A judge labels the people's items first, and is tuned on them. After a draw they are unlike the rest.
        """
        block, judged = self.items.block[item], known(scores)
        if self.cell is None or not judged.any():
            return np.asarray(block)
        weight = standing_for(self.cell[item], judged) * judged
        return Weighted(block, weight / weight.max()) if weight.max() > 1 else np.asarray(block)

    @cached_property
    def for_recalls(self) -> "Sheet":
        """With the labels `by_label` among the `people`, unless a weighted sample is larger than they."""
        if not len(self.by_label) or (self.weighted and len(self.people) > len(self.by_label)):
            return self
        sampled = np.isin(self.all_people.id, self.people.id) & (not self.weighted)
        people = self.all_people[sampled | (self.all_people.grouped == OWN_LABEL)]
        return replace(self, people=people, sampling=Sampling())

    @cached_property
    def paired_judges(self) -> list[Judged]:
        """Those compared two by two: at most `MOST_PAIRED`, with the most labels, in the judges' order."""
        labelled = np.array([np.count_nonzero(known(judge.values)) for judge in self.judges])
        return [self.judges[place] for place in np.sort(np.argsort(-labelled, kind="stable")[:MOST_PAIRED])]

    def per_item(self, labels: Labels, weights: Array | None = None) -> Array:
        """Each item's count of `labels`, or their sum of `weights`."""
        return np.bincount(labels.item, weights, len(self.items)).astype(float, copy=False)

    def item_means(self, labels: Labels, values: Array) -> Array:
        return divide(self.per_item(labels, values), self.per_item(labels))

    def block(self, labels: Labels) -> Array:
        """Unweighted, for figures about the labels themselves."""
        return np.asarray(self.items.block[labels.item])

    @cached_property
    def votes(self) -> Array:
        """How many people labelled each item."""
        return self.per_item(self.people)

    @cached_property
    def human_scores(self) -> Array:
        return self.item_means(self.people, self.score(self.people.value))

    @cached_property
    def gold_values(self) -> Array:
        return self.item_means(self.gold, self.gold.value)

    @cached_property
    def alike(self) -> Array:
        """For each of the people's labels, how many others on its item are equal to it."""
        return equal_others(self.people.item, self.people.value)

    @property
    def scored(self) -> bool:
        """Whether values have a `score`. Categories have no order."""
        return self.criterion.scale != "categories"

    @property
    def ends(self) -> Range:
        """The lowest and highest `score`."""
        return self.criterion.bounds if self.criterion.numeric else SHARE

    @property
    def span(self) -> float:
        return self.ends[1] - self.ends[0]

    @property
    def slack(self) -> float:
        """How far apart two values may lie and still agree: for scores, a tenth of the scale."""
        return self.span / 10 + 1e-9 if self.criterion.numeric else 0

    def score(self, values: Array) -> Array:
        """Higher is better: 1 for yes, and for a preference a's share of the win. NaN stays."""
        if self.criterion.numeric:
            return values
        return np.where(values == TIE, 0.5, 1 - values)

    def classed(self, values: Array) -> Array:
        """Places among the classes. Half points round up."""
        if self.criterion.numeric:
            values = np.floor(values + 0.5) - self.criterion.bounds[0]
        return values.astype(np.intp)


def known(values: Array) -> Array:
    return np.asarray(~np.isnan(values))


def divide(top: Array, bottom: Array) -> Array:
    """NaN where `bottom` is zero."""
    out = np.full(np.broadcast_shapes(top.shape, bottom.shape), np.nan)
    return np.asarray(np.divide(top, bottom, out=out, where=bottom != 0))


def equal_others(item: Array, values: Array, counting: Array | None = None) -> Array:
    """For each label, the other labels on its item with its value, among those marked as `counting`."""
    given = levels(values)
    group = numbered(item.astype(np.int64) * len(given) + np.searchsorted(given, values))
    weights = np.ones(len(item)) if counting is None else counting.astype(float)
    return np.asarray(np.bincount(group, weights)[group] - weights)
