"""Features and drivers against the measured dependency."""

from typing import Any

import pandas as pd

from biovnn_core.explain.terms import Terms
from biovnn_core.figures.chart import (
    BLUE,
    ORANGE,
    Chart,
    bars,
    classes_of,
    figure,
    headline,
    key,
    line_points,
    named_rows,
    text,
    with_groups,
)
from biovnn_core.figures.predictions import line_hover, measured_axis
from biovnn_core.figures.strips import box, jitter

PLAIN = "Measurements in the screened lines, with no model involved."
PANEL_HEIGHT = 360


def importance_bars(table: pd.DataFrame, gene: str, *, count: int = 20) -> Chart:
    """The features that a target's predictions rest on, from ``feature_importance``."""
    shown = table.head(count)
    raises = shown["direction"] >= 0
    kinds = {"More raises the odds": (raises, ORANGE), "More lowers them": (~raises, BLUE)}
    return Chart(
        f"{gene}: biomarkers",
        "The features that move this prediction most over held-out lines, and in which direction. A plain gene name "
        "stands for its expression.",
        figure(
            bars(shown["importance"], kinds, shown.index),
            x={"title": "Mean absolute contribution (log-odds)"},
            y=named_rows(shown.index),
            height=480,
            showlegend=True,
        ),
        table,
    )


def amount_chart(
    table: pd.DataFrame,
    column: str,
    *,
    title: str,
    axis: str,
    terms: Terms,
    source: str = PLAIN,
    groups: pd.Series | None = None,
) -> Chart:
    """A number for each line against its measured outcome."""
    values = table[column]
    heights, y = measured_axis(table, terms.measured)
    traces = line_points(table, values, heights, line_hover(table), groups, terms=terms)
    if "tickvals" in y:
        traces += [box(rows[column], float(value)) for value, rows in table.groupby("measured")]
    low, high = table[values <= values.quantile(0.1)], table[values >= values.quantile(0.9)]
    finding = f"{terms.yes.capitalize()}: {_count(low)} lowest lines, and {_count(high)} highest"
    return Chart(
        title,
        f"{source} The counts are of the lowest and the highest tenth, with ties.",
        figure(traces, x={"title": text(axis)}, y=y, height=420, top=28, annotations=[headline([finding])]),
        with_groups(table, groups),
    )


def status_chart(
    table: pd.DataFrame, rows: dict[str, pd.Series], *, title: str, terms: Terms, groups: pd.Series | None = None
) -> Chart:
    """The dependency of lines in some named ``rows``, such as mutated and not."""
    place = pd.Series(0.0, table.index)
    for number, kept in enumerate(rows.values()):
        place[kept] = number + jitter(kept.sum(), step=0.754878)
    along, x = measured_axis(table, terms.measured)
    traces = line_points(table, along, place, line_hover(table), groups, terms=terms)
    if "tickvals" not in x:
        traces += [box(table.loc[kept, "measured"], number) for number, kept in enumerate(rows.values())]
    finding = f"{terms.yes.capitalize()}: " + ", and ".join(
        f"{_count(table[kept])} {name}" for name, kept in rows.items()
    )
    return Chart(
        title,
        f"{PLAIN} Lines in which this was not measured are left out.",
        figure(
            traces,
            x=x,
            y=named_rows(rows, width=24),
            height=420,
            top=28,
            annotations=[headline([finding], align="right")],
        ),
        with_groups(table, groups),
    )


def _count(lines: pd.DataFrame) -> str:
    return f"{lines['dependent'].sum()} of {len(lines)}"


def stacked(charts: list[Chart], *, title: str, caption: str, table: pd.DataFrame, terms: Terms) -> Chart:
    """Charts of this module, one below another."""
    traces, notes, axes = [], [], dict[str, Any]()
    for place, chart in enumerate(charts):
        suffix, layout = place + 1 if place else "", chart.spec["layout"]
        x, y = f"x{suffix}", f"y{suffix}"
        traces += [trace | {"xaxis": x, "yaxis": y, "showlegend": False} for trace in chart.spec["data"]]
        domain = [1 - (place + 0.84) / len(charts), 1 - (place + 0.2) / len(charts)]
        axes[f"xaxis{suffix}"] = layout["xaxis"] | {"anchor": y}
        axes[f"yaxis{suffix}"] = layout["yaxis"] | {"anchor": x, "domain": domain}
        note = headline([chart.title]) | {"y": domain[1]}
        notes.append(note | {"text": f"{note['text']}<br>{layout['annotations'][0]['text'][3:-4]}"})
    if charts:
        traces += [key(name, colour=colour, symbol="circle") for name, colour in classes_of(terms).values()]
    else:
        notes = [headline(["No driver stands out"]) | {"y": 0.5}]
    hidden = {"visible": False}
    height = max(PANEL_HEIGHT * len(charts), 80)
    return Chart(title, caption, figure(traces, x=hidden, y=hidden, height=height, annotations=notes, **axes), table)
