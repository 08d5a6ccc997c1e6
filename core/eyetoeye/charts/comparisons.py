"""Charts that set judges beside people: their leanings, and their leaderboards."""

from collections.abc import Mapping

import altair as alt

from eyetoeye.charts import palette
from eyetoeye.charts.estimates import dots
from eyetoeye.label import HUMANS
from eyetoeye.stats.bias import Leaning
from eyetoeye.stats.summaries import Bias, Leaderboard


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


def standings(board: Leaderboard, judge: str | None, colours: Mapping[str, str]) -> alt.LayerChart:
    """People alone, one judge alone and that judge corrected, with gold where there is some."""
    tables = {rater: board.means[rater] for rater in (HUMANS, *board.gold, judge) if rater}
    if judge:
        name = f"{judge}, corrected"
        tables[name] = {model: each.estimate for model, each in board.corrected[judge].items()}
        colours = {**colours, name: palette.CORRECTED}
    rows = [(model, rater, table[model]) for model in board.models for rater, table in tables.items()]
    if board.criterion.numeric:
        return dots(rows, "Mean score", form=".2f", colours=colours)
    if board.metric == "win_rate":
        return dots(rows, "Win rate", colours=colours, reference=0.5)
    return dots(rows, "Share of yes", colours=colours)


def ratings(board: Leaderboard, colours: Mapping[str, str]) -> alt.LayerChart:
    rows = [(model, rater, table[model]) for model in board.models for rater, table in board.ratings.items()]
    return dots(rows, "Bradley-Terry rating", form=".0f", colours=colours, reference=1000)
