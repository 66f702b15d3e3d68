"""The hierarchy as an indented list, which stays readable however many pathways are open, or whole as a graph."""

import textwrap
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from plotly.colors import sample_colorscale

from biovnn_core.figures.chart import DIVERGING, GREY, SEQUENTIAL, Chart, Ranges, figure, headline, line, points, text
from biovnn_core.figures.graph import BAR_ROOM, Graph, Mark, bursts
from biovnn_core.reference.hierarchy import ROOT, Hierarchy

# In pixels.
PANEL, ROW, INDENT, CHARACTER = 450, 24, 16, 6.6
PRINTED_SIZE, PRINTED_LINE, PRINTED_INDENT, PRINTED_CHARACTER = 11, 14.5, 11, 5.8
# A longer list fits no page.
MOST_PRINTED_ROWS = 120


def with_ancestors(hierarchy: Hierarchy, pathways: Iterable[str]) -> set[str]:
    """Some pathways, and every way from them up to the root."""
    graph = nx.DiGraph(hierarchy.relations)
    return {ROOT}.union(*(nx.ancestors(graph, pathway) | {pathway} for pathway in pathways))


def outline(hierarchy: Hierarchy, shown: Collection[str]) -> pd.DataFrame:
    """A row for each shown pathway, under the first parent that leads to it, with its count of ``hidden`` children."""
    graph = nx.DiGraph()
    graph.add_node(ROOT)
    edges = [(parent, child) for parent, child in hierarchy.relations if parent in shown and child in shown]
    graph.add_edges_from(sorted(edges, key=lambda edge: hierarchy.names[edge[1]].casefold()))
    parent, indent = nx.dfs_predecessors(graph, ROOT), {ROOT: 0}
    for child, above in parent.items():
        indent[child] = indent[above] + 1
    return pd.DataFrame(
        {
            "name": [hierarchy.names[pathway] for pathway in indent],
            "parent": [parent.get(pathway) for pathway in indent],
            "indent": list(indent.values()),
            "hidden": [sum(child not in shown for child in hierarchy.children[pathway]) for pathway in indent],
        },
        pd.Index(list(indent), name="pathway_id"),
    )


def hierarchy_chart(
    hierarchy: Hierarchy,
    shown: Collection[str],
    values: pd.DataFrame,
    *,
    title: str,
    unit: str,
    selected: str | None = None,
) -> Chart:
    """One list for each column of ``values``, side by side, with its pathways coloured by that column."""
    rows = outline(hierarchy, shown)
    colours, colouring = _colours(values, rows.index, unit)
    values = values.loc[rows.index]
    caption = f"{colouring} Dashed edges lead from a second parent, and ▸ counts hidden children."

    def listed(width: int, _: Ranges) -> dict[str, Any]:
        return _figure(rows, _second_edges(hierarchy, rows), values, colours, width)

    def mapped(width: int, ranges: Ranges) -> dict[str, Any]:
        return Graph(bursts(rows), _second_edges(hierarchy, rows), values, colours, []).for_print(width, ranges)

    fits = len(rows) <= MOST_PRINTED_ROWS
    return Chart(
        title,
        caption if fits else f"{caption} So long a list is exported as a graph.",
        listed(PANEL * len(values.columns), {}),
        pd.concat([rows[["name", "parent"]], values], axis=1),
        _network(_layout(hierarchy, rows, values), colours, selected),
        listed if fits else mapped,
    )


def graph_chart(
    hierarchy: Hierarchy, values: pd.DataFrame, marks: list[Mark], *, title: str, unit: str, selected: str | None = None
) -> Chart:
    """Every pathway, in a panel for each column of ``values``."""
    rows = outline(hierarchy, hierarchy.names)
    nodes = bursts(rows)
    colours, colouring = _colours(values, nodes.index, unit)
    graph = Graph(nodes, _second_edges(hierarchy, rows), values, colours, marks)
    marked = {mark.name: nodes.index.isin(mark.pathways) for mark in marks}
    return Chart(
        title,
        f"Each burst is a top-level pathway, with its descendants in rings around it. {colouring}",
        graph.on_page(selected),
        nodes[["name", "parent", "x", "y"]].join(values).assign(**marked),
        for_print=graph.for_print,
    )


