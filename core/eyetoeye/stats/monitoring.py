"""A new batch, seen through the errors that its judges were measured to make in an earlier study."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from eyetoeye.model.figure import Estimate, Figure, counted
from eyetoeye.model.record import Record
from eyetoeye.stats import agreement, carrying, classes, drift, intervals, ppi, sampling
from eyetoeye.stats.carrying import Errors
from eyetoeye.stats.intervals import RESAMPLES, SHARE, Array
from eyetoeye.stats.leaderboard import Subjects, everything, planted, subjects_of
from eyetoeye.stats.sheet import Judged, Sheet, known
from eyetoeye.stats.standings import Column, Leaderboard

NEW_MATCH = (
    "A judge's errors on pairs depend on the two models, so they carry over only to models that met in the "
    "earlier study too."
)
_SCORES = "Error rates carry over for yes or no, categories and preferences, but not for scores."
_MOST_CLASSES = 12
_MANY_CLASSES = f"Error rates carry over for at most {_MOST_CLASSES} categories."


class Recall(Record):
    """On the items that most people gave this class, in the `earlier` study and in this one."""

    name: str
    earlier: Estimate
    fresh: Estimate


class Calibration(Record):
    """How one judge's errors on one criterion were carried over from `study`, or the `problem` with that."""

    criterion: str
    judge: str
    study: str
    problem: str | None = None
    remarks: tuple[str, ...] = ()
    recalls: tuple[Recall, ...] = ()
    evidence: float | None = None
    """Of a drift, as a likelihood ratio. None without fresh labels."""
    drifted: bool = False
    shares: tuple[Figure, ...] = ()
    """For categories, each one's share by the judge alone and corrected."""

    @property
    def carried(self) -> bool:
        return not (self.problem or self.drifted)

    @property
    def statement(self) -> str:
        """What the corrected figures rest on and assume, or why nothing was carried over."""
        if self.problem:
            return f"Nothing is carried over from “{self.study}” for {self.judge}. {self.problem}"
        if self.drifted:
            return (
                f"The errors of {self.judge} in “{self.study}” are not used, since it has drifted: any "
                "corrected figure rests on this study's own human labels."
            )
        items = counted(sum(each.earlier.n for each in self.recalls), "item")
        said = (
            f"Corrected by the errors of {self.judge} on {items} in “{self.study}”. This assumes that it "
            "errs alike there and here, in every model and group."
        )
        return " ".join([said, *self.remarks])

    @property
    def finding(self) -> str | None:
        """What this study's human labels say of a drift."""
        if self.problem:
            return None
        if self.evidence is None:
            return f"No human label here checks {self.judge} yet, so a drift would go unseen."
        items = counted(sum(each.fresh.n for each in self.recalls), "item")
        if not self.drifted:
            return f"Fresh human labels on {items} show no drift of {self.judge} so far. Few can miss one."
        moves = "; ".join(
            f"{each.name} from {each.earlier.value:.0%} to {each.fresh.value:.0%}"
            for each in self.recalls
            if each.earlier.n and each.fresh.n
        )
        return f"{self.judge} has drifted since “{self.study}”. Its recall, on {items} here: {moves}."


@dataclass(frozen=True)
class Earlier:
    """The same criterion in the earlier study. The mappings are by judge."""

    study: str
    sheet: Sheet | None
    problems: Mapping[str, str]
    """Why a judge has no record there. Without a `sheet`, every judge is listed."""
    remarks: Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class _Measured:
    """A judge beside the labels that it is measured against."""

    sheet: Sheet
    judge: Judged
    weights: Array | None

    def hits(self) -> Iterator[tuple[Array, Array, Array | None]]:
        """For each class: whether the judge got each of its items right, and their blocks and weights."""
        truths = classes.majority(self.sheet)
        for place in range(len(self.sheet.criterion.classes)):
            own = (truths == place) & known(self.judge.values)
            weights = None if self.weights is None else self.weights[own]
            yield self.judge.values[own] == place, self.sheet.items.block[own], weights


