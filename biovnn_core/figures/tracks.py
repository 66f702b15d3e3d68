"""What stands above a heat map: its columns' tree, and rows of colour that annotate them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from plotly.colors import qualitative

from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.figures.chart import GREY, PALETTE, key, line, text

TRACK_VALUES, TREE_HEIGHT = 8, 70
# The heat map's own orange and blue come last, so that a track is not read as part of it.
TRACK_COLOURS = [*PALETTE[2:], "#332288", "#DDCC77", "#882255", *qualitative.Dark24[5:], *PALETTE[:2]]
OTHER, PALE = "Other", "#D9D9D9"


def tree(table: pd.DataFrame) -> tuple[list[int], dict[str, Any]]:
    """The order of a table's rows by Ward's method, and their dendrogram for the axis of :func:`tree_axis`."""
    from scipy.cluster import hierarchy

    found = hierarchy.dendrogram(hierarchy.linkage(table, "ward"), no_plot=True)
    x, y = (np.c_[found[part], np.full(len(found[part]), np.nan)].ravel() for part in ("icoord", "dcoord"))
    # The tree puts its leaves at 5, 15, 25 and so on.
    return found["leaves"], line((x - 5) / 10, y, width=0.7) | {"yaxis": "y2"}


def tree_axis(bottom: float) -> dict[str, Any]:
    """The second y axis, from a share of the plot's height upwards."""
    return {"domain": [bottom, 1], "visible": False, "rangemode": "tozero", "fixedrange": True}


def track_colours(values: pd.Series, colours: Iterator[str]) -> dict[str, str]:
    """The next colours for the commonest values, and greys for the others and the unknown."""
    common = sorted(values[values != UNKNOWN].value_counts().index[:TRACK_VALUES])
    pooled = values.where(values.isin([*common, UNKNOWN]), OTHER)
    greys = {name: colour for name, colour in {OTHER: GREY, UNKNOWN: PALE}.items() if (pooled == name).any()}
    return dict(zip(common, colours, strict=False)) | greys


def track(values: pd.Series, row: int, looks: dict[str, str], *, prefix: str = "") -> list[dict[str, Any]]:
    """A row of cells in the colours of ``looks``, and each colour's entry in the legend."""
    cells = {
        "type": "heatmap",
        "z": [pd.Index(looks).get_indexer(values.where(values.isin(looks), OTHER)).tolist()],
        "y0": row,
        "dy": 1,
        "ygap": 2,
        "text": [[text(f"{sample}: {value}") for sample, value in values.items()]],
        "hovertemplate": "%{text}<extra></extra>",
        "colorscale": [
            [(place + end) / len(looks), each] for place, each in enumerate(looks.values()) for end in (0, 1)
        ],
        "zmin": -0.5,
        "zmax": len(looks) - 0.5,
        "showscale": False,
    }
    return [cells, *(key(f"{prefix}{name}", colour=colour, symbol="square") for name, colour in looks.items())]
