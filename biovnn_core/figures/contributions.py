"""One line's dependencies, and one prediction taken apart."""

import numpy as np
import pandas as pd
from scipy.special import expit

from biovnn_core.explain.contributions import Explanation
from biovnn_core.figures.chart import BLUE, GREY, HOVER, ORANGE, Chart, figure, guide, line, named_rows, points, text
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
    caption = "The longer the step from grey to orange, the more this dependency stands out from the screened lines."
    if "spread" in shown:
        caption += " Bars are the deviation among the folds' networks."
        predicted["error_x"] = {"array": shown["spread"], "color": ORANGE, "thickness": 1.2, "width": 3}
    traces = [
        line(stems, place.repeat(3)),
        points(shown, shown["typical"], place, name="Typical line", colour=GREY, hover=hover, opacity=1),
        predicted,
    ]
    return Chart(
        f"{name}: most unusual dependencies",
        caption,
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
    parts = explanation.parts(pathway)
    steps = parts.head(count).reset_index()
    steps["name"] = steps["name"].mask(steps["kind"] == "pathway", "› " + steps["name"])
    if len(rest := parts.iloc[count:]):
        steps.loc[count] = {"id": "", "name": f"{len(rest):,} others", "contribution": rest["contribution"].sum()}
    steps, sizes = steps.set_index("id"), steps["contribution"].to_numpy(float)
    start = explanation.baseline if pathway == ROOT else 0.0
    end, lefts = start + sizes.sum(), start + sizes.cumsum() - sizes
    if pathway == ROOT:
        topic, names = "why", [f"Baseline ({expit(start):.0%})", *steps["name"], f"Prediction ({expit(end):.0%})"]
        ends, place = {0: start, len(steps) + 1: end}, 1 + np.arange(len(steps))
        baseline = pd.DataFrame({"name": "Baseline", "kind": "baseline", "contribution": start}, ["baseline"])
        parts = pd.concat([baseline, parts])
    else:
        topic, names = explanation.hierarchy.names[pathway], [*steps["name"], "Total"]
        ends, place = {len(steps): end}, np.arange(len(steps))
    hover = [f"{text(label)}: {size:+.3f}" for label, size in zip(steps["name"], sizes, strict=True)]
    shared = {"y": place, "hovertext": hover, "hovertemplate": HOVER, "customdata": list(steps.index)}
    colours = [ORANGE if size > 0 else BLUE for size in sizes]
    bars = {"type": "bar", "orientation": "h", "base": lefts, "x": sizes, "width": 0.75, "marker": {"color": colours}}
    labels = {
        "type": "scatter",
        "mode": "text",
        "x": np.maximum(lefts, lefts + sizes),
        "text": [f" {size:+.2f}" for size in sizes],
        "textposition": "middle right",
    }
    diamonds = {
        "type": "scatter",
        "mode": "markers",
        "x": list(ends.values()),
        "y": list(ends),
        "marker": {"color": GREY, "size": 12, "symbol": "diamond"},
        "hovertemplate": "%{x:.2f}<extra></extra>",
    }
    reach = np.r_[lefts, start, end]
    margin = max(np.ptp(reach), 0.01)
    span = [reach.min() - 0.08 * margin, reach.max() + 0.3 * margin]
    return Chart(
        f"{gene} in {name}: {topic}",
        "Orange steps raise the log-odds of dependency and blue ones lower them; they add up to the last row. "
        "A pathway with several parents is shared equally among them.",
        figure(
            [shared | bars, shared | labels, diamonds],
            x={"title": "Log-odds of dependency", "range": span},
            y=named_rows(names, width=34),
            height=480,
            showlegend=False,
            shapes=[guide(x=start)],
        ),
        parts.rename_axis("id"),
    )
