"""A whole cohort at a glance: its clustered predictions, and its place among the cell lines."""

from itertools import cycle

import numpy as np
import pandas as pd

from biovnn_core.explain.landscape import SAMPLE
from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.figures.chart import (
    DIVERGING,
    GREY,
    Chart,
    figure,
    line_points,
    named_rows,
    points,
    text,
)
from biovnn_core.figures.targets import point_labels
from biovnn_core.figures.tracks import TRACK_COLOURS, TREE_HEIGHT, track, track_colours, tree, tree_axis

NAMED_SAMPLES, NAMED_LINEAGES, ROW_HEIGHT = 40, 16, 15


def heat_map(predictions: pd.DataFrame, tracks: pd.DataFrame, *, drugs: bool = False) -> Chart:
    """Targets × samples, both clustered by Ward's method, below the samples' tree and some annotations."""
    from scipy.cluster import hierarchy

    centred = predictions - predictions.mean()
    order, branches = tree(centred)
    rows = hierarchy.leaves_list(hierarchy.linkage(centred.T, "ward")) if centred.shape[1] > 1 else [0]
    shown = centred.iloc[order, rows].T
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
            "title": {"text": "Probability, less the cohort's mean", "side": "right", "font": {"size": 12}},
            "thickness": 12,
            "len": 0.5,
        },
    }
    traces, colours = [cells, branches], cycle(TRACK_COLOURS)
    for row, (_, values) in enumerate(tracks.loc[shown.columns].items()):
        traces += track(values, row, track_colours(values, colours), prefix=f"{values.name}: ")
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
            yaxis2=tree_axis(split),
            height=plot_height + 22 * legend_rows + (150 if is_named else 40),
            showlegend=bool(legend_rows),
        ),
        tracks.add_suffix(" (annotation)").join(predictions[shown.index]).loc[shown.columns].rename_axis("sample"),
    )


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
