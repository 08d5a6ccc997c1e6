"""A judge's leanings beside the people's, as charts, a table and a sentence."""

from collections.abc import Mapping

import altair as alt

from eyetoeye.charts.estimates import dots
from eyetoeye.charts.tables import Table
from eyetoeye.model.figure import counted
from eyetoeye.model.label import HUMANS
from eyetoeye.stats.bias_summary import Bias
from eyetoeye.stats.flags import Leaning


def _on_one_axis(found: list[Leaning]) -> tuple[list[Leaning], bool]:
    """The leanings to chart, and whether they are shares. A comparative score has points too."""
    shares = [leaning for leaning in found if leaning.form.endswith("%")]
    return shares or found, bool(shares)


def leanings(bias: Bias, colours: Mapping[str, str]) -> alt.LayerChart:
    shown, shares = _on_one_axis(bias.leanings)
    rows = [
        (leaning.title, rater, estimate)
        for leaning in shown
        for rater, estimate in ((HUMANS, leaning.people), (bias.judge, leaning.judge))
    ]
    return dots(rows, "On the same items", form=".0%" if shares else ".1f", colours=colours)


def excesses(bias: Bias, colours: Mapping[str, str]) -> alt.LayerChart:
    shown, shares = _on_one_axis([leaning for leaning in bias.leanings if leaning.excess.n])
    rows = [(leaning.title, bias.judge, leaning.excess) for leaning in shown]
    form = "+.0%" if shares else "+.2f"
    return dots(rows, "The judge minus people", form=form, colours=colours, reference=0)


def flagged(bias: Bias) -> str:
    """A sentence with the judge's flags, or nothing."""
    findings = [leaning.finding for leaning in bias.leanings if leaning.flagged]
    return f"{bias.judge} {'; '.join(findings)}." if findings else ""


def bias_headline(bias: Bias) -> str:
    """What was found, and what these labels cannot tell."""
    tested = [leaning for leaning in bias.leanings if leaning.tested]
    if not tested:
        unshared = f"No item has both a person's label and one of {bias.judge} yet."
        reason = next(iter(bias.untested.values()), "") if bias.shared else unshared
        return f"{bias.judge} could not be tested for bias. {reason}".strip()
    if flags := flagged(bias):
        found = flags
    elif any(leaning.suspect for leaning in tested):
        found = f"Nothing is flagged for {bias.judge} in {counted(len(tested), 'check')}."
    else:
        found = f"No bias was found in {bias.judge} in {counted(len(tested), 'check')}."
    return f"{found} {limits(bias)}".strip()


def limits(bias: Bias) -> str:
    """The checks whose lack of a flag clears the judge of nothing."""
    unflagged = [leaning for leaning in bias.leanings if leaning.tested and not leaning.flagged]
    groups = {
        "Leanings too small or unsure to flag": [each.title for each in unflagged if each.suspect],
        "Too few labels to rule out a large bias": [each.title for each in unflagged if each.could_be_large],
        "Could not be tested": list(bias.untested),
    }
    return " ".join(f"{words}: {', '.join(titles).lower()}." for words, titles in groups.items() if titles)


def leanings_table(bias: Bias) -> Table:
    rows = {each.title: (each.result, each.sentence, f"{each.judge.n:,}") for each in bias.leanings}
    rows |= {
        title: ("could not be tested", why, "") for title, why in bias.untested.items() if title not in rows
    }
    return [
        {"Check": title, "Result": result, "What was measured": words, "n": n}
        for title, (result, words, n) in rows.items()
    ]
