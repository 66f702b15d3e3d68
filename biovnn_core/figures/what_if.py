"""Predictions before and after a change by hand."""

import numpy as np
import pandas as pd

from biovnn_core.figures.chart import BLUE, GREY, ORANGE, Chart, figure, line, named_rows, points
from biovnn_core.figures.predictions import PREDICTED

LEAST_CHANGE = 0.01


def moves(table: pd.DataFrame, title: str, caption: str, *, count: int = 15) -> Chart:
    """The first rows of ``what_if`` that move at all, each as a step from before to after."""
    shown = table[table["change"].abs() >= LEAST_CHANGE].head(count)
    shown = shown.assign(
        place=np.arange(len(shown)),
        gap=np.nan,
        hover=[f"{row.Index}: {row.before:.2f} → {row.after:.2f}" for row in shown.itertuples()],
    )
    traces = [
        line(*(shown[ends].to_numpy().ravel() for ends in (["before", "after", "gap"], ["place", "place", "gap"])))
    ]
    for name, rows, column, colour, symbol in [
        ("As it is", shown, "before", GREY, "circle"),
        ("What if: more needed", shown[shown["change"] > 0], "after", ORANGE, "triangle-right"),
        ("What if: less needed", shown[shown["change"] < 0], "after", BLUE, "triangle-left"),
    ]:
        traces.append(
            points(
                rows, rows[column], rows["place"], name=name, colour=colour, hover=rows["hover"], symbol=symbol, size=11
            )
        )
    axis = {"title": PREDICTED, "range": [-0.02, 1.02]}
    return Chart(title, caption, figure(traces, x=axis, y=named_rows(shown.index), showlegend=True), table)
