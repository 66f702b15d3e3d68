"""A figure with its words and its numbers, and the look that all figures share."""

import html
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from biovnn_core.explain.terms import KNOCK_OUT, Terms

# Okabe and Ito's palette, which colour-blind readers can tell apart, without its black and its yellow.
ORANGE, BLUE, GREEN, PINK, SKY, AMBER = "#D55E00", "#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#E69F00"
GREY, GRID = "#8C8C8C", "rgba(140,140,140,0.2)"
PALETTE = [ORANGE, BLUE, GREEN, PINK, SKY, AMBER]
SYMBOLS = ["circle", "diamond"]
DIVERGING = [[0.0, "#0072B2"], [0.5, "#E6E6E6"], [1.0, "#D55E00"]]
SEQUENTIAL = [[0.0, "#E6E6E6"], [1.0, "#D55E00"]]
GUIDE = {"color": GREY, "width": 1, "dash": "dot"}
FONT = "Arial, Helvetica, 'Liberation Sans', sans-serif"
HOVER = "%{hovertext}<extra></extra>"
# What an annotation that names a point is called.
POINT_LABEL = "point"
# The two ends of each zoomed axis, by its name in Plotly's layout.
Ranges = dict[str, list[float]]


@dataclass(frozen=True, eq=False)
class Chart:
    """A Plotly figure as a ``spec``, a ``caption`` that says how to read it, and the ``table`` that it was drawn from.

    A point's ``customdata`` is the id of what it stands for; a heat map lists its rows' ids in ``meta``.
    ``network`` is a pyvis twin of the figure, to browse in its place. A figure whose arrangement depends on
    its size has ``for_print``, which lays it out again for a width in pixels and the zoomed ranges.
    """

    title: str
    caption: str
    spec: dict[str, Any]
    table: pd.DataFrame
    network: Any = None
    for_print: Callable[[int, Ranges], dict[str, Any]] | None = None

    @property
    def figure(self) -> go.Figure:
        """The figure as Plotly's own object. Pages skip its slow checks, and send ``spec`` as it is."""
        return go.Figure(self.spec)


@dataclass(frozen=True, eq=False)
class Table:
    """A view that needs no figure. Its CSV holds the whole ``table``, and a page may show only some ``columns``."""

    title: str
    caption: str
    table: pd.DataFrame
    columns: list[str] | None = None


def figure(
    traces: Iterable[Any], *, x: dict[str, Any], y: dict[str, Any], height: int = 420, top: int = 10, **layout: Any
) -> dict[str, Any]:
    """Traces on a transparent ground that suits light and dark pages."""
    axis = {
        "automargin": True,
        "gridcolor": GRID,
        "linecolor": GREY,
        "zeroline": False,
        "showline": True,
        "ticks": "",
        "ticklabelstandoff": 4,
    }

    def styled(settings: dict[str, Any]) -> dict[str, Any]:
        return axis | settings | {"title": {"text": settings.get("title", ""), "standoff": 8, "font": {"size": 13}}}

    # Margins grow to fit their labels, but only by drawing everything again, so start with enough.
    left = 12 + 7 * max(map(len, y["ticktext"]), default=0) if "ticktext" in y else 66 if y.get("title") else 10
    shared = {
        "template": {},
        "height": height,
        "font": {"family": FONT, "size": 13},
        "margin": {"l": left, "r": 16, "t": top, "b": 52 if x.get("title") else 10},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "hovermode": "closest",
        "barmode": "overlay",
        "legend": {
            "orientation": "h",
            "x": 0.01,
            "xref": "container",
            "y": 0,
            "yref": "container",
            "yanchor": "bottom",
        },
        "xaxis": styled(x),
        "yaxis": styled(y),
    }
    return {"data": list(traces), "layout": shared | layout}


class Cut(str):
    """Text that was cut for the page. An export prints the ``whole`` of it."""

    whole: str


def text(value: object, *, width: int | None = None) -> str:
    """Any name as Plotly text, never as markup, cut to a width."""
    plain = str(value)
    if width is None or len(plain) <= width:
        return html.escape(plain, quote=False)
    cut = Cut(text(plain[: width - 1] + "…"))
    cut.whole = text(plain)
    return cut


def named_rows(names: Iterable[object], *, width: int = 42) -> dict[str, Any]:
    """An axis with a name at each of 0, 1, 2…, from the top. Unlike categories, names may repeat.

    Names are cut to ``width`` on a page; an export has them whole.
    """
    labels = [text(name, width=width) for name in names]
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "range": [len(labels) - 0.4, -0.6],
        "showgrid": False,
    }


