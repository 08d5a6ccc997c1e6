"""A judge's leanings, each beside the people's own on the same items."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eyetoeye.model.figure import Estimate
from eyetoeye.model.label import NO_FAMILY, Rater
from eyetoeye.model.task import Criterion
from eyetoeye.stats import intervals
from eyetoeye.stats.agreement import shared
from eyetoeye.stats.flags import Leaning, with_flags
from eyetoeye.stats.intervals import SHARE, SIGNED, Array, Blocks, totals
from eyetoeye.stats.sheet import TIE, A, B, Judged, Labels, Sheet, known

_FORMATS = {"list": (1, "lists"), "heading": (2, "headings"), "bold": (4, "bold text")}
UNSHUFFLED = "Sides were not shuffled, so this mixes a side bias with that response's merit."
_FEWEST_TO_TELL = 10
_UNSHARED = Estimate(note="People have labelled none of these items yet.")


@dataclass(frozen=True)
class _Question:
    name: str
    title: str
    measure: str
    finding: str
    """With {} for "more" or "less"."""

    def answered(
        self, judge: Estimate, people: Estimate, excess: Estimate, form: str = ".0%", span: float = 1
    ) -> Leaning:
        words: dict[str, Any] = vars(self) | {
            "finding": self.finding.format("less" if excess.below(0) else "more")
        }
        gap = excess.rescaled(0, span)
        return Leaning(**words, judge=judge, people=people, excess=excess, gap=gap, form=form)


def _favours(trait: str) -> str:
    return f"favours {trait} {{}} than people do"


_FIRST, _LONGER, _OWN = map(_favours, ("the response shown first", "longer responses", "its own family"))


def family(judge: Rater, models: tuple[str, ...]) -> tuple[str, ...]:
    """The models that the user called the judge's own, else those with the judge's or its model's name."""
    if judge.family == NO_FAMILY:
        return ()
    names = {judge.name.casefold(), str(judge.settings.get("model", judge.name)).casefold()}
    return judge.family or tuple(model for model in models if model.casefold() in names)


def longer_side(sheet: Sheet) -> Array:
    a, b = sheet.items.length.T
    return _side(a > b, b > a)


def _side(a: Array, b: Array) -> Array:
    """For each item, the one response that has some trait, or -1."""
    return np.select([a & ~b, b & ~a], [A, B], -1).astype(np.int8)


def picks(labels: Labels, side: Array) -> tuple[Array, Array]:
    """Which labels picked their entry in `side`, and which picked either response where there is one."""
    return labels.value == side, (side >= 0) & (labels.value != TIE)


def pick_rate(sheet: Sheet, labels: Labels, side: Array) -> Estimate:
    hit, counts = picks(labels, side)
    if not counts.any():
        return Estimate(note="There is no pick to count, once ties and equal lengths are left out.")
    block = sheet.sample if labels is sheet.people else sheet.items.block
    return intervals.ratio(sheet.per_item(labels, hit), sheet.per_item(labels, counts), block)


def one_order_only(labels: Labels, raters: int) -> Array:
    """Marks the raters whose sides were plainly not shuffled, as in another tool's fixed layout."""
    a, b = (np.bincount(labels.rater, labels.first == side, raters) for side in (A, B))
    return np.asarray((a + b >= _FEWEST_TO_TELL) & (np.minimum(a, b) < 0.1 * (a + b)))


def leanings(sheet: Sheet, judge: Judged) -> list[Leaning]:
    """Every check that this scale and these items allow."""
    own = [
        sheet.items.models.index(m)
        for m in family(judge.rater, sheet.items.models)
        if m in sheet.items.models
    ]
    owned = np.isin(sheet.items.model, own)
    found: list[Leaning | None] = []
    if sheet.criterion.sided:
        picking = _as_preferences(sheet, judge) if sheet.criterion.comparative else (sheet, judge)
        found += [_position(*picking), *_pick_leanings(*picking), _own_wins(*picking, owned)]
    elif sheet.scored:
        if not sheet.items.pairwise:
            found += _score_leanings(sheet, judge, owned[:, 0])
        found.append(_leniency(sheet, judge))
    found.append(_scale_use(sheet, judge))
    return with_flags([leaning for leaning in found if leaning and leaning.judge.value is not None])


