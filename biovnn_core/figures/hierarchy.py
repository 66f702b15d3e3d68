"""The hierarchy as an indented graph, which stays readable however many pathways are open."""

from collections.abc import Collection, Iterable
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from plotly.colors import sample_colorscale

from biovnn_core.figures.chart import DIVERGING, GREY, HOVER, SEQUENTIAL, Chart, figure, text
from biovnn_core.reference.hierarchy import ROOT, Hierarchy

# In pixels.
ROW, INDENT, CHARACTER = 24, 16, 6.6
STATE_UNIT = "PC1 of the state (z-score)"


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
    width: int = 900,
) -> Chart:
    """One graph for each column of ``values``, side by side, with its pathways coloured by that column."""
    from pyvis.network import Network

    rows = outline(hierarchy, shown)
    signed = bool((values < 0).any(axis=None))
    values = values.loc[rows.index]
    reach = float(values.abs().max(axis=None)) or 1.0
    scale, low = (DIVERGING, -reach) if signed else (SEQUENTIAL, 0.0)
    panel = width / values.shape[1]
    y = pd.Series(ROW * np.arange(len(rows)), rows.index)
    edges = [(parent, child) for parent, child in hierarchy.relations if parent in y and child in y]

    network, traces, headings = Network(), [], []
    for number, (heading, column) in enumerate(values.items()):
        x = number * panel + INDENT * rows["indent"]
        room = (number + 1) * panel - x - 16
        labels = [
            _label(row.name, row.hidden, int(space / CHARACTER))
            for row, space in zip(rows.itertuples(), room, strict=True)
        ]
        hover = [f"{name}: {value:.3g}" for name, value in zip(rows["name"], column, strict=True)]
        colours = sample_colorscale(scale, ((column - low) / (reach - low)).clip(0, 1).tolist())
        for pathway, label, tip, colour, left, top, space in zip(
            rows.index, labels, hover, colours, x, y, room, strict=True
        ):
            shared = {"pathway": pathway, "title": tip, "y": top, "chosen": False}
            bold = pathway == selected
            # Added whole, since pyvis's own checks take quadratic time.
            network.nodes += [
                shared
                | {
                    "id": f"{number}:{pathway}",
                    "x": left,
                    "shape": "dot",
                    "size": 7 + 2 * bold,
                    "color": {"background": colour, "border": GREY},
                },
                shared
                | {
                    "id": f"{number}:{pathway}:label",
                    "x": left + 12 + space / 2,
                    "shape": "text",
                    "label": label,
                    "current": bold,
                    "widthConstraint": {"minimum": space},
                },
            ]
        network.edges += [
            {"from": f"{number}:{up}", "to": f"{number}:{down}", "dashes": bool(rows.at[down, "parent"] != up)}
            for up, down in edges
        ]
        headings.append(
            {
                "x": number * panel - 8,
                "y": -ROW,
                "text": f"<b>{text(heading, width=50)}</b>",
                "showarrow": False,
                "xanchor": "left",
            }
        )
        network.nodes.append(
            {
                "id": f"{number}",
                "x": (number + 0.5) * panel - 10,
                "y": -ROW,
                "shape": "text",
                "label": str(heading)[:50],
                "current": True,
                "widthConstraint": {"minimum": panel},
            }
        )
        traces += _edge_traces(rows, edges, x, y)
        marker = {
            "color": column,
            "colorscale": scale,
            "cmin": low,
            "cmax": reach,
            "size": 13,
            "line": {"color": GREY, "width": 1},
            "showscale": number == 0,
            "colorbar": {
                "title": {"text": unit, "side": "right", "font": {"size": 12}},
                "thickness": 12,
                "lenmode": "pixels",
                "len": 240,
                "y": 1,
                "yanchor": "top",
            },
        }
        traces.append(
            {
                "type": "scatter",
                "mode": "markers+text",
                "x": x,
                "y": y,
                "marker": marker,
                "text": [text(label) for label in labels],
                "textposition": "middle right",
                "textfont": {"size": 12},
                "hovertext": [text(tip) for tip in hover],
                "hovertemplate": HOVER,
            }
        )
    drawn = figure(
        traces,
        x={"visible": False, "range": [-14, width]},
        y={"visible": False, "range": [ROW * len(rows), -1.6 * ROW]},
        height=max(ROW * (len(rows) + 3), 240),
        showlegend=False,
        annotations=headings,
    )
    colouring = (
        f"from blue ({low:.2g}) through grey to orange (+{reach:.2g})"
        if signed
        else f"from grey (0) to orange ({reach:.3g})"
    )
    caption = f"Colour is {unit}, {colouring}. Dashed edges lead from a second parent, and ▸ counts hidden children."
    return Chart(title, caption, drawn, pd.concat([rows[["name", "parent"]], values], axis=1), network)


def state_chart(hierarchy: Hierarchy, pathways: Iterable[str], states: pd.DataFrame, gene: str) -> Chart:
    """``line_states`` side by side on some pathways and their ancestors (the paper's Fig. 5A and B)."""
    shown = with_ancestors(hierarchy, pathways)
    return hierarchy_chart(hierarchy, shown, states, title=f"{gene}: pathway states by line", unit=STATE_UNIT)


def _label(name: str, hidden: int, width: int) -> str:
    more = f"  ▸ {hidden}" if hidden else ""
    width -= len(more)
    return (name if len(name) <= width else name[: max(width - 1, 1)] + "…") + more


def _edge_traces(rows: pd.DataFrame, edges: list[tuple[str, str]], x: pd.Series, y: pd.Series) -> list[dict[str, Any]]:
    parent, left, top = rows["parent"].to_dict(), x.to_dict(), y.to_dict()
    traces = []
    for first, dash in [(True, "solid"), (False, "dot")]:
        elbows = [(up, down) for up, down in edges if (parent[down] == up) == first]
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "line": {"color": GREY, "width": 1, "dash": dash},
                "hoverinfo": "skip",
                "x": np.array([(left[up], left[up], left[down], np.nan) for up, down in elbows]).ravel(),
                "y": np.array([(top[up], top[down], top[down], np.nan) for up, down in elbows]).ravel(),
            }
        )
    return traces
