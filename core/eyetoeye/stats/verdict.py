"""Can this judge stand in for the people? The answer, its reasons, and what to do next."""

import math
from dataclasses import dataclass

import numpy as np

from eyetoeye.model.figure import Need, Outcome, Verdict, counted, number
from eyetoeye.model.standard import FEWEST_ITEMS
from eyetoeye.model.task import number_text
from eyetoeye.stats.classes import majority
from eyetoeye.stats.conditions import FEWEST_UNCOMMON, Condition
from eyetoeye.stats.evidence import Evidence
from eyetoeye.stats.sampling import of_best_and_worst, set_aside
from eyetoeye.stats.sheet import known
from eyetoeye.stats.sorting import distinct

LEAST_ALPHA = 0.3
"""Below this, people are too inconsistent to measure a judge against."""
FEWEST_PROMPTS = 5
_USUAL_ITEMS = 100
"""What is asked for while there are too few labels to estimate the need from."""
_MOST_ITEMS = 5000
"""No more are asked for. If a tenth as many show that it would take more, it is too close to call."""
_OPEN: Outcome = "not enough evidence yet"


@dataclass(frozen=True)
class _Ruling:
    outcome: Outcome
    summary: str
    advice: str | None = None
    needs: Need | None = None
    more_labels: int | None = None
    more_people: int | None = None


def verdict(facts: Evidence) -> Verdict:
    """The first ruling that applies, with every condition's figures as its reasons."""
    ruling = _too_few(facts) or _trivial(facts) or _noisy_people(facts) or _failed(facts) or _open(facts)
    ruling = ruling or _endorsed(facts)
    name = facts.sheet.criterion.name
    return Verdict(criterion=name, judge=facts.judge.name, reasons=_reasons(facts), **vars(ruling))


def _too_few(facts: Evidence) -> _Ruling | None:
    sheet, judge = facts.sheet, facts.judge
    prompts = distinct(sheet.items.cluster[facts.shared.item])
    if facts.items >= FEWEST_ITEMS:
        if prompts >= FEWEST_PROMPTS:
            return None
        summary = f"Its items come from {counted(prompts, 'prompt')}, which says little about new prompts."
        return _request(facts, summary, _USUAL_ITEMS)
    shared = counted(facts.items, "item")
    summary = f"It shares {shared} with {facts.whom}, and a verdict takes {FEWEST_ITEMS} or more."
    if aside := " ".join(set_aside(sheet)):
        summary = f"A verdict takes {FEWEST_ITEMS} items drawn at random, and it has {facts.items}. {aside}"
    if judge.tuned_on:
        summary += f" It was tuned on {counted(judge.tuned_on, 'item')}, which cannot test it."
    elif np.count_nonzero(sheet.votes) >= (FEWEST_ITEMS if known(judge.values).any() else 1):
        return _Ruling(
            _OPEN, summary, "Have the judge label the items that the people have labelled.", "judge"
        )
    return _request(facts, summary, _USUAL_ITEMS - facts.items)


def _trivial(facts: Evidence) -> _Ruling | None:
    sheet, said = facts.sheet, facts.judge.values
    if np.nanmin(said) == np.nanmax(said):
        truths = sheet.human_scores if sheet.criterion.numeric else majority(sheet)
        if np.count_nonzero(np.abs(truths - said) > sheet.slack) >= FEWEST_UNCOMMON:
            return _Ruling("cannot stand in", "It gives every item the same label.")
    for longer in facts.baselines[1:]:
        both = known(said) & known(longer.labels)
        if both.sum() >= FEWEST_ITEMS and (said == longer.labels)[both].all():
            return _Ruling("cannot stand in", "It does no more than pick the longer response.")
    return None


def _needs_variety(facts: Evidence, summary: str) -> _Ruling:
    advice = f"Add items that deserve other labels, and label about {FEWEST_ITEMS} of them."
    people = _people_per_item(facts)
    return _Ruling(_OPEN, summary, advice, "labels", FEWEST_ITEMS * people, people)