def _colours(values: pd.DataFrame, shown: pd.Index, unit: str) -> tuple[dict[str, Any], str]:
    """A marker's colour scale and bar for the shown rows, and the sentence that describes them."""
    reach = float(values.loc[shown].abs().max(axis=None)) or 1.0
    if (values < 0).any(axis=None):
        colours = {"colorscale": DIVERGING, "cmin": -reach, "cmax": reach}
        colouring = f"from blue ({-reach:.2g}) through grey to orange (+{reach:.2g})"
    else:
        colours = {"colorscale": SEQUENTIAL, "cmin": 0, "cmax": reach}
        colouring = f"from grey (0) to orange ({reach:.3g})"
    bar = {"title": {"text": text(unit[:1].upper() + unit[1:]), "side": "top", "font": {"size": 12}}, "outlinewidth": 0}
    bar |= {"orientation": "h", "thickness": 9, "lenmode": "pixels", "len": 280, "tickfont": {"size": 11}}
    bar |= {"x": 0, "xanchor": "left", "y": 0, "yanchor": "top", "ypad": 4}
    return colours | {"colorbar": bar}, f"Colour is {unit}, {colouring}."


def _second_edges(hierarchy: Hierarchy, rows: pd.DataFrame) -> list[tuple[str, str]]:
    parent = rows["parent"].to_dict()
    return [(up, down) for up, down in hierarchy.relations if up in parent and down in parent and parent[down] != up]


class Layout(NamedTuple):
    """Where everything goes, in pixels: the nodes by id, the edges between them, and each heading by its left edge."""

    nodes: pd.DataFrame
    edges: list[tuple[str, str, bool]]
    headings: dict[int, str]


def _layout(hierarchy: Hierarchy, rows: pd.DataFrame, values: pd.DataFrame) -> Layout:
    parent = rows["parent"].to_dict()
    relations = [(up, down) for up, down in hierarchy.relations if up in parent and down in parent]
    panels, edges = [], []
    for number, (_, column) in enumerate(values.items()):
        nodes = rows.assign(value=column, x=number * PANEL + INDENT * rows["indent"], y=ROW * np.arange(len(rows)))
        nodes["room"] = (number + 1) * PANEL - nodes["x"] - 16
        nodes["label"] = [_label(node.name, node.hidden, int(node.room / CHARACTER)) for node in nodes.itertuples()]
        nodes["hover"] = nodes["name"] + column.map(": {:.3g}".format)
        panels.append(nodes.reset_index().set_axis(f"{number}:" + rows.index))
        edges += [(f"{number}:{up}", f"{number}:{down}", parent[down] != up) for up, down in relations]
    return Layout(pd.concat(panels), edges, {number * PANEL: str(name)[:64] for number, name in enumerate(values)})


def _label(name: str, hidden: int, width: int) -> str:
    more = f"  ▸ {hidden}" if hidden else ""
    width -= len(more)
    return (name if len(name) <= width else name[: max(width - 1, 1)] + "…") + more


