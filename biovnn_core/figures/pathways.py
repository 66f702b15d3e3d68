"""Pathways ranked, and their states by dependency class (the paper's Figs. 4 and 5C)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from biovnn_core.explain.separation import specificity
from biovnn_core.figures.chart import (
    BLUE,
    CLASSES,
    DIVERGING,
    GREY,
    ORANGE,
    Chart,
    bars,
    figure,
    line,
    line_points,
    named_rows,
    points,
    text,
)
from biovnn_core.figures.strips import box, jitter
from biovnn_core.numerics.statistics import FDR

DENSITY_GRID = 40
LEVEL_LINES = 300
# Each contour encloses this share of its class's lines.
ENCLOSED = (0.5, 0.8)
MOST_MAP_LINES = 1500


def pathway_ranking(table: pd.DataFrame, gene: str, *, count: int = 15) -> Chart:
    """The best pathways of ``rank_pathways``."""
    shown = table.head(count)
    supported = shown["q"] < FDR
    hover = [
        f"{row.name}: {row.genes} genes, q = {row.q:.2g}, {row.fold_agreement:.0%} of folds agree"
        for row in shown.itertuples()
    ]
    traces = bars(
        shown["evidence"],
        {f"q below {FDR} (• holds {text(gene)})": (supported, ORANGE), "Could be chance": (~supported, GREY)},
        hover,
    )
    names = [f"• {row.name}" if row.own else row.name for row in shown.itertuples()]
    return Chart(
        f"{gene}: pathways ranked by evidence",
        "How much more a pathway's genes help on held-out lines than random genes of the same number. • marks "
        f"pathways that hold {gene}.",
        figure(traces, x={"title": "Evidence (z-score)"}, y=named_rows(names, width=38), height=460, showlegend=True),
        table,
    )


def state_plot(table: pd.DataFrame, gene: str, test: pd.Series, groups: pd.Series | None = None) -> Chart:
    """PCA and density contours of ``pathway_states``, with the pathway's row of ``separation``."""
    traces = [
        trace
        for value, (_, colour) in CLASSES.items()
        for trace in _contours(table[table["dependent"] == value], colour)
    ]
    hover = [f"{row.name}: {CLASSES[bool(row.dependent)][0].lower()}" for row in table.itertuples()]
    traces += line_points(table, table["PC1"], table["PC2"], hover, groups, size=6)
    verdict = f"p = {test['p']:.2g}, q = {test['q']:.2g}"
    if pd.notna(test["within_p"]):
        verdict += f"; within {'lineage' if groups is None else groups.name} p = {test['within_p']:.2g}"
    note = {
        "text": text(verdict),
        "x": 0,
        "y": 1,
        "xref": "paper",
        "yref": "paper",
        "xanchor": "left",
        "yanchor": "bottom",
        "showarrow": False,
    }
    drawn = figure(
        traces,
        x={"title": "PC1 of the states (z-score)"},
        y={"title": "PC2 (same scale)"},
        height=460,
        top=28,
        annotations=[note],
    )
    return Chart(
        f"{gene}: states of {test['name']}",
        "This pathway's state is the same in every line, so it separates nothing."
        if test["constant"]
        else "Each point is a held-out line. Contours enclose half and four fifths of the dependent (orange) and "
        "nondependent (blue) lines; the less they overlap, the better the pathway tells them apart.",
        drawn,
        table,
    )


