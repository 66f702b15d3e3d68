"""Predicted values of a continuous outcome, with their intervals."""

from typing import Any

import numpy as np
import pandas as pd

from biovnn_core.architectures.base import INTERVAL
from biovnn_core.data.outcomes import Scale
from biovnn_core.explain.terms import Terms
from biovnn_core.figures.chart import (
    GREY,
    ORANGE,
    Chart,
    figure,
    guide,
    key,
    line,
    line_points,
    named_rows,
    points,
    text,
)

DEVIATION = "Standard deviation among folds"


def describe_value(row: Any) -> str:
    """A row's predicted value with its interval."""
    return f"{row.value:.2f} ({row.low:.2f} to {row.high:.2f})"


def interval_bars(rows: pd.DataFrame, colour: str = GREY) -> dict[str, Any]:
    """Error bars from ``low`` to ``high``."""
    return {
        "array": rows["high"] - rows["value"],
        "arrayminus": rows["value"] - rows["low"],
        "color": colour,
        "thickness": 1.2,
        "width": 3,
    }


def deviation_bars(rows: pd.DataFrame, colour: str = GREY) -> dict[str, Any]:
    """Error bars of one ``spread`` each way, which stop at the ends of a probability."""
    ends = {"low": rows["predicted"] - rows["spread"], "high": rows["predicted"] + rows["spread"]}
    return interval_bars(pd.DataFrame({"value": rows["predicted"], **ends}).clip(0, 1), colour)


def values_against_measured(table: pd.DataFrame, target: str, scale: Scale, terms: Terms, score: pd.Series) -> Chart:
    """Held-out lines of ``line_predictions``, over the band of their intervals. ``score`` is the target's row."""
    hover = [
        f"{row.name} ({row.lineage}): predicted {describe_value(row)}, measured {row.measured:.2f}"
        for row in table.itertuples()
    ]
    ends = np.array([table["value"].min(), table["value"].max()])
    below, above = ((table[end] - table["value"]).mean() for end in ("low", "high"))
    band = line(
        np.r_[ends, ends[::-1]], np.r_[ends + below, ends[::-1] + above], name=f"{INTERVAL:.0%} interval", width=0
    )
    traces = [
        band | {"fill": "toself", "fillcolor": "rgba(140,140,140,0.18)", "hoverinfo": "skip"},
        line(ends, ends, name="Exact") | {"hoverinfo": "skip"},
        key("Cut", dash="dot"),
        *line_points(table, table["value"], table["measured"], hover, terms=terms),
    ]
    return Chart(
        f"{target}: predicted against measured",
        f"Held-out lines only; lower is more {terms.yes}. Pearson r is {score['pearson_r']:.2f}, and the "
        f"{INTERVAL:.0%} intervals hold {score['interval_coverage']:.0%} of the measurements. On the solid line the "
        "prediction is exact; the dotted one is the cut.",
        figure(
            traces, x={"title": f"Predicted {scale.name}"}, y={"title": terms.measured}, shapes=[guide(y=scale.cut)]
        ),
        table,
    )


def value_ranking(table: pd.DataFrame, name: str, unit: str, *, drugs: bool, count: int = 20) -> Chart:
    """The targets of one screen from ``ranked_dependencies``, by their values."""
    shown = table.head(count)
    place = np.arange(len(shown))
    hover = [
        f"{row.Index}: {describe_value(row)} here, {row.typical_value:.2f} typically; probability {row.predicted:.2f}"
        for row in shown.itertuples()
    ]
    here = points(shown, shown["value"], place, name="Predicted here", colour=ORANGE, hover=hover, size=10, opacity=1)
    traces = [
        here | {"error_x": interval_bars(shown, ORANGE)},
        points(shown, shown["typical_value"], place, name="Typical line", colour=GREY, hover=hover, opacity=1),
        key(f"{INTERVAL:.0%} interval", colour=ORANGE),
    ]
    caption = (
        f"The further orange lies to the left of grey, the stronger the effect. Bars are {INTERVAL:.0%} intervals."
    )
    if drugs and (general := table["general"].iloc[0]):
        caption += (
            f" Over all drugs, {name} is predicted {abs(general):.2f} standard deviations "
            f"{'more' if general > 0 else 'less'} sensitive than a typical line. The order leaves that out."
        )
    return Chart(
        f"{name}: {'drugs that suit it in particular' if drugs else 'most unusual dependencies'}",
        caption,
        figure(traces, x={"title": f"Predicted {text(unit)}"}, y=named_rows(shown.index, width=28), height=480),
        table,
    )
