"""What a screen measured for one gene, with no prediction involved."""

import pandas as pd

from biovnn_core.figures.chart import BLUE, GREY, ORANGE, Chart, bars, figure, line_points, named_rows
from biovnn_core.figures.strips import jitter
from biovnn_core.numerics.statistics import FDR


def measured_by_lineage(table: pd.DataFrame, gene: str, label: str) -> Chart:
    """A row of lines for each lineage, the most often dependent first, from ``screen_values``."""
    summary = table.groupby("lineage")["dependent"].agg(["mean", "sum", "size"])
    summary = summary.sort_values(["mean", "size"], ascending=False)
    place = pd.Series(summary.index.get_indexer(table["lineage"]) + jitter(len(table)), table.index)
    across, axis = table["measured"], dict[str, object](title=label)
    if across.isin([0, 1]).all():
        across = across + jitter(len(table), reach=0.25, step=0.754878)
        axis |= {"tickvals": [0, 1], "range": [-0.3, 1.3]}
    hover = [f"{row.name} ({row.lineage}): {row.measured:.2g}" for row in table.itertuples()]
    names = [f"{lineage} ({row['sum']:.0f} of {row['size']:.0f})" for lineage, row in summary.iterrows()]
    return Chart(
        f"{gene}: measured dependency by lineage",
        "Each point is a screened line. Beside each lineage is how many of its lines are dependent.",
        figure(
            line_points(table, across, place, hover),
            x=axis,
            y=named_rows(names) | {"showgrid": True},
            height=max(420, 110 + 19 * len(names)),
            showlegend=True,
        ),
        table,
    )


def codependency_bars(table: pd.DataFrame, gene: str, caption: str, *, count: int = 20) -> Chart:
    """The first rows of ``codependent_genes``."""
    shown = table.head(count)
    found, together = shown["q"] < FDR, shown["correlation"] > 0
    kinds = {
        "Needed together": (found & together, ORANGE),
        "Needed apart": (found & ~together, BLUE),
        "Could be chance": (~found, GREY),
    }
    hover = [f"{row.Index}: r = {row.correlation:.2f}, q = {row.q:.2g}" for row in shown.itertuples()]
    traces = bars(shown["correlation"], kinds, hover)
    axis = {"title": f"Correlation with {gene} dependency"}
    spec = figure(traces, x=axis, y=named_rows(shown.index), height=500, showlegend=True)
    return Chart(f"{gene}: co-dependent genes", caption, spec, table)
