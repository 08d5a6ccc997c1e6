"""By model or group: win rates or mean scores, their corrections, Bradley-Terry ratings, head to head."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eyetoeye.model.figure import Estimate
from eyetoeye.stats import intervals, ppi, sampling, ties
from eyetoeye.stats.differences import MOST_COMPARED, Difference, differences
from eyetoeye.stats.intervals import Array
from eyetoeye.stats.raters import MOST_IN_GRID, Grid
from eyetoeye.stats.ratings import bradley_terry, style_of
from eyetoeye.stats.sheet import Sheet, known
from eyetoeye.stats.sorting import order_of

MOST_MODELS = 100


class _Games(NamedTuple):
    a: Array
    b: Array
    score: Array
    item: Array
    weight: Array


@dataclass(frozen=True)
class Subjects:
    """Every response of a model, or in a group. Methods take one score per item, which for a pair is a's."""

    sheet: Sheet
    names: tuple[str, ...]
    hidden: int
    """Subjects beyond the most frequent, which are left out."""
    outside: int
    """Items of the slice that have no subject."""
    models: Array
    """For each item's responses a and b, the place among `names` of the subject that it counts for, or -1."""

    @property
    def metric(self) -> str:
        return "win_rate" if self.sheet.criterion.scale == "preference" else "mean_score"

    @cached_property
    def _rows(self) -> dict[str, tuple[Array, Array]]:
        """For each subject, its items and whether it is their response b."""
        flat = self.models.ravel()
        order = order_of(flat + 1)
        stops = np.searchsorted(flat[order], np.arange(len(self.names) + 1))
        parts = zip(self.names, np.split(order, stops)[1:-1], strict=True)
        return {name: (places // 2, places % 2 == 1) for name, places in parts}

    @cached_property
    def _tied(self) -> Array:
        return self.sheet.items.tied & (self.metric == "win_rate")

    @property
    def tied(self) -> int:
        """How many of the subjects' items are ties that nobody was asked for."""
        return int(np.count_nonzero(self._tied & (self.models >= 0).any(axis=1)))

    def with_ties(self, name: str, mean: ppi.Mean) -> ppi.Mean:
        """The subject's mean over all its items, from that over those which raters are asked."""
        item = self._rows[name][0]
        return ties.with_ties(mean, self._tied[item], self.sheet.items.block[item])

    def _own(self, name: str, scores: Array) -> Array:
        item, is_b = self._rows[name]
        own = np.where(self._tied[item], np.nan, scores[item])
        return np.where(is_b, 1 - own, own)

    def averages(self, scores: Array) -> dict[str, float]:
        """Of the subjects that have a score."""
        blocks, found = self.sheet.blocks_for(scores), {}
        for name in self.names:
            own = self._own(name, scores)
            if (scored := known(own)).any():
                weights = intervals.weights_of(blocks[self._rows[name][0][scored]])
                mean, tied = np.average(own[scored], weights=weights), self._tied[self._rows[name][0]].mean()
                found[name] = float(mean + tied * (0.5 - mean))
        return found

    def means(self, scores: Array, corrected: bool = False, judged: bool = False) -> dict[str, ppi.Mean]:
        """Each subject's mean of `scores`, a judge's if `judged`, or the people's mean that leans on them."""
        mean = self._corrected if corrected else self._judged if judged else self._plain
        return {name: self.with_ties(name, mean(name, scores)) for name in self.names}

    def _plain(self, name: str, scores: Array) -> ppi.Mean:
        block = self.sheet.blocks_for(scores)[self._rows[name][0]]
        return ppi.plain_mean(self._own(name, scores), block, self.sheet.ends)

    def _judged(self, name: str, scores: Array) -> ppi.Mean:
        item, own = self._rows[name][0], self._own(name, scores)
        if sampling.only_drawn(self.sheet, item, own):
            return ppi.Mean(Estimate(note=sampling.ONLY_DRAWN))
        return ppi.plain_mean(own, self.sheet.judged_blocks(item, own), self.sheet.ends)

    def _corrected(self, name: str, scores: Array) -> ppi.Mean:
        items, item = self.sheet.items, self._rows[name][0]
        human, judge = self._own(name, self.sheet.human_scores), self._own(name, scores)
        if sampling.rests_on_recalls(self.sheet):
            return sampling.rate_from_recalls(self.sheet, scores, item, judge)
        cell = None if self.sheet.cell is None else self.sheet.cell[item]
        mean = ppi.corrected_mean(human, judge, self.sheet.sample[item], self.sheet.ends, cell)
        covered = known(human) | known(judge)
        by_age = order_of(items.key[item[covered]])
        weights = intervals.weights_of(self.sheet.sample[item[covered][by_age]])
        if mean.estimate.value is not None and ppi.is_uneven(known(human)[covered][by_age], weights):
            return replace(mean, estimate=mean.estimate.noting(ppi.UNEVEN))
        return mean

    def differences(
        self, means: Mapping[str, ppi.Mean], order: list[str], scores: Array, corrected: bool
    ) -> list[Difference]:
        """Every two of the most frequent subjects in `order`. `means` came from the last two arguments."""
        if corrected and sampling.rests_on_recalls(self.sheet):
            return []  # These rates share the recalls' error, which a `Mean` cannot hold.
        frequent = sorted(self.names, key=lambda name: -len(self._rows[name][0]))[:MOST_COMPARED]
        labelled = known(self.sheet.human_scores if corrected else scores)
        behind, with_labels = self._either(labelled | known(scores)), self._either(labelled)

        def count(first: str, second: str) -> tuple[int, int]:
            pair = self.names.index(first), self.names.index(second)
            return int(behind[pair]), int(with_labels[pair])

        return differences({name: means[name] for name in order if name in frequent}, self.sheet.span, count)

    def _either(self, marked: Array) -> Array:
        """For every two subjects, the `marked` items that count for one or both."""
        size = len(self.names) + 1
        a, b = self.models[marked].T.astype(np.intp) + 1
        met = np.bincount(a * size + b, minlength=size**2).reshape(size, size)
        met = (met + met.T)[1:]
        return np.asarray(np.add.outer(met.sum(axis=1), met.sum(axis=1)) - met[:, 1:])

    def _games(self, scores: Array) -> _Games:
        tied, block = self.sheet.items.tied, self.sheet.blocks_for(scores)
        weight = known(scores) * (block.weight if isinstance(block, intervals.Weighted) else 1.0)
        item = np.flatnonzero((self.models >= 0).all(axis=1))
        (a, b), weight = self.models[item].T.astype(np.intp), weight[item]
        if tied.any():
            meeting = np.minimum(a, b) * len(self.names) + np.maximum(a, b)
            weight = ties.tie_weights(meeting, tied[item], weight)
        played = weight > 0
        item = item[played]
        return _Games(a[played], b[played], np.where(tied, 0.5, scores)[item], item, weight[played])

    def ratings(
        self, scores: Mapping[str, Array], controlled: bool = False
    ) -> tuple[dict[str, dict[str, Estimate]], str | None]:
        """By rater, with a note where they compared different models. A rating has no zero of its own.

        `controlled` ones are for responses of the same length and formatting.
        """
        games = {rater: self._games(each) for rater, each in scores.items()}
        playing = {
            rater: np.bincount(np.concatenate([own.a, own.b]), minlength=len(self.names)) > 0
            for rater, own in games.items()
        }
        seen = np.array([each for each in playing.values() if each.any()], bool).reshape(-1, len(self.names))
        shared, note = np.asarray(seen.all(axis=0)), None
        if shared.sum() < 2:
            shared = np.ones_like(shared)
            note = "The raters compared different models, so one's ratings cannot be set against another's."
        elif (seen != shared).any():
            note = f"Ratings are centred on the {shared.sum()} models that every rater has compared."
        unweightable = dict.fromkeys(self.names, Estimate(note=intervals.UNWEIGHTABLE))
        return {
            rater: unweightable
            if isinstance(self.sheet.blocks_for(own), intervals.Weighted)
            else self._ratings(games[rater], playing[rater], shared, controlled)
            for rater, own in scores.items()
        }, note

    def _ratings(self, games: _Games, playing: Array, centre: Array, controlled: bool) -> dict[str, Estimate]:
        (a, b, score, item, weight), items = games, self.sheet.items
        found = dict.fromkeys(
            self.names, Estimate(note="This rater has not compared this model with another.")
        )
        if playing.any():
            place = playing.cumsum() - 1
            style = style_of(items.length[item], items.formatting[item]) if controlled else None
            rated = bradley_terry(
                place[a], place[b], score, items.block[item], centre[playing], weight, style
            )
            found |= {self.names[model]: rated[place[model]] for model in np.flatnonzero(playing)}
        return found

    def head_to_head(self, scores: Array, order: list[str]) -> Grid:
        """The row's win rate against the column, for the first models in `order`."""
        shown = order[:MOST_IN_GRID]
        size, place = (
            len(shown),
            np.array([shown.index(name) if name in shown else -1 for name in self.names]),
        )
        a, b, score, item, weight = self._games(scores)
        rows, columns = np.concatenate([place[a], place[b]]), np.concatenate([place[b], place[a]])
        kept, won = (rows >= 0) & (columns >= 0), np.concatenate([score, 1 - score])
        block = intervals.Weighted(np.tile(self.sheet.items.block[item], 2), np.tile(weight, 2))[kept]
        cells = intervals.means(won[kept], block, (rows * size + columns)[kept], size**2)
        table = [cells[row * size : (row + 1) * size] for row in range(size)]
        return Grid(names=shown, cells=table, hidden=len(order) - size)


def subjects_of(sheet: Sheet) -> Subjects | None:
    """By group, or else by model. None without either, or if the criterion does not say which is better."""
    items, preference = sheet.items, sheet.criterion.scale == "preference"
    if not sheet.scored:
        return None
    # A model neither wins nor loses against itself.
    playing = items.chosen & (items.model[:, 0] != items.model[:, 1])
    if items.groups is None:
        suits = items.pairwise == preference
        return _entries(sheet, items.models, items.model, playing) if suits else None
    if preference and items.sliced_model:
        sides, counts = items.model == items.models.index(items.sliced_model), playing
    else:
        sides, counts = np.array([True, False]), items.chosen & ~planted(sheet)
    return _entries(sheet, items.groups.names, np.where(sides, items.groups.group[:, None], -1), counts)


def everything(sheet: Sheet) -> Subjects | None:
    """All items as one subject with an empty name. A preference has no overall mean: one side must win."""
    if not sheet.scored or sheet.criterion.scale == "preference":
        return None
    return _entries(sheet, ("",), np.array([[0, -1]]), sheet.items.chosen & ~planted(sheet))


def planted(sheet: Sheet) -> Array:
    """Marks the items that only test raters: among models' responses, those with gold and no model."""
    unnamed = (sheet.items.model < 0).all(axis=1)
    return np.asarray(unnamed & known(sheet.gold_values) & bool(sheet.items.models))


def _entries(sheet: Sheet, names: tuple[str, ...], subjects: Array, counts: Array) -> Subjects | None:
    subjects = np.where(counts[:, None], subjects, -1)
    seen = np.bincount(subjects[subjects >= 0], minlength=len(names))
    kept = np.sort(np.argsort(-seen, kind="stable")[: min(np.count_nonzero(seen), MOST_MODELS)])
    if not len(kept):
        return None
    place = np.full(len(names) + 1, -1, np.int8)
    place[kept] = np.arange(len(kept))
    hidden = int(np.count_nonzero(seen)) - len(kept)
    outside = np.count_nonzero(sheet.items.chosen & (subjects[:, 0] < 0) & (subjects[:, 1] < 0))
    return Subjects(sheet, tuple(names[each] for each in kept), hidden, int(outside), place[subjects])
