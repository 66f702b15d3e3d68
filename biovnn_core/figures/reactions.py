"""Reaction partners against a pathway's other genes (the paper's Fig. 6)."""

from typing import Any

import numpy as np
import pandas as pd

from biovnn_core.explain.reactions import MEASURE_NAMES, OTHER, PARTNER, TARGET, Measure
from biovnn_core.figures.chart import BLUE, GREEN, ORANGE, Chart, bars, figure, headline, key, named_rows, points, text
from biovnn_core.figures.strips import box, jitter
from biovnn_core.numerics.statistics import FDR

LABELLED, LABELLED_SHARE = 3, 0.1
# In a narrow figure: as a share of the largest importance, and of a row.
LABEL_WIDTH, LABEL_HEIGHT = 0.25, 0.14


def partner_chart(table: pd.DataFrame, gene: str, own: str, test: pd.Series, measure: Measure) -> Chart:
    """``pathway_importance`` by role, with the pathway's row of ``partner_tests``."""
    traces, reach = [], table["importance"].max() or 1
    names: list[str] = []
    for role, colour in [(TARGET, GREEN), (PARTNER, ORANGE), (OTHER, BLUE)]:
        rows = table[table["role"] == role]
        if rows.empty:
            continue
        place = len(names)
        hover = [". ".join(filter(None, [row.Index, row.driver, row.reactions[:120]])) for row in rows.itertuples()]
        is_driver = rows["driver"] != ""
        look = {"size": np.where(is_driver, 14, 8), "symbol": np.where(is_driver, "star", "circle").tolist()}
        trace = points(
            rows, rows["importance"], place + jitter(len(rows)), name=role, colour=colour, hover=hover, **look
        )
        is_named = is_driver | ((np.arange(len(rows)) < LABELLED) & (rows["importance"] > LABELLED_SHARE * reach))
        labels = _labels(trace, is_named, is_driver, reach)
        traces.append(
            trace
            | {
                "mode": "markers+text",
                "text": labels,
                "textposition": "middle right",
                "cliponaxis": False,
                "showlegend": False,
            }
        )
        if role != TARGET:
            traces.append(box(rows["importance"], place))
        names.append(own if role == TARGET else f"{role}s ({len(rows)})")
    if pd.isna(test["paper_p"]):
        verdict = ["Too few measured partners or other genes for a test"]
    else:
        verdict = [
            "Partners matter more than the other genes" if test["q"] < FDR else "Partners as a group do not stand out",
            f"One-sided Mann-Whitney p = {test['paper_p']:.2g}; allowing for the model's accuracy, q = {test['q']:.2g}",
        ]
    if (table["driver"] != "").any():
        traces.append(key("Is, carries or cannot be told from a driver", symbol="star"))
    return Chart(
        f"{gene}: importance of the genes in {test['name']}",
        f"{verdict[0]}. Further right matters more to the model, which was never told of reactions. A partner "
        f"shares a Reactome reaction with {own}.",
        figure(
            traces,
            x={"title": MEASURE_NAMES[measure], "range": [-0.02 * reach, 1.35 * reach]},
            y=named_rows(names),
            height=420,
            top=12 + 17 * len(verdict),
            annotations=[headline(verdict)],
            showlegend=True,
        ),
        table,
    )


def _labels(trace: dict[str, Any], wanted: pd.Series, first: pd.Series, reach: float) -> list[str]:
    """The names of the ``wanted`` points, but for any that would touch one already placed."""
    spots = pd.DataFrame({"x": trace["x"] / reach, "y": trace["y"], "first": first})
    placed: list[str] = []
    for name, x, y, _ in spots[wanted].sort_values("first", ascending=False, kind="stable").itertuples():
        if ((abs(spots.loc[placed, "x"] - x) > LABEL_WIDTH) | (abs(spots.loc[placed, "y"] - y) > LABEL_HEIGHT)).all():
            placed.append(name)
    return [text(name) if name in placed else "" for name in spots.index]


def candidate_chart(table: pd.DataFrame, gene: str, measure: Measure, *, count: int = 15) -> Chart:
    """The first of ``candidate_partners``."""
    shown = table.head(count)
    traces = bars(shown["importance"], {OTHER: (slice(None), BLUE)}, shown["evidence"])
    return Chart(
        f"{gene}: candidate new partners",
        "Genes that share a pathway with the target but no known reaction, and for which there is evidence. "
        "They are leads: going with the outcome does not show that two proteins meet.",
        figure(traces, x={"title": MEASURE_NAMES[measure]}, y=named_rows(shown.index), height=90 + 30 * len(shown)),
        table,
    )
