"""A whole cohort at a glance: its clustered predictions, and its place among the cell lines."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from plotly.colors import qualitative

from biovnn_core.explain.landscape import SAMPLE
from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.figures.chart import (
    DIVERGING,
    GREY,
    PALETTE,
    Chart,
    figure,
    line,
    line_points,
    named_rows,
    points,
    text,
)
from biovnn_core.figures.targets import point_labels

TRACK_VALUES, NAMED_SAMPLES, NAMED_LINEAGES = 8, 40, 16
ROW_HEIGHT, TREE_HEIGHT = 15, 70
# The heat map's own orange and blue come last, so that a track is not read as part of it.
TRACK_COLOURS = [*PALETTE[2:], "#332288", "#DDCC77", "#882255", *qualitative.Dark24, *PALETTE[:2]]
OTHER, PALE = "Other", "#D9D9D9"


def heat_map(predictions: pd.DataFrame, tracks: pd.DataFrame, *, drugs: bool = False) -> Chart:
    """Targets × samples, both clustered by Ward's method, below the samples' tree and some annotations."""
    from scipy.cluster import hierarchy

    centred = predictions - predictions.mean()
    tree = hierarchy.dendrogram(hierarchy.linkage(centred, "ward"), no_plot=True)
    rows = hierarchy.leaves_list(hierarchy.linkage(centred.T, "ward")) if centred.shape[1] > 1 else [0]
    shown = centred.iloc[tree["leaves"], rows].T
    names, reach = [text(name) for name in shown.columns], max(float(np.quantile(shown.abs(), 0.99)), 0.05)
    first_row = tracks.shape[1] + 1 if tracks.shape[1] else 0
    cells = {
        "type": "heatmap",
        "z": shown.to_numpy(float).round(2).tolist(),
        "y0": first_row,
        "dy": 1,
        "meta": list(shown.index),
        "text": [names] * len(shown),
        "hovertemplate": "%{text}<br>%{y}: %{z:+.2f}<extra></extra>",
        "colorscale": DIVERGING,
        "zmin": -reach,
        "zmax": reach,
        "colorbar": {
            "title": {"text": "Probability, less the cohort's mean", "side": "right"},
            "thickness": 12,
            "len": 0.5,
        },
    }
    # The tree puts its leaves at 5, 15, 25 and so on.
    x, y = (np.c_[tree[key], np.full(len(tree[key]), np.nan)].ravel() for key in ("icoord", "dcoord"))
    traces, colours = [cells, line((x - 5) / 10, y) | {"yaxis": "y2"}], cycle(TRACK_COLOURS)
    for row, (_, values) in enumerate(tracks.loc[shown.columns].items()):
        traces += _track(values, row, colours)
    labels = [*tracks.columns, *[""] * (first_row - tracks.shape[1]), *shown.index]
    plot_height = TREE_HEIGHT + ROW_HEIGHT * len(labels)
    split, is_named = 1 - TREE_HEIGHT / plot_height, len(names) <= NAMED_SAMPLES
    ticks = {"tickvals": list(range(len(names))), "ticktext": [text(name, width=22) for name in shown.columns]}
    legend_rows = -(-sum(trace.get("showlegend", False) for trace in traces) // 4)
    what = "drugs" if drugs else "targets"
    return Chart(
        f"The {len(shown)} {what} that vary most among {len(names):,} samples",
        f"Predictions, not measurements. Orange is more likely {'sensitive' if drugs else 'dependent'} than the "
        f"cohort's mean. Only predictable {what} are shown, and none that is silent or rests on the infiltrate.",
        figure(
            traces,
            x={"range": [-0.5, len(names) - 0.5], "showgrid": False, "showline": False, "tickangle": -90}
            | (ticks if is_named else {"showticklabels": False}),
            y=named_rows(labels, width=24) | {"domain": [0, split], "showline": False, "tickfont": {"size": 11}},
            yaxis2={"domain": [split, 1], "visible": False, "rangemode": "tozero", "fixedrange": True},
            height=plot_height + 22 * legend_rows + (150 if is_named else 40),
            showlegend=bool(legend_rows),
        ),
        tracks.add_suffix(" (annotation)").join(predictions[shown.index]).loc[shown.columns].rename_axis("sample"),
    )


def _track(values: pd.Series, row: int, colours: Iterator[str]) -> list[dict[str, Any]]:
    """A row of coloured cells, and an empty trace for each colour, which puts it in the legend."""
    common = sorted(values[values != UNKNOWN].value_counts().index[:TRACK_VALUES])
    pooled = values.where(values.isin([*common, UNKNOWN]), OTHER)
    looks = dict(zip(common, colours, strict=False))
    looks |= {name: colour for name, colour in {OTHER: GREY, UNKNOWN: PALE}.items() if (pooled == name).any()}
    cells = {
        "type": "heatmap",
        "z": [pd.Index(looks).get_indexer(pooled).tolist()],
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
    key = {"type": "scatter", "mode": "markers", "x": [None], "y": [None], "showlegend": True}
    return [cells] + [
        key
        | {
            "name": text(f"{values.name}: {name}", width=34),
            "marker": {"color": colour, "symbol": "square", "size": 11},
        }
        for name, colour in looks.items()
    ]


def sample_map(table: pd.DataFrame, groups: pd.Series | None) -> Chart:
    """The samples over the cell lines, from ``cohort_map``."""
    samples, lines = table[table["kind"] == SAMPLE], table[table["kind"] != SAMPLE]
    hover = lines["name"] + " (" + lines["lineage"] + ")"
    behind = points(
        lines, lines["PC1"], lines["PC2"], name="Cell lines", colour=GREY, hover=hover, opacity=0.35, size=5
    )
    del behind["customdata"]
    words = [f"{row.name}: nearest to {row.nearest} ({row.lineage})" for row in samples.itertuples()]
    groups = pd.Series("Your samples", samples.index) if groups is None else groups
    largest = lines["lineage"][lines["lineage"] != UNKNOWN].value_counts().index[:NAMED_LINEAGES]
    nearest = samples["lineage"][samples["lineage"] != UNKNOWN].value_counts(normalize=True).head(3)
    centres = lines.groupby("lineage")[["PC1", "PC2"]].median().loc[nearest.index.union(largest, sort=False)]
    gaps = (0.22 * np.ptp(table["PC1"]), 0.04 * np.ptp(table["PC2"]))
    labels = point_labels(centres["PC1"], centres["PC2"], gaps=gaps, count=NAMED_LINEAGES)
    shares = ", ".join(f"{lineage} for {share:.0%}" for lineage, share in nearest.items())
    return Chart(
        "Your samples among the cell lines",
        "The main axes of the screened lines' expression, with each lineage named at its middle. The samples are shown "
        "as they were corrected. Two axes hide much"
        + (f": over all variable genes, the nearest line is {shares} of the samples." if shares else "."),
        figure(
            [behind, *line_points(samples, samples["PC1"], samples["PC2"], words, groups)],
            x={"title": "PC1 of the cell lines", "showgrid": False},
            y={"title": "PC2 of the cell lines", "showgrid": False},
            height=540,
            annotations=[label | {"yshift": 0, "bgcolor": "rgba(160,160,160,0.35)"} for label in labels],
            showlegend=True,
        ),
        table,
    )
