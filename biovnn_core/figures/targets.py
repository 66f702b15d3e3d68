"""All targets at a glance."""

from typing import Any

import numpy as np
import pandas as pd

from biovnn_core.evaluation.report import LIKE_LINEAGE, UNPREDICTABLE, UNTESTED
from biovnn_core.evaluation.strength import STRENGTH_PREDICTABLE
from biovnn_core.figures.chart import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    POINT_LABEL,
    SKY,
    Chart,
    figure,
    guide,
    key,
    points,
    text,
)

VERDICT_COLOURS = {UNTESTED: SKY, UNPREDICTABLE: GREY, LIKE_LINEAGE: BLUE, STRENGTH_PREDICTABLE: GREEN}


def target_map(table: pd.DataFrame, unit: str) -> Chart:
    """Selectivity against accuracy, from one screen's rows of ``model.targets``, whose values are in this ``unit``."""
    traces, has_values = [], "pearson_r" in table and table["pearson_r"].notna().all()
    # An AUROC says little of a gene that nearly every line needs, and the share says nothing of a drug.
    across, height = ("mean_value", "pearson_r") if has_values else ("dependent_share", "auroc")
    # The best verdicts are drawn last, on top. The legend shows each one's first point, so circles go first.
    for verdict, rows in table.sort_values(["predictable", "beats_lineage", "druggable"]).groupby(
        "verdict", sort=False
    ):
        colour = VERDICT_COLOURS.get(verdict, ORANGE)
        hover = [f"{gene}: {'r' if has_values else 'AUROC'} {score:.2f}" for gene, score in rows[height].items()]
        symbols = np.where(rows["druggable"], "diamond", "circle")
        x, y = rows[across], rows[height]
        trace = points(rows, x, y, name="", colour=colour, hover=hover, symbol=symbols, size=6)
        traces.append(trace | {"name": f"{verdict} ({len(rows):,})"})
    if table["druggable"].any():
        traces.append(key("Druggable", symbol="diamond-open"))
    best = table[table["predictable"]].sort_values("pearson_r" if has_values else "auroc_low", ascending=False)
    axes: list[dict[str, Any]]
    if has_values:
        reading = "0 is chance. Targets to the right have the stronger effect in a typical line."
        axes = [{"title": f"Mean {unit}", "autorange": "reversed"}, {"title": "Held-out Pearson r"}]
    else:
        reading = "0.5 is chance. Genes to the left matter in few lines, and those to the right in nearly all."
        share = {"title": "Share of lines that are dependent", "tickformat": ".0%", "range": [-0.02, 1.02]}
        axes = [share, {"title": "Held-out AUROC"}]
    gaps = (0.09 * (table[across].max() - table[across].min()), 0.045)
    return Chart(
        "Selective and predictable targets",
        f"Higher is easier to predict, and {reading}{' Diamonds are druggable.' if table['druggable'].any() else ''}",
        figure(
            traces,
            x=axes[0],
            y=axes[1],
            shapes=[guide(y=0 if has_values else 0.5)],
            annotations=point_labels(best[across], best[height], gaps=gaps),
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
    return [label | {"name": POINT_LABEL} for label in placed[:count]]
