"""The hierarchy as an indented graph, which stays readable however many pathways are open."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from plotly.colors import sample_colorscale

from biovnn_core.figures.chart import DIVERGING, GREY, SEQUENTIAL, Chart, figure, line, points, text
from biovnn_core.reference.hierarchy import ROOT, Hierarchy

# In pixels.
PANEL, ROW, INDENT, CHARACTER = 450, 24, 16, 6.6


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
    """One graph for each column of ``values``, side by side, with its pathways coloured by that column."""
    rows = outline(hierarchy, shown)
    signed = bool((values < 0).any(axis=None))
    values = values.loc[rows.index]
    reach = float(values.abs().max(axis=None)) or 1.0
    if signed:
        colours = {"colorscale": DIVERGING, "cmin": -reach, "cmax": reach}
        colouring = f"from blue ({-reach:.2g}) through grey to orange (+{reach:.2g})"
    else:
        colours = {"colorscale": SEQUENTIAL, "cmin": 0, "cmax": reach}
        colouring = f"from grey (0) to orange ({reach:.3g})"
    layout = _layout(hierarchy, rows, values)
    return Chart(
        title,
        f"Colour is {unit}, {colouring}. Dashed edges lead from a second parent, and ▸ counts hidden children.",
        _figure(layout, colours, unit),
        pd.concat([rows[["name", "parent"]], values], axis=1),
        _network(layout, colours, selected),
    )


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
    return Layout(pd.concat(panels), edges, {number * PANEL: str(name)[:50] for number, name in enumerate(values)})


def _label(name: str, hidden: int, width: int) -> str:
    more = f"  ▸ {hidden}" if hidden else ""
    width -= len(more)
    return (name if len(name) <= width else name[: max(width - 1, 1)] + "…") + more


def _figure(layout: Layout, colours: dict[str, Any], unit: str) -> dict[str, Any]:
    """The layout in Plotly, for exports."""
    nodes, traces = layout.nodes, []
    x, y = nodes["x"].to_dict(), nodes["y"].to_dict()
    for second, dash in [(False, "solid"), (True, "dot")]:
        edges = [(up, down) for up, down, dashed in layout.edges if dashed == second]
        across = np.ravel([(x[up], x[up], x[down], np.nan) for up, down in edges])
        along = np.ravel([(y[up], y[down], y[down], np.nan) for up, down in edges])
        traces.append(line(across, along, dash=dash))
    bar = {
        "title": {"text": unit, "side": "right", "font": {"size": 12}},
        "thickness": 12,
        "lenmode": "pixels",
        "len": 260,
        "y": 1,
        "yanchor": "top",
    }
    marker: dict[str, Any] = colours | {
        "color": nodes["value"],
        "size": 13,
        "line": {"color": GREY, "width": 1},
        "colorbar": bar,
    }
    dots = points(
        nodes.set_index("pathway_id"), nodes["x"], nodes["y"], name="", colour=GREY, hover=nodes["hover"], **marker
    )
    labels = {"mode": "markers+text", "text": nodes["label"].map(text), "textposition": "middle right"}
    return figure(
        [*traces, dots | labels | {"textfont": {"size": 12}}],
        x={"visible": False, "range": [-14, PANEL * len(layout.headings)]},
        y={"visible": False, "range": [nodes["y"].max() + ROW, -1.6 * ROW]},
        height=max(int(nodes["y"].max()) + 4 * ROW, 280),
        showlegend=False,
        annotations=[
            {"x": left - 8, "y": -ROW, "text": f"<b>{text(name)}</b>", "showarrow": False, "xanchor": "left"}
            for left, name in layout.headings.items()
        ],
    )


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
