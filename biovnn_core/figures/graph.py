"""The hierarchy to pan and zoom: each top-level pathway is a burst, with its descendants in rings around it."""

import textwrap
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from biovnn_core.figures.chart import GREY, Ranges, figure, line, points, text

# The graph is one unit wide. In these units: a burst's least width and the room above it, which hold its name.
NARROWEST, HEADROOM = 0.112, 0.058
BURSTS_AREA = 0.4
# In pixels.
LABEL_SIZE, LETTER, LINE, HEIGHT, BAR_ROOM, LEAST_PANEL = 11, 5.8, 14, 660, 100, 400
LABEL_LETTERS, TOP_LABEL_LETTERS = 26, 16


class Mark(NamedTuple):
    """An outline around some pathways, with its ``name`` in the legend. If ``named``, they are always labelled."""

    name: str
    pathways: Collection[str]
    symbol: str
    colour: str
    named: bool = False


@dataclass(frozen=True)
class Graph:
    """The ``nodes`` of :func:`bursts`, drawn in a panel for each column of ``values``.

    ``second_edges`` lead from a parent that a pathway is not drawn around. ``colours`` are Plotly's settings for the
    colour scale and its bar. The panels stand side by side, unless they are ``stacked``.
    """

    nodes: pd.DataFrame
    second_edges: list[tuple[str, str]]
    values: pd.DataFrame
    colours: dict[str, Any]
    marks: list[Mark]
    stacked: bool = False

    def on_page(self, selected: str | None) -> dict[str, Any]:
        """The figure, with all its labels in ``meta`` for the browser to choose from as the user zooms."""
        graph = replace(self, marks=[*self.marks, Mark("Selected", [selected or ""], "square", GREY, named=True)])
        spec = graph._figure(size=5)
        spec["layout"] |= {"meta": {"labels": graph._labels()}, "dragmode": "pan"}
        return spec

    def for_print(self, width: int, ranges: Ranges) -> dict[str, Any]:
        """The figure with the labels that fit, whole, within the ranges."""
        spans, count = self._spans() | ranges, len(self.values.columns)
        (left, right), (bottom, top) = spans["xaxis"], spans["yaxis"]
        graph = replace(self, stacked=width / count < LEAST_PANEL)
        scale = (width - 30) / (1 if graph.stacked else count) / (right - left)
        spec = graph._figure(size=np.clip(scale / 150, 3.5, 9), spans=spans)
        layout = spec["layout"]
        plot = scale * (bottom - top) * (count / 0.9 if graph.stacked and count > 1 else 1)
        layout["height"] = plot + layout["margin"]["t"] + layout["margin"]["b"]
        for label in graph._labels():
            x, y, (across, up) = label["note"]["x"], label["note"]["y"], np.array(label["size"]) / scale
            if label["from"] <= scale and left + across / 2 < x < right - across / 2 and top + up < y < bottom:
                layout["annotations"].append(label["note"])
        return spec

    def _spans(self) -> Ranges:
        return {"xaxis": [-0.04, self.nodes["x"].max() + 0.08], "yaxis": [self.nodes["y"].max() + 0.02, -0.01]}

    def _axes(self) -> list[tuple[str, str]]:
        """Each panel's two axes."""
        later = [str(place + 1) for place in range(1, len(self.values.columns))]
        return [("x", f"y{number}") if self.stacked else (f"x{number}", "y") for number in ["", *later]]

    def _figure(self, *, size: float, spans: Ranges | None = None) -> dict[str, Any]:
        spans, count = spans or self._spans(), len(self.values.columns)
        traces, axes, headings = [], {}, list[dict[str, Any]]()
        for place, ((heading, column), (x, y)) in enumerate(zip(self.values.items(), self._axes(), strict=True)):
            later = {"showlegend": False} if place else {}
            for trace in self._panel(column, size, has_bar=place == 0):
                traces.append(trace | {"xaxis": x, "yaxis": y, "legendgroup": trace.get("name", "")} | later)
            if self.stacked and count > 1:
                axis, domain = y, [1 - (place + 1) / count, 1 - (place + 0.1) / count]
            else:
                axis, domain = x, [place / count, (place + 0.99) / count]
            name = f"{axis[0]}axis"
            follows = {"matches": axis[0]} if place else {}
            axes[name + axis[1:]] = {"visible": False, "range": spans[name], "domain": domain} | follows
            where = {"x": 0, "xref": f"{x} domain", "y": 1, "yref": f"{y} domain", "xanchor": "left"}
            words = "<br>".join(map(text, textwrap.wrap(str(heading), 56)))
            headings.append(
                where | {"text": f"<b>{words}</b>", "yanchor": "bottom", "align": "left", "showarrow": False}
            )
        spec = figure(
            traces,
            x={"visible": False, "range": spans["xaxis"]},
            y={"visible": False, "range": spans["yaxis"]},
            height=HEIGHT,
            top=8 + 17 * max(heading["text"].count("<br>") + 1 for heading in headings),
            annotations=headings,
            showlegend=True,
            **axes,
        )
        spec["layout"]["yaxis"] |= {"scaleanchor": "x", "constrain": "domain", "constraintoward": "top"}
        for x, _ in self._axes():
            spec["layout"][f"xaxis{x[1:]}"] |= {"constrain": "domain", "constraintoward": "left"}
        spec["layout"]["margin"] |= {"b": BAR_ROOM + 20 * (len(self.marks) // 3), "autoexpand": False}
        return spec

    def _panel(self, values: pd.Series, size: float, *, has_bar: bool) -> list[dict[str, Any]]:
        nodes = self.nodes
        inner = nodes[nodes["indent"] > 1]
        # The strongest are larger, and are drawn last, on top.
        rows = nodes.assign(value=values).sort_values("value", key=abs, na_position="first")
        sizes = size * (0.85 + 0.9 * rows["value"].abs().fillna(0) / self.colours["cmax"])
        look = {
            "color": rows["value"],
            "size": sizes,
            "showscale": has_bar,
            "line": {"color": GREY, "width": size / 18},
        }
        hover = rows["name"] + rows["value"].map(": {:.3g}".format)
        dots = points(rows, rows["x"], rows["y"], name="", colour=GREY, hover=hover, **look, **self.colours)
        dots["marker"]["opacity"] = 1
        traces = [
            line(*self._edges(list(zip(inner["parent"], inner.index, strict=True))), width=0.4),
            line(*self._edges(self.second_edges), name="Second parent", width=0.4, dash="dot") | {"hoverinfo": "skip"},
            dots | {"showlegend": False},
        ]
        for mark in self.marks:
            if len(marked := nodes[nodes.index.isin(mark.pathways)]):
                marker = {"symbol": f"{mark.symbol}-open", "color": mark.colour, "line": {"width": 1.4}}
                trace = {"type": "scatter", "mode": "markers", "hoverinfo": "skip", "name": text(mark.name)}
                traces.append(trace | {"x": marked["x"], "y": marked["y"], "marker": marker | {"size": 1.7 * size + 3}})
        return traces

    def _edges(self, edges: list[tuple[str, str]]) -> tuple[np.ndarray, np.ndarray]:
        ends = self.nodes[["x", "y"]].reindex([end for edge in edges for end in (*edge, None)])
        return ends["x"].to_numpy(), ends["y"].to_numpy()

    def _labels(self) -> list[dict[str, Any]]:
        """Each name as a Plotly ``note``, with its ``size`` and the scale (pixels a unit) ``from`` which it has room.

        Where names compete, one that a mark asks for wins, then a top-level pathway's, a marked one's, the strongest.
        """
        nodes = self.nodes.assign(
            named=self.nodes.index.isin([key for mark in self.marks if mark.named for key in mark.pathways]),
            top=self.nodes["indent"] == 1,
            marked=self.nodes.index.isin([key for mark in self.marks for key in mark.pathways]),
            strength=self.values.abs().max(axis=1),
        ).sort_values(["named", "top", "marked", "strength"], ascending=False)
        lines = [textwrap.wrap(row.name, TOP_LABEL_LETTERS if row.top else LABEL_LETTERS) for row in nodes.itertuples()]
        widths = np.array([LETTER * max(map(len, name), default=0) + 10 for name in lines])
        heights = np.array([LINE * len(name) + 6 for name in lines])
        x, y = nodes["x"].to_numpy(), nodes["label_y"].to_numpy()
        # A name would hide the points around it until they have moved apart.
        scales = np.select([nodes["named"], nodes["top"]], [0, heights / (HEADROOM + 0.025)], 1400.0)
        with np.errstate(divide="ignore"):
            for new in range(1, len(nodes)):
                # Two labels part, sideways or upwards, at some scale. That matters if the older shows before then.
                beside = (widths[:new] + widths[new]) / 2 / abs(x[:new] - x[new])
                above = np.where(y[:new] > y[new], heights[:new], heights[new]) / abs(y[:new] - y[new])
                parted = np.minimum(beside, above) * (1 if nodes["top"].iloc[new] or scales[new] == 0 else 1.2)
                scales[new] = parted[parted > scales[:new]].max(initial=scales[new])
        style = {"showarrow": False, "yanchor": "bottom", "yshift": 5, "borderpad": 0}
        style |= {"bgcolor": "rgba(255,255,255,0.8)", "font": {"size": LABEL_SIZE, "color": "#222"}}
        return [
            {
                "from": min(scale, 1e9),
                "size": [width, height],
                "note": style
                | {"x": across, "y": down, "xref": xref, "yref": yref, "text": "<br>".join(map(text, name))},
            }
            for xref, yref in self._axes()
            for scale, width, height, across, down, name in zip(scales, widths, heights, x, y, lines, strict=True)
        ]


def bursts(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of an ``outline`` below its root, with ``x``, ``y`` and the height of a label's foot, ``label_y``.

    Every leaf has an equal angle of its burst, whose area goes with its number of pathways.
    """
    nodes = rows[rows["indent"] > 0].copy()
    branch = (nodes["indent"] == 1).cumsum()
    # In an outline a pathway's leaves follow it, without a gap.
    leaves = pd.Series(~nodes.index.isin(nodes["parent"]), nodes.index).astype(int)
    before, held = leaves.groupby(branch).cumsum() - leaves, leaves.to_dict()
    for pathway, parent in nodes.loc[nodes["indent"] > 1, "parent"][::-1].items():
        held[parent] += held[pathway]
    angle = 2 * np.pi * (before + pd.Series(held) / 2) / leaves.groupby(branch).transform("sum")
    ring = (nodes["indent"] - 1) / (nodes["indent"].groupby(branch).transform("max") - 1).clip(lower=1)
    sizes = branch.value_counts()
    radii = np.sqrt(sizes / sizes.sum() * BURSTS_AREA / np.pi)
    centres = _shelved(radii).loc[branch].set_axis(nodes.index)
    radius = branch.map(radii)
    nodes["x"] = (centres["x"] + radius * ring**0.7 * np.sin(angle)).round(5)
    nodes["y"] = (centres["y"] - radius * ring**0.7 * np.cos(angle)).round(5)
    nodes["label_y"] = nodes["y"].mask(nodes["indent"] == 1, nodes["y"].groupby(branch).transform("min"))
    return nodes


def _shelved(radii: pd.Series) -> pd.DataFrame:
    """The centres of circles that are set in rows, the largest first."""
    # Very many top-level pathways, as in a flat list of gene sets, cannot each have room for a name.
    room = min(1, np.sqrt(40 / len(radii)))
    centres, left, top, bottom = [], 0.0, 0.0, 0.0
    for radius in radii:
        width = max(2.15 * radius, NARROWEST * room)
        if left + width > 1.02:
            left, top = 0, bottom
        centres.append((left + width / 2, top + HEADROOM * room + radius))
        left, bottom = left + width, max(bottom, top + HEADROOM * room + 2 * radius + 0.01 * room)
    return pd.DataFrame(centres, radii.index, ["x", "y"])
