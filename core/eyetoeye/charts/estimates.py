"""Charts of estimates with their intervals."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import altair as alt

from eyetoeye.charts import palette
from eyetoeye.model.figure import Estimate
from eyetoeye.model.label import HUMANS

Row = tuple[str, str, Estimate]
"""A category on the axis, the series that gives the colour, and the estimate."""
_PEOPLE = f"datum.label == '{HUMANS}' ? 'people' : datum.label"
LINE_LENGTH, LINE_HEIGHT = 24, 14
# All that is left of a name, else as much as ends with a separator, else a full line.
_LINE = f".{{1,{LINE_LENGTH}}}$|.{{8,{LINE_LENGTH - 1}}}[ /_:-]|.{{{LINE_LENGTH}}}"


def wrapped(name: str = "datum.label") -> str:
    """A Vega expression for the lines of a `name`. Models' names often differ only at their ends."""
    return f"split(trim(replace({name}, regexp('{_LINE}', 'g'), '$&\\n')), '\\n')"


def most_lines(names: Iterable[str]) -> int:
    return max((len(re.findall(_LINE, name)) for name in names), default=1)


def name_axis() -> alt.Axis:
    """For names down the side of a chart, each whole and centred on its row."""
    return alt.Axis(
        labelExpr=wrapped(),
        labelLimit=0,
        labelOverlap=False,
        labelLineHeight=LINE_HEIGHT,
        labelOffset=alt.ExprRef(f"(1 - length({wrapped()})) * {LINE_HEIGHT / 2}"),
        maxExtent=260,
    )


def colour(colours: Mapping[str, str], shown: Iterable[str]) -> alt.Color:
    present = set(shown)
    names = [name for name in colours if name in present]
    scale = alt.Scale(domain=names, range=[colours[name] for name in names])
    # Vega cuts off a row that is wider than the plot, as on a phone. This is a rough width in pixels.
    row = sum(sorted(8 * min(len(name), LINE_LENGTH) + 30 for name in names)[-3:])
    columns = alt.ExprRef(f"width < {row} ? 1 : 3")
    legend = alt.Legend(
        title=None,
        orient="top",
        columns=columns,
        symbolOpacity=1,
        symbolType="circle",
        labelExpr=wrapped(_PEOPLE),
        labelLimit=0,
    )
    return alt.Color("series:N", scale=scale, legend=legend)


def chart_of(rows: list[dict[str, Any]]) -> alt.Chart:
    # Inline values, so that no pandas is needed and users' names never become field names.
    return alt.Chart({"values": rows})


def fields_of(estimate: Estimate, form: str) -> dict[str, Any]:
    return estimate.model_dump(exclude={"note"}) | {"text": estimate.text(form)}


def tooltip() -> list[alt.Tooltip]:
    return [
        alt.Tooltip("series:N", title="of"),
        alt.Tooltip("text:N", title="value (95%)"),
        alt.Tooltip("n:Q", title="n", format=","),
    ]


def _base(rows: Iterable[Row], colours: Mapping[str, str] | None, form: str) -> tuple[alt.Chart, int]:
    values = [
        {"category": category, "series": series} | fields_of(estimate, form)
        for category, series, estimate in rows
        if estimate.value is not None
    ]
    categories, series = (
        list(dict.fromkeys(str(row[key]) for row in values)) for key in ("category", "series")
    )
    colours = colours or palette.colours(series)
    base = chart_of(values).encode(
        y=alt.Y(
            "category:N",
            sort=categories,
            scale=alt.Scale(paddingInner=0.35),
            title=None,
            axis=name_axis(),
        ),
        yOffset=alt.YOffset("series:N", sort=[name for name in colours if name in series]),
        color=colour(colours, series),
        tooltip=tooltip(),
    )
    row = 20 + LINE_HEIGHT * max(len(series), most_lines(categories))
    return base, 96 + LINE_HEIGHT * most_lines(series) + len(categories) * row


def bars(rows: Iterable[Row], title: str, *, colours: Mapping[str, str] | None = None) -> alt.LayerChart:
    """Shares as horizontal bars grouped by category, each with its interval."""
    base, height = _base(rows, colours, ".0%")
    # Streamlit's theme would narrow the bars, and shift them off their whiskers.
    bar = base.mark_bar(height=alt.RelativeBandSize(1)).encode(
        x=alt.X("value:Q", title=title, axis=alt.Axis(format=".0%", tickCount=5))
    )
    whisker = base.mark_rule(strokeWidth=2).encode(
        x=alt.X("low:Q"), x2=alt.X2("high:Q"), color=alt.ColorValue(palette.INK)
    )
    return alt.LayerChart(layer=[bar, whisker], height=height, width="container")


def dots(
    rows: Iterable[Row],
    title: str,
    *,
    form: str = ".0%",
    colours: Mapping[str, str] | None = None,
    reference: float | None = None,
) -> alt.LayerChart:
    """Points with their intervals, and perhaps a dashed line at the `reference` value."""
    base, height = _base(rows, colours, form)
    x = alt.X("value:Q", title=title, axis=alt.Axis(format=form, tickCount=5), scale=alt.Scale(zero=False))
    layers = [
        # A point without an interval rests on next to nothing, and must not look precise.
        base.mark_point(filled=True, size=70, opacity=alt.expr("isValid(datum.low) ? 1 : 0.25")).encode(x=x),
        base.mark_rule(strokeWidth=2).encode(x=alt.X("low:Q"), x2=alt.X2("high:Q")),
    ]
    if reference is not None:
        line = chart_of([{"value": reference}]).mark_rule(strokeDash=[4, 4], color=palette.INK)
        layers.append(line.encode(x=alt.X("value:Q")))
    return alt.LayerChart(layer=layers, height=height, width="container")