def _contours(rows: pd.DataFrame, colour: str) -> list[dict[str, Any]]:
    from scipy.stats import gaussian_kde

    data = rows[["PC1", "PC2"]].to_numpy(float).T
    # A density needs points that span a plane.
    if len(rows) < 5 or np.linalg.eigvalsh(np.cov(data))[0] < 1e-8:
        return []
    density = gaussian_kde(data)
    x, y = (
        np.linspace(low - (high - low) / 2, high + (high - low) / 2, DENSITY_GRID)
        for low, high in np.quantile(data, [0.04, 0.96], axis=1).T
    )
    heights = density(np.reshape(np.meshgrid(x, y), (2, -1))).reshape(DENSITY_GRID, -1).astype(np.float32)
    inner, outer = np.quantile(density(data[:, :: -(-len(rows) // LEVEL_LINES)]), 1 - np.array(ENCLOSED))
    levels = {"coloring": "none", "start": outer, "end": inner * 1.001, "size": inner - outer}
    return [
        {
            "type": "contour",
            "x": x,
            "y": y,
            "z": heights,
            "contours": levels,
            "line": {"color": colour, "width": 1.6},
            "hoverinfo": "skip",
            "showlegend": False,
            "showscale": False,
        }
    ]


def own_against_others(table: pd.DataFrame, gene: str) -> Chart:
    """Class separation of the gene's own pathways and of all others, from ``separation``."""
    traces, names = [], []
    kinds = [(f"Hold {gene}", table[table["own"]], ORANGE, 7), ("Others", table[~table["own"]], GREY, 4)]
    for place, (name, rows, colour, size) in enumerate(kinds):
        heights = place + jitter(len(rows))
        strip = points(rows, rows["separation"], heights, name=name, colour=colour, hover=rows["name"], size=size)
        traces += [strip, box(rows["separation"], place)]
        names.append(f"{name} ({len(rows)})")
    test = specificity(table["p"].to_numpy(), table["own"].to_numpy())
    verdict = f"One-sided Mann-Whitney p = {test['paper_p']:.2g}. Pathways are nested, so take it as a guide."
    if not table["own"].any():
        verdict = f"{gene} is in none of them."
    return Chart(
        f"{gene}: its own pathways against the others",
        f"Each point is a pathway; further right is better separation. {verdict}",
        figure(traces, x={"title": "Class separation (−log₁₀ p)"}, y=named_rows(names), height=240, showlegend=False),
        table,
    )


def heat_map(table: pd.DataFrame, gene: str, names: Mapping[str, str]) -> Chart:
    """Pathways by lines, from ``state_map``."""
    shown = table.iloc[:: -(-len(table) // MOST_MAP_LINES)]
    states = shown.drop(columns=["name", "dependent"])
    lines = {"tickvals": [], "title": f"{len(shown)} held-out lines, clustered", "showline": False}
    # The axis is hidden, and names each column only under the mouse.
    lines |= {"labelalias": {str(place): text(name) for place, name in enumerate(shown["name"])}, "hoverformat": "d"}
    traces = [
        {
            "type": "heatmap",
            "z": states.to_numpy().T.round(2),
            "zmin": -3,
            "zmax": 3,
            "colorscale": DIVERGING,
            "meta": list(states.columns),
            "hovertemplate": "%{x}: %{z:.1f}<extra></extra>",
            "colorbar": {
                "title": {"text": "PC1 (z)", "side": "right", "font": {"size": 13}},
                "thickness": 12,
                "len": 0.6,
            },
        },
        {
            "type": "heatmap",
            "z": [shown["dependent"].astype(int)],
            "y0": -1.4,
            "dy": 1,
            "zmin": 0,
            "zmax": 1,
            "colorscale": [[0, BLUE], [1, ORANGE]],
            "showscale": False,
            "hovertemplate": "%{x}<extra></extra>",
        },
    ]
    rows = named_rows(["Measured (orange = dependent)", *(names[pathway] for pathway in states.columns)], width=48)
    rows |= {"tickvals": [-1.4, *range(states.shape[1])], "range": [states.shape[1] - 0.5, -2], "showline": False}
    return Chart(
        f"{gene}: pathway states across lines",
        "Orange states go with predicted dependency, blue against it. The top row is the screen's result, which "
        "played no part in the clustering.",
        figure(traces, x=lines, y=rows, height=110 + 19 * states.shape[1]),
        table,
    )


def scan_chart(table: pd.DataFrame) -> Chart:
    """The p-values of ``separation_scan`` or ``reaction_scan``, against those that chance would give."""
    if "pathway_id" in table:
        by_gene, title, unit = (table.set_index("gene"), "Reaction partners, over all targets", "gene-pathway pairs")
    else:
        by_gene, title, unit = table, "Specific separation, over all targets", "targets"
    expected = -np.log10((np.arange(len(table)) + 0.5) / len(table))
    traces = [line([0, expected[0]], [0, expected[0]], dash="dot")]
    for name, column, colour in [("The paper's test", "paper_p", BLUE), ("With our control", "p", ORANGE)]:
        rows = by_gene.sort_values(column)
        traces.append(
            points(rows, expected, -np.log10(rows[column]), name=name, colour=colour, hover=rows.index, size=5)
        )
    paper, controlled = ((table[column] < FDR).sum() for column in ("paper_q", "q"))
    return Chart(
        title,
        f"Of {len(table):,} {unit}, {paper} ({paper / len(table):.1%}) pass the paper's test at q < {FDR}, and "
        f"{controlled} "
        f"({controlled / len(table):.1%}) pass with our control. Chance alone would follow the dotted line.",
        figure(traces, x={"title": "Expected −log₁₀ p"}, y={"title": "Observed −log₁₀ p"}),
        table,
    )
