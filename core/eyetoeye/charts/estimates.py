"""Charts of estimates with their intervals."""

from collections.abc import Iterable, Mapping
from typing import Any

import altair as alt

from eyetoeye.charts import palette
from eyetoeye.figure import Estimate
from eyetoeye.label import HUMANS

Row = tuple[str, str, Estimate]
"""A category on the axis, the series that gives the colour, and the estimate."""
_PEOPLE = f"datum.label == '{HUMANS}' ? 'people' : datum.label"


def colour(colours: Mapping[str, str], shown: Iterable[str]) -> alt.Color:
    present = set(shown)
    names = [name for name in colours if name in present]
    scale = alt.Scale(domain=names, range=[colours[name] for name in names])
    # Vega cuts off a row that is wider than the plot, as on a phone. This is a rough width in pixels.
    row = sum(sorted(min(8 * len(name), 160) + 30 for name in names)[-3:])
    columns = alt.ExprRef(f"width < {row} ? 1 : 3")
    legend = alt.Legend(
        title=None, orient="top", columns=columns, symbolOpacity=1, symbolType="circle", labelExpr=_PEOPLE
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
            axis=alt.Axis(labelLimit=170, labelOverlap=False),
        ),
        yOffset=alt.YOffset("series:N", sort=[name for name in colours if name in series]),
        color=colour(colours, series),
        tooltip=tooltip(),
    )
    return base, 110 + len(categories) * (20 + 14 * len(series))


def bars(rows: Iterable[Row], title: str, *, colours: Mapping[str, str] | None = None) -> alt.LayerChart:
    """Shares as horizontal bars grouped by category, each with its interval."""
    base, height = _base(rows, colours, ".0%")
    # Streamlit's theme would narrow the bars, and shift them off their whiskers.
    bar = base.mark_bar(height=alt.RelativeBandSize(1)).encode(
        x=alt.X("value:Q", title=title, axis=alt.Axis(format=".0%", tickCount=5))
    )
    whisker = base.mark_rule(strokeWidth=2).encode(x="low:Q", x2="high:Q", color=alt.value(palette.INK))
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
        base.mark_rule(strokeWidth=2).encode(x="low:Q", x2="high:Q"),
    ]
    if reference is not None:
        line = chart_of([{"value": reference}]).mark_rule(strokeDash=[4, 4], color=palette.INK)
        layers.append(line.encode(x="value:Q"))
    return alt.LayerChart(layer=layers, height=height, width="container")
