"""The leaderboard as charts, tables and sentences."""

from collections.abc import Mapping

import altair as alt

from eyetoeye.charts import palette
from eyetoeye.charts.estimates import dots
from eyetoeye.charts.tables import Table, cell, rater_name
from eyetoeye.label import HUMANS
from eyetoeye.stats.leaderboard import leaders
from eyetoeye.stats.standings import Leaderboard


def standings_chart(board: Leaderboard, judge: str | None, colours: Mapping[str, str]) -> alt.LayerChart:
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


def ratings_chart(board: Leaderboard, colours: Mapping[str, str]) -> alt.LayerChart:
    rows = [(model, rater, table[model]) for model in board.models for rater, table in board.ratings.items()]
    return dots(rows, "Bradley-Terry rating", form=".0f", colours=colours, reference=1000)


def standings_table(board: Leaderboard, judge: str | None) -> Table:
    form, rows = ".2f" if board.criterion.numeric else ".1%", []
    for model in board.models:
        people = board.means[HUMANS][model]
        row = {"Model": model, "People alone": people.text(form), "Items labelled": f"{people.n:,}"}
        if judge:
            alone, corrected = board.means[judge][model], board.corrected[judge][model]
            row |= {"Judge alone": alone.text(form), "Items judged": f"{alone.n:,}"}
            row["Corrected"] = corrected.estimate.text(form)
            row["Judge was worth"] = (
                "" if corrected.worth is None else f"{corrected.worth - people.n:+,.0f} items"
            )
        for gold in board.gold:
            row[f"Gold: {gold}"] = board.means[gold][model].text(form)
        rows.append(row)
    return rows


def board_headline(board: Leaderboard, judge: str | None) -> str:
    """Who leads, by the most trustworthy figures that cover the most models."""
    tables = {"By people alone": board.means[HUMANS]}
    if judge:
        corrected = {model: each.estimate for model, each in board.corrected[judge].items()}
        tables = {"After correction": corrected} | tables
    tables |= {f"By {rater} alone": board.means[rater] for rater in (*board.gold, judge) if rater}
    basis = max(tables, key=lambda name: sum(each.value is not None for each in tables[name].values()))
    if not (leading := leaders(tables[basis])):
        return "These models' responses have no labels yet."
    best, *close = leading
    top = tables[basis][best]
    text = f"{basis}, {best} is highest, with {top.text('.2f' if board.criterion.numeric else '.0%')}."
    others = ", ".join(close) if len(close) <= 3 else f"{len(close)} other models"
    return f"{text} Its interval overlaps with {others}, so the lead is not certain." if close else text


def board_notes(board: Leaderboard, judge: str | None) -> list[str]:
    """What the corrected figures assume, and why some are missing."""
    corrected = board.corrected[judge].values() if judge else ()
    notes = list(dict.fromkeys(each.estimate.note for each in corrected if each.estimate.note))
    if judge and board.caveats[judge]:
        notes.append(f"{judge} did not rate everything. {board.caveats[judge]}")
    if board.imported:
        notes.append(
            f"The people's imported labels ({board.imported:,}) are assumed to be a random sample. "
            "If their items were chosen by hand, the people's and the corrected figures are biased."
        )
    if board.hidden:
        notes.append(f"Only the most frequent models are shown; {board.hidden:,} more are left out.")
    return notes


def ratings_table(board: Leaderboard) -> Table:
    return [
        {"Model": model}
        | {f"By {rater_name(rater)}": cell(table[model], ".0f") for rater, table in board.ratings.items()}
        for model in board.models
    ]
