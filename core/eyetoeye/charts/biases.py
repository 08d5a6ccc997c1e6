"""A judge's leanings beside the people's, as charts, a table and a sentence."""

from collections.abc import Mapping

import altair as alt

from eyetoeye.charts.estimates import dots
from eyetoeye.charts.tables import Table
from eyetoeye.label import HUMANS
from eyetoeye.stats.bias import Leaning
from eyetoeye.stats.bias_summary import Bias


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


def bias_headline(bias: Bias) -> str:
    flags = [leaning.finding for leaning in bias.leanings if leaning.flagged]
    if flags:
        return f"{bias.judge} " + "; ".join(flags) + "."
    if not bias.shared:
        return f"No item has both a person's label and a verdict of {bias.judge} yet."
    return f"The labels so far show no bias in {bias.judge}. Few labels can hide even a large one."


def leanings_table(bias: Bias) -> Table:
    return [
        {"Check": each.title, "Flagged": "yes" if each.flagged else "no", "What was measured": each.sentence}
        | {"n": f"{each.judge.n:,}"}
        for each in bias.leanings
    ]
