"""Pathways ranked, and their states by dependency class (the paper's Figs. 4 and 5C)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from biovnn_core.explain.separation import specificity
from biovnn_core.explain.terms import Terms
from biovnn_core.figures.chart import (
    BLUE,
    DIVERGING,
    GREY,
    ORANGE,
    Chart,
    bars,
    figure,
    headline,
    line,
    named_rows,
    points,
    text,
)
from biovnn_core.figures.strips import box, jitter
from biovnn_core.numerics.statistics import FDR

MOST_MAP_LINES = 1500


def pathway_ranking(table: pd.DataFrame, gene: str, *, own: str = "", count: int = 12) -> Chart:
    """The best pathways of ``rank_pathways``, with those that share a cause folded into one bar."""
    shown = table[(table["same_cause_as"] == "") & table["evidence"].notna()].head(count)
    passes = table["q"] < FDR
    supported = shown["q"] < FDR
    # A bar that passes stands only for pathways that pass too.
    folded = [((table["same_cause_as"] == key) & (passes == passes[key])).sum() for key in shown.index]
    genes = shown["leading_genes"].str.replace(";", ", ")
    hover = [
        f"{row.name}: {row.genes} genes, q = {row.q:.2g}, {row.fold_agreement:.0%} of folds agree"
        for row in shown.itertuples()
    ]
    kinds = {f"q below {FDR}": (supported, ORANGE), "Could be chance": (~supported, GREY)}
    names = [f"• {row.name}" if row.own else row.name for row in shown.itertuples()]
    notes = [f" {some} (+{more})" if more else f" {some}" for some, more in zip(genes, folded, strict=True)]
    # Names stand above their bars, where they have the figure's whole width.
    place = np.arange(len(shown))
    label: dict[str, Any] = {"type": "scatter", "mode": "text", "textposition": "middle right"}
    label |= {"cliponaxis": False, "hoverinfo": "skip", "showlegend": False}
    traces = [
        *(bar | {"width": 0.38} for bar in bars(shown["evidence"], kinds, hover)),
        label | {"x": np.zeros(len(shown)), "y": place - 0.42, "text": [text(name, width=70) for name in names]},
        label
        | {"x": shown["evidence"].clip(lower=0), "y": place, "text": list(map(text, notes)), "textfont": {"size": 11}},
    ]
    if passes.any():
        verdict = f"{passes.sum():,} of {table['q'].count():,} pathways pass q < {FDR}"
    else:
        verdict = f"No pathway passes q < {FDR}: these could all be chance"
    span = [shown["evidence"].to_numpy().min(initial=0), 2 * shown["evidence"].to_numpy().max(initial=2)]
    return Chart(
        f"{gene}: pathways ranked by evidence",
        f"{verdict}. The evidence is that a pathway helps on held-out lines beyond random genes, lineage and its "
        "single strongest gene, so a cause of one gene does not show here. Each bar names its leading genes, and "
        f"(+n) counts further pathways that rest on the same genes. • marks those that hold {own or gene}.",
        figure(
            traces,
            x={"title": "Evidence (z-score)", "range": span},
            y={"visible": False, "range": [len(shown) - 0.6, -0.8]},
            height=560,
            top=28,
            showlegend=True,
            annotations=[headline([verdict])],
        ),
        table,
    )


def own_against_others(table: pd.DataFrame, gene: str, own: str) -> Chart:
    """Class separation of the pathways that hold a target's ``own`` genes and of all others, from ``separation``."""
    traces, names = [], []
    kinds = [(f"Hold {own}", table[table["own"]], ORANGE, 7), ("Others", table[~table["own"]], GREY, 4)]
    for place, (name, rows, colour, size) in enumerate(kinds):
        heights = place + jitter(len(rows))
        strip = points(rows, rows["separation"], heights, name=name, colour=colour, hover=rows["name"], size=size)
        traces += [strip, box(rows["separation"], place)]
        names.append(f"{name} ({len(rows)})")
    test = specificity(table["p"].to_numpy(), table["own"].to_numpy())
    verdict = f"One-sided Mann-Whitney p = {test['paper_p']:.2g}. Pathways are nested, so take it as a guide."
    if not table["own"].any():
        verdict = f"None of them holds {own}."
    return Chart(
        f"{gene}: its own pathways against the others",
        f"Each point is a pathway; further right is better separation. Almost any genes separate a predictable "
        f"target, so the ranking says more about which pathways matter. {verdict}",
        figure(traces, x={"title": "Class separation (−log₁₀ p)"}, y=named_rows(names), height=240, showlegend=False),
        table,
    )


def heat_map(table: pd.DataFrame, gene: str, terms: Terms, names: Mapping[str, str]) -> Chart:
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
    rows = named_rows([f"Measured (orange = {terms.yes})", *(names[pathway] for pathway in states.columns)], width=48)
    rows |= {"tickvals": [-1.4, *range(states.shape[1])], "range": [states.shape[1] - 0.5, -2], "showline": False}
    return Chart(
        f"{gene}: pathway states across lines",
        f"Orange states go with predicted {terms.noun}, blue against it. The top row is the screen's result, which "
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