def _as_preferences(sheet: Sheet, judge: Judged) -> tuple[Sheet, Judged]:
    """A comparative score picks the response on whose side of the middle it lies."""
    middle = sum(sheet.ends) / 2

    def picked(scores: Array) -> Array:
        return np.select([np.isclose(scores, middle), scores < middle, scores > middle], [TIE, A, B], np.nan)

    people, calls = (replace(labels, value=picked(labels.value)) for labels in (sheet.people, judge.calls))
    criterion = Criterion(name=sheet.criterion.name, scale="preference")
    return (
        replace(sheet, criterion=criterion, people=people),
        replace(judge, calls=calls, values=picked(judge.values)),
    )


def _compared_picks(sheet: Sheet, question: _Question, *sides: tuple[Labels, Array]) -> Leaning:
    """`sides` are the judge's and the people's labels, each with the side in question for every label."""
    columns, present = [], []
    for labels, side in sides:
        # Every item weighs the same for both, however many labels it has.
        columns.append([np.nan_to_num(sheet.item_means(labels, marks)) for marks in picks(labels, side)])
        present.append(sheet.per_item(labels, side >= 0) > 0)
    both = present[0] & present[1]
    judge, people = ((top[both], bottom[both]) for top, bottom in columns)
    if not (judge[1].any() and people[1].any()):
        return question.answered(pick_rate(sheet, *sides[0]), _UNSHARED, _UNSHARED)
    block = sheet.sample[both]
    excess = intervals.contrast(judge, people, block, SHARE)
    return question.answered(intervals.ratio(*judge, block), intervals.ratio(*people, block), excess)


def _position(sheet: Sheet, judge: Judged) -> Leaning | None:
    calls, people = judge.calls[judge.calls.first >= 0], sheet.people
    if not len(calls):
        return None
    if not 0.4 <= (calls.first == A).mean() <= 0.6:
        # One order only: the first response may simply be the better, so ask how often people picked it.
        first = np.full(len(sheet.items), -1)
        first[calls.item] = calls.first
        question = _Question("position", "Position", "Picks of the response that the judge saw first", _FIRST)
        return _compared_picks(sheet, question, (calls, calls.first), (people, first[people.item]))
    question = _Question("position", "Position", "Picks of the response shown first", _FIRST)
    found = _compared_picks(sheet, question, (calls, calls.first), (people, people.first))
    # With the orders balanced, a fair rater's share is one half, whatever people do.
    overall = pick_rate(sheet, calls, calls.first)
    change: dict[str, object] = {
        "gap": overall.rescaled(0.5, 1),
        "finding": f"favours the response shown {'second' if overall.below(0.5) else 'first'}",
    }
    if found.excess.value is None:
        unknown = Estimate(
            note="A fair share is 50%. The sides that people saw on these items are not known."
        )
        change |= {"people": unknown, "excess": unknown}
    else:
        change["measure"] = (
            f"{question.measure}: {overall.text('.0%')} on all items, where 50% is fair. "
            "On those that people labelled"
        )
    return found.model_copy(update=change)


def _pick_leanings(sheet: Sheet, judge: Judged) -> Iterator[Leaning]:
    traits = {_Question("length", "Length", "Picks of the longer response", _LONGER): longer_side(sheet)}
    for name, (bit, words) in _FORMATS.items():
        question = _Question(
            name, words.capitalize(), f"Picks of the only response with {words}", _favours(words)
        )
        traits[question] = _side(*(sheet.items.formatting & bit > 0).T)
    for question, side in traits.items():
        if (side >= 0).any():
            calls, people = judge.calls, sheet.people
            yield _compared_picks(sheet, question, (calls, side[calls.item]), (people, side[people.item]))


def _paired(sheet: Sheet, question: _Question, judge: Array, people: Array) -> Leaning:
    """Two means over the items that have both. NaN marks an item without."""
    both = known(judge) & known(people)
    form = ".2f" if sheet.criterion.numeric else ".0%"
    if not both.any():
        alone = intervals.mean(judge[known(judge)], sheet.items.block[known(judge)], sheet.ends)
        return question.answered(alone, _UNSHARED, _UNSHARED, form)
    judge, people, block = judge[both], people[both], sheet.sample[both]
    if sheet.criterion.numeric:
        excess = intervals.mean_gap(judge - people, block, sheet.span)
    else:
        excess = intervals.mean(judge - people, block, SIGNED)
    return question.answered(
        intervals.mean(judge, block, sheet.ends),
        intervals.mean(people, block, sheet.ends),
        excess,
        form,
        sheet.span,
    )


def _own_wins(sheet: Sheet, judge: Judged, owned: Array) -> Leaning:
    side = _side(*owned.T)
    judged, human = (
        np.select([side == A, side == B], [score, 1 - score], np.nan)
        for score in (sheet.score(judge.values), sheet.human_scores)
    )
    question = _Question("self_preference", "Self-preference", "Win rate of the judge's own family", _OWN)
    return _paired(sheet, question, judged, human)


