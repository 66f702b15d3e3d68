"""One line's dependencies, and one prediction taken apart."""

import numpy as np
import pandas as pd
from scipy.special import expit

from biovnn_core.explain.contributions import Explanation
from biovnn_core.figures.chart import BLUE, GREY, HOVER, ORANGE, Chart, figure, guide, named_rows, points, text
from biovnn_core.reference.hierarchy import ROOT


def dependency_ranking(table: pd.DataFrame, name: str, *, count: int = 20) -> Chart:
    """The most unusual dependencies of ``ranked_dependencies``."""
    shown = table.head(count)
    place = np.arange(len(shown))
    stems = np.column_stack([shown["typical"], shown["predicted"], np.full(len(shown), np.nan)]).ravel()
    hover = [
        f"{gene}: {row.predicted:.2f} here, {row.typical:.2f} typically, AUROC {row.auroc:.2f}"
        for gene, row in zip(shown.index, shown.itertuples(), strict=True)
    ]
    predicted = points(
        shown, shown["predicted"], place, name="Predicted here", colour=ORANGE, hover=hover, size=10, opacity=1
    )
    if "spread" in shown:
        predicted["error_x"] = {"array": shown["spread"], "color": ORANGE, "thickness": 1.2, "width": 3}
    traces = [
        {
            "type": "scatter",
            "mode": "lines",
            "x": stems,
            "y": place.repeat(3),
            "line": {"color": GREY, "width": 1},
            "hoverinfo": "skip",
            "showlegend": False,
        },
        points(shown, shown["typical"], place, name="Typical line", colour=GREY, hover=hover, opacity=1),
        predicted,
    ]
    return Chart(
        f"{name}: most unusual dependencies",
        "The longer the step from grey to orange, the more this dependency stands out from the screened lines."
        + " Bars are the deviation among the folds' networks." * ("spread" in shown),
        figure(
            traces,
            x={"title": "Predicted probability of dependency", "range": [-0.02, 1.02]},
            y=named_rows(shown.index),
            height=480,
        ),
        table,
    )


def waterfall(explanation: Explanation, gene: str, name: str, pathway: str = ROOT, *, count: int = 12) -> Chart:
    """From the baseline to the prediction through the top pathways, or through the parts of one pathway."""
    parts, top = explanation.parts(pathway), pathway == ROOT
    shown, rest = parts.head(count), parts.iloc[count:]
    start = explanation.baseline if top else 0.0
    end = start + parts["contribution"].sum()
    steps = [
        (f"{'› ' * (row.kind == 'pathway')}{row.name}", key, row.contribution)
        for key, row in zip(shown.index, shown.itertuples(), strict=True)
    ]
    steps += [(f"{len(rest):,} others", "", rest["contribution"].sum())] * bool(len(rest))
    sizes = np.array([size for _, _, size in steps])
    lefts = start + sizes.cumsum() - sizes
    first, last = ([f"Baseline ({expit(start):.0%})"] * top, f"Prediction ({expit(end):.0%})" if top else "Total")
    hover = [f"{text(label)}: {size:+.3f}" for label, _, size in steps]
    bars = {
        "type": "bar",
        "orientation": "h",
        "base": lefts,
        "x": sizes,
        "y": np.arange(len(steps)) + top,
        "width": 0.75,
        "marker": {"color": [ORANGE if size > 0 else BLUE for size in sizes]},
        "hovertext": hover,
        "hovertemplate": HOVER,
        "customdata": [key for _, key, _ in steps],
    }
    labels = {
        "type": "scatter",
        "mode": "text",
        "x": np.maximum(lefts, lefts + sizes),
        "y": bars["y"],
        "text": [f" {size:+.2f}" for size in sizes],
        "textposition": "middle right",
        "hovertext": hover,
        "hovertemplate": HOVER,
        "customdata": bars["customdata"],
    }
    ends = {
        "type": "scatter",
        "mode": "markers",
        "x": [*[start] * top, end],
        "y": [*[0] * top, len(steps) + top],
        "marker": {"color": GREY, "size": 12, "symbol": "diamond"},
        "hovertemplate": "%{x:.2f}<extra></extra>",
    }
    reach = np.r_[lefts, start, end]
    margin = max(np.ptp(reach), 0.01)
    span = [reach.min() - 0.08 * margin, reach.max() + 0.3 * margin]
    rows = named_rows([*first, *(label for label, _, _ in steps), last], width=34)
    table = (
        pd.concat(
            [pd.DataFrame({"name": ["Baseline"], "kind": "baseline", "contribution": start}, ["baseline"]), parts]
        )
        if top
        else parts
    )
    return Chart(
        f"{gene} in {name}: {'why' if top else explanation.hierarchy.names[pathway]}",
        "Orange steps raise the log-odds of dependency and blue ones lower them; they add up to the last row. "
        "A pathway with several parents is shared equally among them.",
        figure(
            [bars, labels, ends],
            x={"title": "Log-odds of dependency", "range": span},
            y=rows,
            height=480,
            showlegend=False,
            shapes=[guide(x=start)],
        ),
        table.rename_axis("id"),
    )
