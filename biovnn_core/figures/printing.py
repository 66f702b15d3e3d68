"""A figure laid out for a manuscript: a column's width, whole names, and only what was in view."""

import html
import re
import textwrap
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.figures.chart import FONT, POINT_LABEL, Chart, Cut, Ranges, figure, headline, text
from biovnn_core.model.manifest import SIMULATED_NOTICE

MILLIMETRES = {"one-column": 89, "two-column": 183}
# At this scale a page's 13-pixel lettering is printed at 7 points.
PIXELS_PER_MILLIMETRE = 5.3
# A letter's width and a line's height, as shares of the font's size.
LETTER, LINE = 0.54, 1.3
TITLE_SIZE, TEXT_SIZE, NAME_SIZE, SOURCE_SIZE = 15, 13, 12, 10
NAMES_SHARE, SMALLEST_SIZE, COLOUR_BAR = 0.42, 9, 100
EQUALS = "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"
HIDDEN = {"visible": False}


@dataclass(frozen=True)
class Look:
    """How wide a figure is printed, and whether its ``title`` and its ``source`` line are."""

    width: str = "two-column"
    title: bool = True
    source: bool = True

    def __post_init__(self) -> None:
        if self.width not in MILLIMETRES:
            raise InputError(f"A figure's width is {' or '.join(MILLIMETRES)}, not {self.width!r}.")

    @property
    def pixels(self) -> int:
        """The width that the figure is laid out at."""
        return round(MILLIMETRES[self.width] * PIXELS_PER_MILLIMETRE)


@dataclass(frozen=True)
class Screen:
    """What the user did to a figure: the names of the series that are ``hidden``, and the zoomed axes' ``ranges``."""

    hidden: list[str] = field(default_factory=list)
    ranges: Ranges = field(default_factory=dict)


def printed(chart: Chart, provenance: str, look: Look, screen: Screen | None = None) -> dict[str, Any]:
    """The Plotly figure to draw for an export."""
    screen = screen or Screen()
    spec = chart.for_print(look.pixels, screen.ranges) if chart.for_print else chart.spec
    if chart.table.empty:
        spec = figure([], x=HIDDEN, y=HIDDEN, height=60, top=28, annotations=[headline([chart.caption])])
    traces = [trace | {"visible": False} if _series(trace) in screen.hidden else trace for trace in spec["data"]]
    spec = _whole(spec | {"data": traces})
    layout = spec["layout"]
    for axis in screen.ranges.keys() & layout.keys():
        layout[axis] |= {"range": screen.ranges[axis], "autorange": False}
    layout |= {"width": look.pixels, "paper_bgcolor": "white", "font": layout["font"] | {"color": "#222"}}
    layout["margin"]["r"] = max(layout["margin"]["r"], 20)
    _fit_names(layout)
    _fit_column_names(layout)
    _fit_sentences(layout)
    _fit_point_labels(spec)
    _fit_legend(spec)
    _add_heading(layout, chart.title if look.title else "", source_line(provenance, look))
    return spec


def source_line(provenance: str, look: Look) -> str:
    """What is printed of a figure's source. That the data are simulated cannot be left off."""
    if look.source:
        return provenance
    return f"{SIMULATED_NOTICE}." if SIMULATED_NOTICE in provenance else ""


def table_in_view(chart: Chart, screen: Screen) -> pd.DataFrame:
    """A chart's table, which says of each row if it is ``in_view`` once something is hidden or zoomed."""
    marked = [trace for trace in chart.spec["data"] if "customdata" in trace]
    if screen == Screen() or not any(chart.table.index.isin(trace["customdata"]).any() for trace in marked):
        return chart.table
    seen: list[str] = []
    for trace in marked:
        kept = np.full(len(trace["customdata"]), _series(trace) not in screen.hidden)
        # A bar is in view if its row is, wherever it ends.
        for letter in "y" if trace["type"] == "bar" else "xy":
            if span := screen.ranges.get(f"{letter}axis{trace.get(f'{letter}axis', letter)[1:]}"):
                kept &= pd.Series(np.asarray(trace[letter], float)).between(min(span), max(span)).to_numpy()
        seen += list(np.asarray(trace["customdata"])[kept])
    return chart.table.assign(in_view=chart.table.index.isin(seen))


