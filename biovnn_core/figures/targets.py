"""All targets at a glance."""

from typing import Any

import numpy as np
import pandas as pd

from biovnn_core.evaluation.report import LIKE_LINEAGE, UNPREDICTABLE, UNTESTED
from biovnn_core.figures.chart import BLUE, GREY, ORANGE, SKY, Chart, figure, guide, points, text

VERDICT_COLOURS = {UNTESTED: SKY, UNPREDICTABLE: GREY, LIKE_LINEAGE: BLUE}


def target_map(table: pd.DataFrame) -> Chart:
    """Selectivity against accuracy, from ``model.targets``."""
    traces = []
    # The best verdicts are drawn last, on top.
    for verdict, rows in table.sort_values(["predictable", "beats_lineage"]).groupby("verdict", sort=False):
        colour = VERDICT_COLOURS.get(verdict, ORANGE)
        hover = [f"{gene}: AUROC {auroc:.2f}" for gene, auroc in rows["auroc"].items()]
        symbols = np.where(rows["druggable"], "diamond", "circle")
        x, y = rows["dependent_share"], rows["auroc"]
        trace = points(rows, x, y, name="", colour=colour, hover=hover, symbol=symbols, size=6)
        traces.append(trace | {"name": f"{verdict} ({len(rows):,})"})
    best = table[table["predictable"]].sort_values("auroc_low", ascending=False)
    return Chart(
        "Selective and predictable targets",
        "Higher is easier to predict, and 0.5 is chance. Genes to the left matter in few lines, and those to the right "
        "in nearly all. Diamonds are druggable.",
        figure(
            traces,
            x={"title": "Share of lines that are dependent", "tickformat": ".0%", "range": [-0.02, 1.02]},
            y={"title": "Held-out AUROC"},
            shapes=[guide(y=0.5)],
            annotations=point_labels(best["dependent_share"], best["auroc"], gaps=(0.07, 0.045)),
            showlegend=True,
        ),
        table,
    )


def point_labels(x: pd.Series, y: pd.Series, *, gaps: tuple[float, float], count: int = 12) -> list[dict[str, Any]]:
    """Names above the first points, skipping any that would touch one already placed."""
    placed: list[dict[str, Any]] = []
    for gene in x.index[: 5 * count]:
        if all(abs(x[gene] - label["x"]) > gaps[0] or abs(y[gene] - label["y"]) > gaps[1] for label in placed):
            placed.append(
                {"x": x[gene], "y": y[gene], "text": text(gene), "showarrow": False, "yshift": 10, "font": {"size": 11}}
            )
    return placed[:count]