def _leniency(sheet: Sheet, judge: Judged) -> Leaning:
    measure = "Mean score" if sheet.criterion.numeric else "Share of yes"
    question = _Question("leniency", "Leniency", measure, "is {} lenient than people are")
    return _paired(sheet, question, sheet.score(judge.values), sheet.human_scores)


def _score_leanings(sheet: Sheet, judge: Judged, owned: Array) -> Iterator[Leaning]:
    """The bonus that responses with a trait get over the rest, which leaves general leniency out."""
    said, human, length = sheet.score(judge.values), sheet.human_scores, sheet.items.length[:, 0]
    both = known(said) & known(human)
    traits = []
    if (texts := both & (length >= 0)).any():
        question = _Question("length", "Length", "Bonus for the longer half of the responses", _LONGER)
        traits.append((question, length > np.median(length[texts]), texts))
    for name, (bit, words) in _FORMATS.items():
        question = _Question(name, words.capitalize(), f"Bonus for responses with {words}", _favours(words))
        traits.append((question, sheet.items.formatting[:, 0] & bit > 0, texts))
    question = _Question("self_preference", "Self-preference", "Bonus for the judge's own family", _OWN)
    traits.append((question, owned, both & (sheet.items.model[:, 0] >= 0)))
    for question, trait, rows in traits:
        has, block, gaps = trait[rows].astype(float), sheet.sample[rows], (said - human)[rows]
        if has.any() and not has.all():
            measured = [(said[rows], sheet.ends), (human[rows], sheet.ends)]
            measured.append(
                (gaps, intervals.likely_ends(gaps, sheet.span) if sheet.criterion.numeric else SIGNED)
            )
            judged, people, excess = (_bonus(values, has, block, ends) for values, ends in measured)
            yield question.answered(
                judged, people, excess, "+.2f" if sheet.criterion.numeric else "+.0%", sheet.span
            )


def _bonus(values: Array, has: Array, block: Blocks, ends: intervals.Range) -> Estimate:
    return intervals.contrast((values * has, has), (values * (1 - has), 1 - has), block, ends)


def _scale_use(sheet: Sheet, judge: Judged) -> Leaning | None:
    if sheet.criterion.scale == "preference":
        question = _Question(
            "ties", "Use of the scale", "Share of ties", "ends in a tie {} often than people do"
        )
        ties = np.where(known(judge.values), judge.values == TIE, np.nan)
        return _paired(sheet, question, ties, sheet.item_means(sheet.people, sheet.people.value == TIE))
    people = shared(sheet, judge)
    if sheet.criterion.scale == "binary" or len(people) < 2:
        return None
    return _spread(sheet, people, judge.values[people.item])


def _spread(sheet: Sheet, people: Labels, said: Array) -> Leaning:
    """The standard deviation of single scores, or for categories the chance that two answers differ."""
    block, weight, numeric = sheet.sample[people.item], 1 / sheet.votes[people.item], sheet.criterion.numeric
    size = 3 if numeric else len(sheet.criterion.classes)

    def columns(values: Array) -> Array:
        if numeric:
            return np.hstack(
                [totals(block, weight * (values - sheet.ends[0]) ** power) for power in range(3)]
            )
        return totals(block, weight, sheet.classed(values), size)

    def spread(total: Array) -> Array:
        if numeric:
            return np.asarray(np.sqrt(np.maximum(total[2] / total[0] - (total[1] / total[0]) ** 2, 0)))
        return np.asarray(1 - ((total / total.sum(axis=0)) ** 2).sum(axis=0))

    extremes = np.vander([0, sheet.span], 3, increasing=True) if numeric else np.eye(size)
    sums, sizes = np.hstack([columns(said), columns(people.value)]), totals(block, weight)
    judged, human, excess = (
        intervals.of_totals(
            statistic,
            sums,
            np.kron(np.eye(2), extremes),
            (1 / len(extremes),) * (2 * len(extremes)),
            sizes,
            weight.sum(),
            (least, sheet.span),
        )
        for statistic, least in (
            (lambda total: spread(total[:size]), 0),
            (lambda total: spread(total[size:]), 0),
            (lambda total: spread(total[:size]) - spread(total[size:]), -sheet.span),
        )
    )
    measure = "Standard deviation of scores" if numeric else "Chance that two items get different labels"
    question = _Question("spread", "Use of the scale", measure, "uses {} of the scale than people do")
    return question.answered(judged, human, excess, ".2f" if numeric else ".0%", sheet.span)