def wrapped(markup: str, pixels: float, size: float) -> list[str]:
    """Plotly text as lines that fit a width. A bold line stays bold."""
    lines = []
    for part in markup.split("<br>"):
        # "p = 0.01" stays on one line.
        plain = html.unescape(re.sub("</?b>", "", part)).replace(" = ", EQUALS)
        for line in textwrap.wrap(plain, max(int(pixels / (LETTER * size)), 8)):
            words = text(line.replace(EQUALS, " = "))
            lines.append(f"<b>{words}</b>" if part.startswith("<b>") else words)
    return lines


def _series(trace: dict[str, Any]) -> str | None:
    """What a click on the legend hides a trace by."""
    return trace.get("legendgroup") or trace.get("name")


def _whole(part: Any) -> Any:
    """A copy of a figure in which no name is cut."""
    if isinstance(part, dict):
        return {key: _whole(value) for key, value in part.items()}
    if isinstance(part, list):
        return [_whole(each) for each in part]
    return part.whole if isinstance(part, Cut) else part


def _axes(layout: dict[str, Any], letter: str) -> list[dict[str, Any]]:
    return [axis for name, axis in layout.items() if name.startswith(f"{letter}axis")]


def _share(axis: dict[str, Any]) -> float:
    start, end = axis.get("domain", (0, 1))
    return end - start


def _fit_names(layout: dict[str, Any]) -> None:
    """Wrap the rows' names, and make the rows tall enough for them."""
    for axis in _axes(layout, "y"):
        if not axis.get("ticktext"):
            continue
        names = [wrapped(name, NAMES_SHARE * layout["width"], NAME_SIZE) for name in axis["ticktext"]]
        axis |= {"ticktext": ["<br>".join(lines) for lines in names], "tickfont": {"size": NAME_SIZE}}
        longest = max((len(line) for lines in names for line in lines), default=0)
        layout["margin"]["l"] = 14 + LETTER * NAME_SIZE * longest
        # A name is centred on its row, so two neighbours need half of each other's lines.
        counts = np.array([len(lines) for lines in names])
        row = np.max((counts[1:] + counts[:-1]) / 2, initial=1) * LINE * NAME_SIZE + 2
        needed = row * abs(axis["range"][1] - axis["range"][0]) / _share(axis)
        layout["height"] = max(layout["height"], needed + layout["margin"]["t"] + layout["margin"]["b"])


def _fit_column_names(layout: dict[str, Any]) -> None:
    """Set the upright names below a heat map no wider than its columns, or leave them off if none could read them."""
    axis = layout["xaxis"]
    if names := axis.get("ticktext"):
        size = min((layout["width"] - layout["margin"]["l"] - COLOUR_BAR) / len(names), NAME_SIZE)
        axis |= {"tickfont": {"size": size}, "showticklabels": size >= SMALLEST_SIZE}
        layout["height"] += max(0.65 * size * max(map(len, names)) - 110, 0)


def _fit_sentences(layout: dict[str, Any]) -> None:
    """Wrap the findings above the plot and the axes' titles, and make room for their further lines."""
    margin = layout["margin"]
    across = layout["width"] - margin["l"] - margin["r"]
    for axis in _axes(layout, "y"):
        if words := axis.get("title", {}).get("text"):
            room = _share(axis) * (layout["height"] - margin["t"] - margin["b"])
            axis["title"]["text"] = "<br>".join(wrapped(words, room, TEXT_SIZE))
    for axis in _axes(layout, "x"):
        if words := axis.get("title", {}).get("text"):
            lines = wrapped(words, _share(axis) * across, TEXT_SIZE)
            axis["title"]["text"] = "<br>".join(lines)
            _grow(layout, "b", (len(lines) - 1) * LINE * TEXT_SIZE)
    for note in layout.get("annotations", []):
        if note.get("xref") == "paper":
            lines = wrapped(note["text"], across - 20, TEXT_SIZE)
            if note["y"] == 1:
                _grow(layout, "t", (len(lines) - note["text"].count("<br>") - 1) * LINE * TEXT_SIZE)
            note["text"] = "<br>".join(lines)


