"""Pathways ranked, and their states by dependency class (the paper's Figs. 4 and 5C)."""

from collections.abc import Mapping
from itertools import chain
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
    Ranges,
    bars,
    classes_of,
    figure,
    headline,
    key,
    line,
    named_rows,
    points,
    text,
    with_groups,
)
from biovnn_core.figures.printing import wrapped
from biovnn_core.figures.strips import box, jitter
from biovnn_core.figures.tracks import TRACK_COLOURS, TREE_HEIGHT, track, track_colours, tree, tree_axis
from biovnn_core.numerics.statistics import FDR

MOST_MAP_LINES = 1500


def pathway_ranking(table: pd.DataFrame, gene: str, *, own: str = "", count: int = 12) -> Chart:
    """The best pathways of ``rank_pathways``, with those that share a cause folded into one bar."""
    shown = table[(table["same_cause_as"] == "") & table["evidence"].notna()].head(count)
    passes = table["q"] < FDR
    supported = shown["q"] < FDR
    # A bar that passes stands only for pathways that pass too.
    folded = [((table["same_cause_as"] == each) & (passes == passes[each])).sum() for each in shown.index]
    genes = shown["leading_genes"].str.replace(";", ", ")
    hover = [
        f"{row.name}: {row.genes} genes, q = {row.q:.2g}, {row.fold_agreement:.0%} of folds agree"
        for row in shown.itertuples()
    ]
    kinds = {f"q below {FDR}": (supported, ORANGE), "Could be chance": (~supported, GREY)}
    names = [f"• {row.name}" if row.own else row.name for row in shown.itertuples()]
    notes = [f" {some} (+{more})" if more else f" {some}" for some, more in zip(genes, folded, strict=True)]
    if passes.any():
        verdict = f"{passes.sum():,} of {table['q'].count():,} pathways pass q < {FDR}"
    else:
        verdict = f"No pathway passes q < {FDR}: these could all be chance"
    span = [shown["evidence"].to_numpy().min(initial=0), 2 * shown["evidence"].to_numpy().max(initial=2)]
    place = np.arange(len(shown))
    label = {"type": "scatter", "mode": "text", "cliponaxis": False, "hoverinfo": "skip", "showlegend": False}
    keys = [key(f"• holds {gene}", colour="rgba(0,0,0,0)")] if shown["own"].any() else []

    def drawn(labels: list[str]) -> dict[str, Any]:
        # Names stand above their bars, where they have the figure's whole width.
        row = 24 + 17 * max((each.count("<br>") + 1 for each in labels), default=1)
        above = {"x": np.zeros(len(shown)), "y": place - 9 / row, "text": labels, "textposition": "top right"}
        beside = {"x": shown["evidence"].clip(lower=0), "y": place, "text": list(map(text, notes))}
        traces = [
            *(bar | {"width": 15 / row} for bar in bars(shown["evidence"], kinds, hover)),
            *keys,
            label | above,
            label | beside | {"textposition": "middle right", "textfont": {"size": 11}},
        ]
        return figure(
            traces,
            x={"title": "Evidence (z-score), with leading genes (+ pathways like it)", "range": span},
            y={"visible": False, "range": [len(shown) - 1 + 14 / row, 10 / row - 1]},
            height=110 + row * len(shown),
            top=28,
            showlegend=True,
            annotations=[headline([verdict])],
        )

    def for_print(width: int, _: Ranges) -> dict[str, Any]:
        room = (width - 30) * span[1] / (span[1] - span[0])
        return drawn(["<br>".join(wrapped(text(name), room, 13)) for name in names])

    return Chart(
        f"{gene}: pathways ranked by evidence",
        f"{verdict}. The evidence is that a pathway helps on held-out lines beyond random genes, lineage, any "
        "driver mutation and its single strongest gene, so a cause of one gene does not show here. Each bar names its "
        "leading genes, and (+n) counts further pathways that rest on the same genes. "
        f"• marks those that hold {own or gene}.",
        drawn([text(name, width=70) for name in names]),
        table,
        for_print=for_print,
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
    finding = f"One-sided Mann-Whitney p = {test['paper_p']:.2g}"
    verdict = f"{finding}. Pathways are nested, so take it as a guide."
    if not table["own"].any():
        finding = verdict = f"None of them holds {own}."
    return Chart(
        f"{gene}: its own pathways against the others",
        f"Each point is a pathway; further right is better separation. Almost any genes separate a predictable "
        f"target, so the ranking says more about which pathways matter. {verdict}",
        figure(
            traces,
            x={"title": "Class separation (−log₁₀ p)"},
            y=named_rows(names),
            height=260,
            top=28,
            annotations=[headline([finding])],
            showlegend=False,
        ),
        table,
    )


def heat_map(
    table: pd.DataFrame, gene: str, terms: Terms, names: Mapping[str, str], lineages: pd.Series | None
) -> Chart:
    """Pathways by lines, from ``state_map``, below the lines' tree, their measured class and their lineage."""
    pathways = list(table.columns.drop(["name", "dependent"]))
    shown = table.iloc[:: -(-len(table) // MOST_MAP_LINES)]
    order, branches = tree(shown[pathways])
    shown = shown.iloc[order]
    lines = {"tickvals": [], "title": f"{len(shown)} held-out lines, clustered", "showline": False}
    # The axis is hidden, and names each column only under the mouse.
    lines |= {"labelalias": {str(place): text(name) for place, name in enumerate(shown["name"])}, "hoverformat": "d"}
    called = shown["dependent"].map({value: name for value, (name, _) in classes_of(terms).items()})
    tracks = {"Measured": track(called.set_axis(shown["name"]), 0, dict(classes_of(terms).values()))}
    if lineages is not None:
        values = lineages[shown.index].set_axis(shown["name"])
        tracks["Lineage"] = track(values, 1, track_colours(values, iter(TRACK_COLOURS)))
    cells = {
        "type": "heatmap",
        "z": shown[pathways].to_numpy().T.round(2),
        "y0": len(tracks) + 1,
        "dy": 1,
        "zmin": -3,
        "zmax": 3,
        "colorscale": DIVERGING,
        "meta": pathways,
        "hovertemplate": "%{x}: %{z:.1f}<extra></extra>",
        "colorbar": {"title": {"text": "PC1 (z)", "side": "right", "font": {"size": 13}}, "thickness": 12, "len": 0.4},
    }
    labels = [*tracks, "", *(names[pathway] for pathway in pathways)]
    plot_height = TREE_HEIGHT + 19 * len(labels)
    split = 1 - TREE_HEIGHT / plot_height
    return Chart(
        f"{gene}: pathway states across lines",
        f"Orange states go with predicted {terms.noun}, blue against it. The tree is Ward's, of the states alone: the "
        "rows just below it played no part in the clustering.",
        figure(
            [cells, branches, *chain(*tracks.values())],
            x=lines | {"range": [-0.5, len(shown) - 0.5]},
            y=named_rows(labels, width=48) | {"domain": [0, split], "showline": False},
            yaxis2=tree_axis(split),
            height=plot_height + 110,
            showlegend=True,
        ),
        with_groups(table.loc[shown.index.union(table.index, sort=False)], lineages).rename(
            columns={pathway: f"{names[pathway]} ({pathway})" for pathway in pathways}
        ),
    )


def scan_chart(table: pd.DataFrame) -> Chart:
    """The p-values of ``separation_scan`` or ``reaction_scan``, against those that chance would give."""
    if "pathway_id" in table:
        by_gene, title, unit = (table.set_index("gene"), "Reaction partners, over all targets", "gene-pathway pairs")
    else:
        by_gene, title, unit = table, "Specific separation, over all targets", "targets"
    expected = -np.log10((np.arange(len(table)) + 0.5) / len(table))
    traces = [line([0, expected[0]], [0, expected[0]], name="Chance", dash="dot")]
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