def _noisy_people(facts: Evidence) -> _Ruling | None:
    alpha = facts.alpha
    if not facts.against_people or alpha.value is None or alpha.value >= LEAST_ALPHA:
        return None
    sure = alpha.below(LEAST_ALPHA)
    summary = (
        f"The people {'are' if sure else 'seem'} too inconsistent to measure a judge against: "
        f"their alpha is {alpha.text()}."
    )
    advice = (
        f"{'Further' if sure else 'Unless that is chance, further'} labels like these will not help. "
        "Read where they differ, and exclude anyone who was careless. Otherwise sharpen the rubric, "
        "and ask it as a new criterion, since these labels stay in this one."
    )
    return _Ruling(_OPEN, summary, advice, "rubric")


def _failed(facts: Evidence) -> _Ruling | None:
    failed = {condition.kind: condition for condition in facts.conditions[::-1] if condition.failed}
    if baseline := failed.get("baseline"):
        return _Ruling(
            "cannot stand in", f"It does no better than {baseline.name.removeprefix('its lead over ')}."
        )
    if "person" in failed:
        return _Ruling(
            "cannot stand in", f"It is more than {_tolerance(facts)} below a person in matching the others."
        )
    if (target := failed.get("target")) and facts.people == 1:
        summary = f"Against {facts.whom}, {target.name} is under the target of {target.level:{target.form}}."
        return _Ruling("cannot stand in", summary + _consistency(facts))
    return None


def _open(facts: Evidence) -> _Ruling | None:
    if not facts.varied:
        return _needs_variety(facts, f"Every label of {facts.whom} is the same, which tests nothing.")
    if facts.against_people and facts.alpha.value is None:
        return _needs_variety(facts, "The items that people share all have one label, which tests nothing.")
    if unseen := facts.unseen:
        return _needs_variety(facts, f"No item is labelled “{unseen[0]}”, so its recall cannot be measured.")
    if not (unmet := [condition for condition in facts.conditions if not condition.met]):
        return None
    # One condition that fails settles it, but to pass takes them all.
    losing = [condition for condition in unmet if condition.measure.value < condition.level]
    needed = [(_items_to_settle(facts, condition), condition) for condition in losing or unmet]
    items, condition = (min if losing else max)(needed, key=lambda entry: entry[0])
    summary = _unsettled(facts, condition)
    if facts.people > 1 and not facts.against_people and losing:
        return _needs_overlap(facts, summary)
    if items > _MOST_ITEMS and facts.items >= _MOST_ITEMS / 10:
        advice = "It is too close to call with any likely number of labels. Improve the judge."
        return _Ruling(_OPEN, summary, advice, "judge")
    return _request(facts, summary, min(items, _MOST_ITEMS))


def _items_to_settle(facts: Evidence, condition: Condition) -> float:
    """A recall rests on its own class, so it takes more items in all than its measure does."""
    items = condition.measure.items_to_clear(condition.level)
    return items * facts.items / condition.measure.items if condition.kind == "target" else items


def _unsettled(facts: Evidence, condition: Condition) -> str:
    value = number(condition.measure.value, condition.form)
    if condition.kind == "person":
        return f"It has not been shown to be within {_tolerance(facts)} of a person: its lead is {value}."
    if condition.kind == "baseline":
        return f"It has not been shown to beat {condition.name.removeprefix('its lead over ')}."
    side = "under" if condition.failed else "not yet shown to be above"
    target = format(condition.level, condition.form)
    return f"Against {facts.whom}, {condition.name} is {value}: {side} the target of {target}."


def _needs_overlap(facts: Evidence, summary: str) -> _Ruling:
    items = _rounded_up(max(_USUAL_ITEMS - facts.overlap, FEWEST_ITEMS))
    second = min(items, facts.items - facts.overlap)
    new = f", and two people label {counted(items - second, 'new item')}" if second < items else ""
    advice = f"Have a second person label {second:,} of the items that have one label{new}."
    summary += " Too few items have two labels to tell whether the people agree any better."
    return _Ruling(_OPEN, summary, advice, "labels", 2 * items - second, 2)


def _people_per_item(facts: Evidence) -> int:
    """As many as the items have had so far."""
    if facts.against_people:
        return round(len(facts.contest.labels) / facts.overlap)
    return min(facts.people, 2)