def _measured(sheet: Sheet, name: str) -> _Measured:
    """Against the people, or without them against gold that was not picked for being hard."""
    sheet = sheet.for_recalls
    if not len(sheet.people):
        sheet = agreement.against_gold(replace(sheet, gold=sheet.gold[~sheet.gold.picked]))
    judge = next(judge for judge in sheet.judges if judge.name == name)
    return _Measured(sheet, judge, intervals.weights_of(sheet.sample))


def _recall(hit: Array, block: Array, weights: Array | None) -> Estimate:
    return intervals.mean(hit, block if weights is None else intervals.Weighted(block, weights))


def calibrate(
    sheet: Sheet, boards: list[Leaderboard], earlier: Earlier
) -> tuple[list[Leaderboard], list[Calibration]]:
    """The sheet's `boards` with carried corrections, and an account for each judge."""
    found = [_calibration(sheet, judge, earlier) for judge in sheet.judges]
    for each in found:
        boards = [_revised(board, sheet, each, earlier) for board in boards]
    return boards, found


def _calibration(sheet: Sheet, judge: Judged, earlier: Earlier) -> Calibration:
    criterion = sheet.criterion
    blank = Calibration(criterion=criterion.name, judge=judge.name, study=earlier.study)
    problem = _SCORES if criterion.numeric else earlier.problems.get(judge.name)
    problem = problem or (_MANY_CLASSES if len(criterion.classes) > _MOST_CLASSES else None)
    if problem or earlier.sheet is None:
        return blank.model_copy(update={"problem": problem})
    old = _measured(earlier.sheet, judge.name)
    # Gold here is mostly planted to test raters, and is unlike the batch.
    new = _measured(replace(sheet, gold=sheet.gold[np.arange(0)]), judge.name)
    before, now, remarks = list(old.hits()), list(new.hits()), earlier.remarks.get(judge.name, ())
    if not any(len(hit) for hit, _, _ in before):
        return blank.model_copy(update={"problem": carrying.TOO_FEW, "remarks": remarks})
    evidence = drift.evidence(*([drift.tally(*each) for each in side] for side in (before, now)))
    drifted = evidence >= drift.ALARM
    if old.judge.caveat:
        remarks += (old.judge.caveat.replace("Left out", "Left out there", 1),)
    return Calibration(
        **blank.model_dump(include={"criterion", "judge", "study"}),
        remarks=remarks,
        recalls=tuple(
            Recall(name=name, earlier=_recall(*then), fresh=_recall(*fresh))
            for name, then, fresh in zip(criterion.classes, before, now, strict=True)
        ),
        evidence=evidence if any(len(hit) for hit, _, _ in now) else None,
        drifted=drifted,
        shares=() if sheet.scored or drifted else tuple(_shares(sheet, judge, old)),
    )


def _shares(sheet: Sheet, judge: Judged, old: _Measured) -> Iterator[Figure]:
    people, names = agreement.shared(old.sheet, old.judge), sheet.criterion.classes
    weights = (1 if old.weights is None else old.weights[people.item]) / old.sheet.votes[people.item]
    pairs = sheet.classed(people.value), sheet.classed(old.judge.values[people.item])
    judged = known(judge.values) & ~planted(sheet)
    said, block = sheet.classed(judge.values[judged]), sheet.items.block[judged]
    corrected = carrying.carried_shares((*pairs, old.sheet.block(people), weights), said, block, len(names))
    raw = [intervals.mean(said == place, block) for place in range(len(names))]
    for metric, shares in (("class_share", raw), ("class_share_corrected", corrected)):
        for name, share in zip(names, shares, strict=True):
            yield Figure(
                **vars(share), criterion=sheet.criterion.name, rater=judge.name, metric=metric, subject=name
            )


def _revised(board: Leaderboard, sheet: Sheet, found: Calibration, earlier: Earlier) -> Leaderboard:
    def revised(column: Column) -> Column:
        if not (column.corrected and column.rater == found.judge):
            return column
        if found.carried and earlier.sheet:
            column = _carried(column, board, sheet, _measured(earlier.sheet, found.judge))
        return _noted(column, found.statement)

    fitted = [judge for judge in board.fitted if not (found.carried and judge == found.judge)]
    return replace(board, columns=[revised(each) for each in board.columns], fitted=fitted)