def _figure(
    rows: pd.DataFrame, second_edges: list[tuple[str, str]], values: pd.DataFrame, colours: dict[str, Any], width: int
) -> dict[str, Any]:
    """The list for exports, a pixel to a unit. Names are wrapped, and several columns of values stand beside them."""
    room, several = width - 30, len(values.columns) > 1
    left = 20 * len(values.columns) + 4 if several else 0
    x = left + PRINTED_INDENT * rows["indent"]
    names = [
        textwrap.wrap(name, max(int((room - start - 24) / PRINTED_CHARACTER), 12))
        for name, start in zip(rows["name"], x, strict=True)
    ]
    heights = pd.Series([PRINTED_LINE * len(name) + 2 for name in names], rows.index)
    y = heights.cumsum() - heights / 2

    def elbows(edges: Iterable[tuple[str, str]]) -> tuple[np.ndarray, np.ndarray]:
        corners = [[(x[up], y[up]), (x[up], y[down]), (x[down], y[down]), (np.nan, np.nan)] for up, down in edges]
        across, along = np.reshape(corners, (-1, 2)).T
        return across, along

    labels = {"type": "scatter", "mode": "text", "x": x + 7, "y": y, "textposition": "middle right"}
    labels |= {"text": ["<br>".join(map(text, name)) for name in names], "textfont": {"size": PRINTED_SIZE}}
    traces = [
        line(*elbows(zip(rows["parent"][1:], rows.index[1:], strict=True)), width=0.7),
        line(*elbows(second_edges), name="Second parent", width=0.7, dash="dot"),
        labels | {"hoverinfo": "skip", "showlegend": False},
    ]
    notes, heads = [], []
    for place, (heading, column) in enumerate(values.items()):
        look: dict[str, Any] = colours | {
            "color": column,
            "size": 11,
            "showscale": place == 0,
            "line": {"color": GREY, "width": 0.7},
        }
        hover = rows["name"] + column.map(": {:.3g}".format)
        if several:
            # A lettered column for each line, so that a pathway's values can be compared at a glance.
            letter, across = chr(ord("A") + place), np.full(len(rows), 20 * place)
            look |= {"symbol": "square", "size": 14}
            notes.append({"x": 20 * place, "y": -9, "text": f"<b>{letter}</b>", "showarrow": False})
            heads.append(f"{letter}: {heading}")
        else:
            across = x.to_numpy()
            heads.append(str(heading))
        traces.append(points(rows, across, y, name="", colour=GREY, hover=hover, **look) | {"showlegend": False})
    notes.append(headline(heads) | {"text": "<br>".join(f"<b>{text(head)}</b>" for head in heads)})
    top, (first, last) = 6 + 17 * len(heads), (-20 if several else -4, heights.sum() + 4)
    spec = figure(
        traces,
        x={"visible": False, "range": [-10, room - 10]},
        y={"visible": False, "range": [last, first]},
        height=round(last - first + top + BAR_ROOM - 20),
        top=top,
        showlegend=bool(second_edges),
        annotations=notes,
    )
    spec["layout"]["margin"] |= {"b": BAR_ROOM - 20, "autoexpand": False}
    return spec


def _network(layout: Layout, colours: dict[str, Any], selected: str | None) -> Any:
    """The layout in pyvis, to browse. Nodes are added whole, since its own checks take quadratic time."""
    from pyvis.network import Network

    def label(words: str, left: float, width: float) -> dict[str, Any]:
        return {"shape": "text", "label": words, "x": left + width / 2, "widthConstraint": {"minimum": width}}

    network = Network()
    shares = np.interp(layout.nodes["value"], [colours["cmin"], colours["cmax"]], [0, 1])
    for node, colour in zip(
        layout.nodes.itertuples(), sample_colorscale(colours["colorscale"], shares.tolist()), strict=True
    ):
        shared = {"pathway": node.pathway_id, "title": node.hover, "y": node.y, "chosen": False}
        current = node.pathway_id == selected
        dot = {
            "shape": "dot",
            "x": node.x,
            "size": 9 if current else 7,
            "color": {"background": colour, "border": GREY},
        }
        network.nodes.append(shared | dot | {"id": node.Index})
        network.nodes.append(
            shared | label(node.label, node.x + 12, node.room) | {"id": f"{node.Index}:label", "current": current}
        )
    for left, name in layout.headings.items():
        network.nodes.append(label(name, left - 10, PANEL) | {"id": str(left), "y": -ROW, "current": True})
    network.edges = [{"from": up, "to": down, "dashes": dashed} for up, down, dashed in layout.edges]
    return network