def _request(facts: Evidence, summary: str, items: float) -> _Ruling:
    sheet, wanted, people = facts.sheet, _rounded_up(items), _people_per_item(facts)
    what = f"{wanted:,} more items{'' if sheet.items.chosen.all() else ' in this slice'}, on new prompts"
    if facts.gold:
        advice = f"Import gold labels for about {what}."
    elif people == 1:
        advice = f"Label about {what}."
    else:
        advice = f"Have {people} people each label the same {what}: about {wanted * people:,} labels."
    if (left := int(np.count_nonzero(sheet.items.chosen & (sheet.votes == 0)))) < wanted:
        advice += f" That takes more items than are left ({left:,}), so import some."
    return _Ruling(_OPEN, summary, advice, "labels", wanted * people, people)


def _rounded_up(items: float) -> int:
    """To two digits, and to tens at least."""
    step = 10 ** max(len(str(math.ceil(items))) - 2, 1)
    return int(math.ceil(items / step) * step)


def _endorsed(facts: Evidence) -> _Ruling:
    judge = facts.judge
    if facts.against_people:
        summary = f"It is within {_tolerance(facts)} of a person, and beats the trivial baselines."
    else:
        summary = f"It can stand in for {facts.whom}: {_targets(facts)}, and it beats the trivial baselines."
        summary += _consistency(facts)
    failed = len(judge.failed) / (len(judge.failed) + known(judge.values).sum())
    advice = f"That holds where it answers: the other {failed:.0%} of the items still need people."
    return _Ruling("can stand in", summary, advice if failed >= 0.01 else None)


def _tolerance(facts: Evidence) -> str:
    sheet, tolerance = facts.sheet, facts.standard.tolerance
    if sheet.criterion.numeric:
        return f"{number_text(round(tolerance * sheet.span, 6))} on the scale"
    return f"{tolerance * 100:g} {'point' if tolerance == 0.01 else 'points'}"


def _consistency(facts: Evidence) -> str:
    if facts.gold:
        return " The gold labels are taken to be right."
    if facts.people == 1:
        return " This one person's own consistency is unknown."
    return " Too few items have two labels to know the people's own consistency."


def _reasons(facts: Evidence) -> tuple[str, ...]:
    reasons = [condition.sentence for condition in facts.conditions] if facts.items >= FEWEST_ITEMS else []
    if reasons and facts.sheet.criterion.scale == "preference" and len(facts.baselines) == 1:
        reasons.append(
            "Its lead over always picking the longer response is unknown, since the items have no text."
        )
    if reasons:
        reasons.append("These bounds hold however often you look, so they are wider than a 95% interval.")
    if facts.against_people and facts.alpha.value is not None:
        reasons.append(
            f"The people among themselves: alpha {facts.alpha.text()}; {LEAST_ALPHA} is the least."
        )
    if swayed := int(facts.sheet.people.saw_judge.sum()):
        reasons.append(f"Given after seeing a judge's label, which can sway: {counted(swayed, 'label')}.")
    reasons += of_best_and_worst(facts.sheet)
    return tuple(reasons + ([facts.judge.caveat] if facts.judge.caveat else []))


def rule(facts: Evidence) -> list[str]:
    """What decided the verdict, for a methods paragraph. Empty while there was nothing to decide on."""
    if facts.items < FEWEST_ITEMS or not facts.varied:
        return []
    if facts.against_people:
        bar = f"its match with the remaining people is within {_tolerance(facts)} of a left-out person's"
    else:
        bar = f"{_targets(facts)} against {facts.whom}"
    return [
        f"On {facts.sheet.criterion.name}, a judge can stand in if {bar}, and it beats trivial baselines.",
        "Verdicts rest on one-sided 95% asymptotic confidence sequences over prompts "
        "(Waudby-Smith et al. 2021), which allow for repeated looks.",
    ]


def _targets(facts: Evidence) -> str:
    targets = (each for each in facts.conditions if each.kind == "target")
    return " and ".join(f"{each.name} is above {each.level:{each.form}}" for each in targets)
