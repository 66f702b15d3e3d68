"""Predictions and expression against what was measured."""

import numpy as np
import pandas as pd

from biovnn_core.figures.chart import GREY, ORANGE, Chart, figure, guide, line_points, named_rows, points
from biovnn_core.figures.strips import jitter
from biovnn_core.model.dataset import HELD_OUT

PREDICTED = "Predicted probability of dependency"
MOST_ROWS = 30


def line_hover(rows: pd.DataFrame) -> list[str]:
    """What to say of each row of ``line_predictions`` under the mouse."""
    return [
        f"{row.name} ({row.lineage}): predicted {row.predicted:.2f}, measured {row.measured:.2g}"
        for row in rows.itertuples()
    ]


def _tested(table: pd.DataFrame) -> pd.DataFrame:
    return table[(table["status"] == HELD_OUT) & table["measured"].notna()]


def measured_axis(table: pd.DataFrame, label: str) -> tuple[pd.Series, dict[str, object]]:
    """Heights and their axis. Calls of 0 and 1 are jittered, or they would hide each other."""
    if table["measured"].isin([0, 1]).all():
        return table["measured"] + jitter(len(table), reach=0.25), {"title": label, "tickvals": [0, 1]}
    return table["measured"], {"title": label}


def predictions_by_group(table: pd.DataFrame, gene: str, groups: pd.Series | None) -> Chart:
    """Held-out predictions in a row for each lineage, or other group, from ``line_predictions``."""
    table = table.assign(group="All lines" if groups is None else groups)
    shown = _tested(table)
    shown["group"] = shown["group"].where(shown["group"].isin(shown["group"].value_counts().index[:MOST_ROWS]), "Other")
    summary = shown.groupby("group")["predicted"].agg(["median", "size"]).sort_values("median", ascending=False)
    place = pd.Series(summary.index.get_indexer(shown["group"]) + jitter(len(shown)), shown.index)
    traces = line_points(shown, shown["predicted"], place, line_hover(shown))
    names = [f"{group} ({size})" for group, size in summary["size"].items()]
    return Chart(
        f"{gene}: held-out predictions" + ("" if groups is None else f" by {groups.name}"),
        "Each point is a line that its network never saw, coloured by what the screen found. If orange lies to the "
        "right of blue within a row, the model knows more than the group alone.",
        figure(
            traces,
            x={"title": PREDICTED, "range": [-0.02, 1.02]},
            y=named_rows(names, width=32) | {"showgrid": True},
            height=max(420, 110 + 19 * len(names)),
        ),
        table.sort_values(["status", "predicted"], ascending=[True, False]),
    )


def predicted_against_measured(table: pd.DataFrame, gene: str, label: str) -> Chart:
    """Held-out predictions beside the measured values, from ``line_predictions``."""
    table = _tested(table)
    heights, axis = measured_axis(table, label)
    traces = line_points(table, table["predicted"], heights, line_hover(table))
    return Chart(
        f"{gene}: predicted against measured",
        "Held-out lines only. A good model puts the dependent lines to the right.",
        figure(traces, x={"title": PREDICTED, "range": [-0.02, 1.02]}, y=axis),
        table,
    )


def lines_to_test_chart(table: pd.DataFrame, gene: str, rate: float, *, count: int = 20) -> Chart:
    """The likeliest dependent lines among those never screened, from ``lines_to_test``."""
    shown = table.head(count)
    hover = [f"{row.name} ({row.lineage}): {row.predicted:.2f}" for row in shown.itertuples()]
    trace = points(shown, shown["predicted"], np.arange(len(shown)), name="", colour=ORANGE, hover=hover, size=9)
    trace["error_x"] = {"array": shown["spread"], "color": GREY, "thickness": 1.2, "width": 3}
    return Chart(
        f"{gene}: lines to test next",
        "Lines with no screen of this gene, likeliest first. Bars are the deviation among the folds' networks; the "
        "dotted line is the share of screened lines that are dependent.",
        figure(
            [trace],
            x={"title": PREDICTED, "range": [0, 1.02]},
            y=named_rows(shown["name"]),
            height=480,
            shapes=[guide(x=rate)],
        ),
        table,
    )