def _noted(column: Column, note: str) -> Column:
    def noted(mean: ppi.Mean) -> ppi.Mean:
        refused = column.carried and mean.estimate.value is None
        return mean if refused else replace(mean, estimate=mean.estimate.noting(note))

    means = {subject: noted(mean) for subject, mean in column.means.items()}
    return replace(column, overall=column.overall and noted(column.overall), means=means)


def _carried(column: Column, board: Leaderboard, sheet: Sheet, old: _Measured) -> Column:
    scores = sheet.score(next(judge.values for judge in sheet.judges if judge.name == column.rater))
    errors_on = _errors(sheet, old)

    def means(subjects: Subjects | None) -> dict[str, ppi.Mean]:
        if subjects is None:
            return {}
        found = {}
        for place, name in enumerate(subjects.names):
            item, side = np.nonzero((subjects.models == place) & ~sheet.items.tied[:, None])
            own = np.abs(side - scores[item])
            errors = errors_on(item[known(own)], side[known(own)])
            if sampling.only_drawn(sheet, item, own):
                errors = Errors(0, problem=sampling.ONLY_DRAWN)
            mean = _mean(errors, own, sheet.judged_blocks(item, own))
            found[name] = subjects.with_ties(name, mean)
        return found

    subjects = subjects_of(sheet)
    by_subject, compared = means(subjects), board.subjects if column.differences else []
    return replace(
        column,
        carried=True,
        overall=means(everything(sheet)).get(""),
        means=by_subject,
        differences=subjects.differences(by_subject, compared, scores, False) if subjects else [],
    )


def _errors(sheet: Sheet, old: _Measured) -> Callable[[Array, Array], Errors]:
    """Gives the errors that apply to some responses of the sheet, each named by its item and side."""
    human, said, block = old.sheet.human_scores, old.sheet.score(old.judge.values), old.sheet.items.block
    if sheet.criterion.scale != "preference":
        pooled = carrying.measure_errors(human, said, block, old.weights)
        return lambda item, side: pooled
    names = sorted({*sheet.items.models, *old.sheet.items.models})
    here, there = _matches(sheet, names), _matches(old.sheet, names)

    def of_matches(item: Array, side: Array) -> Errors:
        wanted = np.unique(here[item, side])
        item, side = np.nonzero(np.isin(there, wanted) & (known(human) & known(said))[:, None])
        if len(np.unique(there[item, side])) < len(wanted):
            return Errors(0, problem=NEW_MATCH)
        weights = None if old.weights is None else old.weights[item]
        return carrying.measure_errors(abs(side - human[item]), abs(side - said[item]), block[item], weights)

    return of_matches


def _matches(sheet: Sheet, names: list[str]) -> Array:
    """For responses a and b, a number for their model and its opponent. Where those are alike, b has -1."""
    place = {name: number for number, name in enumerate(names)}
    model = np.array([*(place[name] for name in sheet.items.models), len(names)])[sheet.items.model]
    matches = model * (len(names) + 1) + model[:, ::-1]
    matches[model[:, 0] == model[:, 1], 1] = -1
    return np.asarray(matches)


def _mean(errors: Errors, scores: Array, block: intervals.Blocks) -> ppi.Mean:
    estimate, raw = carrying.carried_mean(errors, scores, block), ppi.plain_mean(scores, block, SHARE)
    if estimate.value is None:
        return ppi.Mean(estimate)
    # After the blocks' pulls come those of the errors' resamples, which two means may share.
    expected = errors.floor + estimate.value * errors.gain
    pulls = np.append(raw.pulls, (expected[0] - expected[1:]) / np.sqrt(RESAMPLES))
    return replace(
        raw, estimate=estimate, pulls=pulls / errors.gain[0], reach=raw.reach / min(1, errors.gain[0])
    )
