"""A judge's cost, pace and troubles in sentences, for the Judges page and the commands alike."""

from collections.abc import Callable

from eyetoeye.api.base import StudyBase
from eyetoeye.api.views.judge_views import estimate
from eyetoeye.judging.kinds import kind_of
from eyetoeye.judging.worker import PASSING
from eyetoeye.llm.prices import money
from eyetoeye.model.figure import Estimate, counted
from eyetoeye.model.judge import CostEstimate, Judge, JudgeStatus, Limits
from eyetoeye.model.tuning import MOST_DEVELOPMENT_ITEMS, MOST_TEST_ITEMS, Split

_REMEDIES = {
    "unreadable": "Look at a reply, then change the judge's prompt or model, or give it an extraction model.",
    "cut off": "Its replies run out of tokens: allow it more in its parameters, or ask for shorter reasons.",
    "timeout": "Check the server, or lengthen the deadline, and retry.",
    "cannot see images": "Choose a model at an endpoint that takes images.",
    "too long": "Choose a model that takes longer prompts.",
}


def trial_text(study: StudyBase, judge: Judge, split: Split, on_development: int, on_test: int) -> str:
    """The calls and cost, in words, of so many passes over the development set and the test set."""
    size = on_development * min(split.development, MOST_DEVELOPMENT_ITEMS) + on_test * min(
        split.test, MOST_TEST_ITEMS
    )
    limits = Limits(sample=max(1, min(20, size)), price=judge.limits.price)
    sampled = estimate(study, judge.model_copy(update={"id": 0, "limits": limits}))
    count = size * (2 if judge.settings.orders == "both" else 1)
    cost = sampled.cost and sampled.cost * count / sampled.calls
    return f"Up to {counted(count, 'call')}. Estimated cost: {money(cost)}."


def estimate_text(expected: CostEstimate) -> str:
    if not expected.calls:
        return "There are no calls to make."
    read, written = (float(f"{count:.2g}") for count in (expected.input_tokens, expected.output_tokens))
    tokens = f"{read:,.0f} tokens in and {written:,.0f} out"
    size = f"{counted(expected.calls, 'call')} to make, with roughly {tokens}."
    if expected.cost is None:
        return f"{size} The price is unknown."
    return f"{size} Estimated cost: {money(expected.cost)}."


def pace_text(status: JudgeStatus) -> str:
    """Rate, time left, tokens and money, as far as they apply."""
    parts = []
    if (rate := status.calls_per_second) and status.seconds_left:
        parts.append(f"{rate:,.1f} a second" if rate >= 1 else f"{rate * 60:.1f} a minute")
        parts.append(f"{_duration(status.seconds_left)} left")
    if status.input_tokens:
        parts.append(f"{status.input_tokens:,} tokens in, {status.output_tokens:,} out")
        parts.append("cost unknown" if status.cost is None else money(status.cost))
    return " · ".join(parts)


def failures_text(status: JudgeStatus) -> str:
    causes = ", ".join(f"{count:,} {cause}" for cause, count in status.failures.items())
    return causes and f"No label from {counted(sum(status.failures.values()), 'call')}: {causes}."


def fruitless(status: JudgeStatus) -> bool:
    """Whether it has made calls, and every one failed or was left unscored."""
    return 0 < status.done <= sum(status.failures.values())


def stage_text(status: JudgeStatus) -> str:
    """Its state, except that a judge is not called running while held up, nor done with nothing to show."""
    if status.state == "done" and fruitless(status):
        return "failed"
    return "waiting" if status.waiting else status.state


def trouble_text(judge: Judge, status: JudgeStatus) -> str | None:
    """What is wrong with a judge that has not stopped, and what to do about it."""
    if status.waiting or status.problem or not fruitless(status):
        return status.waiting
    if not kind_of(judge.settings.model).has_prompt:
        return None
    commonest = max(status.failures, key=status.failures.__getitem__)
    remedy = _REMEDIES.get(commonest, "Look at a failed call, mend its cause, and retry.")
    return f"No call has given a readable answer{'' if status.state == 'done' else ' so far'}. {remedy}"


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


def remarks(
    judge: Judge, status: JudgeStatus, self_agreements: Callable[[], dict[str, Estimate]]
) -> list[str]:
    """What else is worth knowing about a judge, in sentences."""
    said = []
    if status.rubric_changed and kind_of(judge.settings.model).has_prompt:
        said.append("The rubric has changed since this judge was added, and it still uses the old one.")
    if status.problem and judge.cause in PASSING:
        said.append("A running server tries again every minute. Resume it to try now.")
    if judge.dropped:
        said.append(f"The endpoint rejected {', '.join(judge.dropped)}, which is no longer sent.")
    if judge.limits.repeats > 1:
        said += [
            f"Agreement with itself on {criterion}: {share.text('.0%')}, n = {share.n:,}."
            for criterion, share in self_agreements().items()
        ]
    return said
