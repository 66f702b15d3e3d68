"""Predictions and expression against what was measured."""

from typing import Any

import numpy as np
import pandas as pd

from biovnn_core.architectures.base import INTERVAL
from biovnn_core.explain.lines import strongest_first
from biovnn_core.explain.terms import Terms
from biovnn_core.figures.chart import ORANGE, Chart, figure, guide, key, line_points, named_rows, points
from biovnn_core.figures.strips import jitter
from biovnn_core.figures.values import DEVIATION, describe_value, deviation_bars, interval_bars
from biovnn_core.model.dataset import HELD_OUT

PREDICTED = "Predicted probability"
MOST_ROWS = 30


def line_hover(rows: pd.DataFrame) -> list[str]:
    """What to say of each row of ``line_predictions`` under the mouse."""
    return [f"{_prediction(row)}, measured {row.measured:.2g}" for row in rows.itertuples()]


def _prediction(row: Any) -> str:
    predicted = f"{describe_value(row)}, probability" if hasattr(row, "value") else ""
    return " ".join(filter(None, [f"{row.name} ({row.lineage}): predicted", predicted, f"{row.predicted:.2f}"]))


def _predicted_axis(table: pd.DataFrame, terms: Terms) -> tuple[str, dict[str, Any]]:
    """The column to plot, and its axis. Either way, the stronger prediction lies to the right."""
    if "value" in table:
        return "value", {"title": f"Predicted {terms.unit} (more {terms.yes} →)", "autorange": "reversed"}
    return "predicted", {"title": f"{PREDICTED} of {terms.noun}", "range": [-0.02, 1.02]}


def tested(table: pd.DataFrame) -> pd.DataFrame:
    """The held-out lines that were measured."""
    return table[(table["status"] == HELD_OUT) & table["measured"].notna()]


def measured_axis(table: pd.DataFrame, label: str) -> tuple[pd.Series, dict[str, object]]:
    """Heights and their axis. Calls of 0 and 1 are jittered, or they would hide each other."""
    if table["measured"].isin([0, 1]).all():
        return table["measured"] + jitter(len(table), reach=0.25), {"title": label, "tickvals": [0, 1]}
    return table["measured"], {"title": label}


def predictions_by_group(table: pd.DataFrame, gene: str, terms: Terms, groups: pd.Series | None) -> Chart:
    """Held-out predictions in a row for each lineage, or other group, from ``line_predictions``."""
    table = table.assign(group="All lines" if groups is None else groups)
    shown, (column, axis) = tested(table), _predicted_axis(table, terms)
    shown["group"] = shown["group"].where(shown["group"].isin(shown["group"].value_counts().index[:MOST_ROWS]), "Other")
    summary = shown.groupby("group")[column].agg(["median", "size"]).sort_values("median", ascending=column == "value")
    place = pd.Series(summary.index.get_indexer(shown["group"]) + jitter(len(shown)), shown.index)
    traces = line_points(shown, shown[column], place, line_hover(shown), terms=terms)
    names = [f"{group} ({size})" for group, size in summary["size"].items()]
    return Chart(
        f"{gene}: held-out predictions" + ("" if groups is None else f" by {groups.name}"),
        "Each point is a line that its network never saw, coloured by what the screen found. If orange lies to the "
        "right of blue within a row, the model knows more than the group alone.",
        figure(
            traces,
            x=axis,
            y=named_rows(names, width=32) | {"showgrid": True},
            height=max(420, 110 + 19 * len(names)),
        ),
        strongest_first(table).sort_values("status", kind="stable"),
    )


def predicted_against_measured(table: pd.DataFrame, gene: str, terms: Terms) -> Chart:
    """Held-out predictions beside the measured values, from ``line_predictions``."""
    table = tested(table)
    heights, axis = measured_axis(table, terms.measured)
    traces = line_points(table, table["predicted"], heights, line_hover(table), terms=terms)
    return Chart(
        f"{gene}: predicted against measured",
        "Held-out lines only. A good model puts the dependent lines to the right.",
        figure(traces, x=_predicted_axis(table, terms)[1], y=axis),
        table,
    )


def lines_to_test_chart(table: pd.DataFrame, gene: str, terms: Terms, typical: float, *, count: int = 20) -> Chart:
    """The likeliest dependent lines among those never screened, from ``lines_to_test``."""
    shown, (column, axis) = table.head(count), _predicted_axis(table, terms)
    hover = list(map(_prediction, shown.itertuples()))
    trace = points(shown, shown[column], np.arange(len(shown)), name="Predicted", colour=ORANGE, hover=hover, size=9)
    if column == "value":
        trace["error_x"] = interval_bars(shown)
        keys = [key(f"{INTERVAL:.0%} interval"), key("Mean of the screened lines", dash="dot")]
        reading = f"Bars are {INTERVAL:.0%} intervals; the dotted line is the mean of the screened lines."
    else:
        trace["error_x"] = deviation_bars(shown)
        keys = [key(DEVIATION), key(f"Share of screened lines that are {terms.yes}", dash="dot")]
        reading = (
            "Bars are the deviation among the folds' networks; the dotted line is the share of screened lines that "
            "are dependent."
        )
    return Chart(
        f"{gene}: lines to test next",
        f"Lines with no screen of {gene}, likeliest first. {reading}",
        figure(
            [trace, *keys],
            x=axis,
            y=named_rows(shown["name"]),
            height=480,
            shapes=[guide(x=typical)],
        ),
        table,
    )