def _fit_point_labels(spec: dict[str, Any]) -> None:
    """Keep the names of points within the plot, and drop any that this width would put on an earlier one."""
    layout, margin = spec["layout"], spec["layout"]["margin"]
    labels = [note for note in layout.get("annotations", []) if note.get("name") == POINT_LABEL]
    if not labels:
        return
    room = {"x": layout["width"] - margin["l"] - margin["r"], "y": layout["height"] - margin["t"] - margin["b"] - 60}
    places = {}
    for letter, pixels in room.items():
        values = np.concatenate([np.asarray(trace[letter], float) for trace in spec["data"]])
        start, end = layout[f"{letter}axis"].get("range") or (np.nanmin(values), np.nanmax(values))
        places[letter] = (np.array([note[letter] for note in labels]) - start) / (end - start or 1) * pixels
    # Symbols are in capitals, which are wide.
    half = np.array([0.35 * note["font"]["size"] * len(note["text"]) for note in labels])
    x, y = places["x"], places["y"]
    # An axis that finds its own range leaves a border, and may run backwards.
    inside = np.clip(x, half, room["x"] - half) if "range" in layout["xaxis"] else x
    kept: list[int] = []
    for new, note in enumerate(labels):
        note |= {"xshift": inside[new] - x[new], "bgcolor": "rgba(255,255,255,0.7)", "borderpad": 0}
        apart = (abs(inside[kept] - inside[new]) > half[kept] + half[new]) | (abs(y[kept] - y[new]) > 15)
        note["visible"] = bool(apart.all() and 0 <= x[new] <= room["x"] and 0 <= y[new] <= room["y"])
        if note["visible"]:
            kept.append(new)


def _fit_legend(spec: dict[str, Any]) -> None:
    """Plotly takes a legend's rows out of the plot, so give them back."""
    layout = spec["layout"]
    keys = [trace for trace in spec["data"] if trace.get("showlegend", True) and trace.get("visible", True)]
    names = [trace["name"] for trace in keys if trace.get("name")]
    # Plotly would drop the key of a series whose fellows are all hidden.
    if len(names) == 1 and any(trace.get("visible") is False for trace in spec["data"]):
        layout.setdefault("showlegend", True)
    if len(names) > 1 and layout.get("showlegend", True):
        per_row = max(layout["width"] // (45 + LETTER * NAME_SIZE * max(map(len, names))), 1)
        layout["height"] += 20 * (np.ceil(len(names) / per_row) - 1)
    layout["legend"] |= {"font": {"size": NAME_SIZE}, "maxheight": 1}


def _add_heading(layout: dict[str, Any], title: str, source: str) -> None:
    room = layout["width"] - 20
    above, below = wrapped(text(title), room, TITLE_SIZE), wrapped(text(source), room, SOURCE_SIZE)
    large = {"text": "<br>".join(above), "font": {"family": FONT, "size": TITLE_SIZE}}
    small = {"text": "<br>".join(below), "font": {"family": FONT, "size": SOURCE_SIZE, "color": "#555"}}
    if above or below:
        # Plotly hangs one line by its top, and several by the first one's foot.
        pad = {"t": 11 if len(above or below) == 1 else 21, "l": 8}
        place = {"x": 0, "xanchor": "left", "y": 1, "yanchor": "top", "pad": pad}
        layout["title"] = place | (large | {"subtitle": small} if above else small)
        _grow(layout, "t", LINE * (TITLE_SIZE * len(above) + SOURCE_SIZE * len(below)) + 22)
    layout["height"] = round(layout["height"])


def _grow(layout: dict[str, Any], side: str, pixels: float) -> None:
    layout["margin"][side] += pixels
    layout["height"] += pixels