def headline(lines: list[str], *, align: str = "left") -> dict[str, Any]:
    """A finding above the plot, where an export keeps it: a bold line, and any others below it."""
    return {
        "text": "<br>".join([f"<b>{text(lines[0])}</b>", *map(text, lines[1:])]),
        "x": 0 if align == "left" else 1,
        "y": 1,
        "xref": "paper",
        "yref": "paper",
        "xanchor": align,
        "yanchor": "bottom",
        "align": align,
        "showarrow": False,
    }


def guide(*, x: float | None = None, y: float | None = None) -> dict[str, Any]:
    """A dotted line across the plot."""
    if x is not None:
        return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "y domain", "line": GUIDE}
    return {"type": "line", "y0": y, "y1": y, "x0": 0, "x1": 1, "xref": "x domain", "line": GUIDE}


def line(
    x: Any, y: Any, *, name: str | None = None, colour: str = GREY, width: float = 1, **style: Any
) -> dict[str, Any]:
    """A line, broken at missing values. One without a ``name`` only leads the eye."""
    trace = {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": {"color": colour, "width": width, **style}}
    return trace | ({"hoverinfo": "skip", "showlegend": False} if name is None else {"name": text(name, width=30)})


def key(name: str, *, colour: str = GREY, symbol: str | None = None, dash: str = "solid") -> dict[str, Any]:
    """An entry in the legend alone, for a mark's ``symbol`` or else for a line."""
    look = {"mode": "markers", "marker": {"color": colour, "symbol": symbol, "size": 9}}
    if symbol is None:
        look = {"mode": "lines", "line": {"color": colour, "width": 1.2, "dash": dash}}
    return {"type": "scatter", "x": [None], "y": [None], "name": text(name, width=44), "showlegend": True} | look


def with_groups(table: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
    """A figure's table with the groups that colour its points, so that it can be drawn again from the table."""
    return table if groups is None or groups.name in table else table.assign(**{str(groups.name or "group"): groups})


def points(
    rows: pd.DataFrame,
    x: Any,
    y: Any,
    *,
    name: str,
    colour: str,
    hover: Iterable[object],
    opacity: float = 0.8,
    **marker: Any,
) -> dict[str, Any]:
    """A scatter trace of rows that are indexed by what a click should lead to."""
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "name": text(name, width=30),
        "customdata": list(rows.index),
        "hovertext": [text(words) for words in hover],
        "hovertemplate": HOVER,
        # A see-through colour is much cheaper to paint than a see-through shape.
        "marker": {"color": f"rgba{(*hex_to_rgb(colour), opacity)}", "size": 7} | marker,
    }


def bars(values: pd.Series, kinds: dict[str, tuple[Any, str]], hover: Iterable[str]) -> list[dict[str, Any]]:
    """Horizontal bars in the order of ``values``, a trace for each kind: its name, which rows, and its colour."""
    table = pd.DataFrame({"value": values, "place": range(len(values)), "hover": [text(words) for words in hover]})
    return [
        {
            "type": "bar",
            "orientation": "h",
            "x": rows["value"],
            "y": rows["place"],
            "width": 0.75,
            "name": name,
            "marker": {"color": colour},
            "customdata": list(rows.index),
            "hovertext": rows["hover"],
            "hovertemplate": HOVER,
        }
        for name, (kept, colour) in kinds.items()
        if len(rows := table[kept])
    ]


def classes_of(terms: Terms) -> dict[bool, tuple[str, str]]:
    """The name and the colour of each call."""
    return {False: (terms.no.capitalize(), BLUE), True: (terms.yes.capitalize(), ORANGE)}


def line_points(
    lines: pd.DataFrame,
    x: pd.Series,
    y: pd.Series,
    hover: list[str],
    groups: pd.Series | None = None,
    *,
    terms: Terms = KNOCK_OUT,
    size: int = 7,
) -> list[dict[str, Any]]:
    """A point for each line, coloured by its ``dependent`` column or by its group. Small groups are pooled."""
    if groups is None:
        classes = [(name, lines["dependent"] == value, colour) for value, (name, colour) in classes_of(terms).items()]
        kinds = [(f"{name} ({kept.sum()})", kept, colour, SYMBOLS[0]) for name, kept, colour in classes]
    else:
        groups, looks = groups.reindex(lines.index), list(product(SYMBOLS, PALETTE))[:-1]
        largest = groups.value_counts().index[: len(looks)]
        kinds = [(name, groups == name, colour, symbol) for name, (symbol, colour) in zip(largest, looks, strict=False)]
        kinds.append(("Other", ~groups.isin(largest), GREY, SYMBOLS[0]))
    words = pd.Series(hover, lines.index)
    return [
        points(lines[kept], x[kept], y[kept], name=name, colour=colour, hover=words[kept], symbol=symbol, size=size)
        for name, kept, colour, symbol in kinds
        if kept.any()
    ]
