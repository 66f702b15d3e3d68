"""One line's dependencies, and one prediction taken apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from biovnn_core.architectures.base import PATHWAY
from biovnn_core.explain.contributions import BASELINE, Explanation
from biovnn_core.figures.chart import (
    BLUE,
    GREY,
    HOVER,
    ORANGE,
    Chart,
    figure,
    guide,
    key,
    line,
    named_rows,
    points,
    text,
)
from biovnn_core.figures.values import DEVIATION, deviation_bars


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
    traces = [
        line(stems, place.repeat(3)),
        points(shown, shown["typical"], place, name="Typical line", colour=GREY, hover=hover, opacity=1),
        predicted,
    ]
    if "spread" in shown:
        caption += " Bars are the deviation among the folds' networks."
        predicted["error_x"] = deviation_bars(shown, ORANGE)
        traces.append(key(DEVIATION, colour=ORANGE))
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


def waterfall(
    explanation: Explanation, gene: str, name: str, path: Sequence[str] = (), *, noun: str = "dependency"
) -> Chart:
    """From the baseline through the drivers and the cell state to the prediction, or what a ``path`` of bars opens to.

    A bar's ``customdata`` is its id after a slash if it opens, and else the feature that it stands for.
    """
    level = explanation.open(path)
    steps, parts = level.steps, level.parts.drop(columns="opens")
    names = list(steps["name"].mask(steps["opens"], "› " + steps["name"]))
    sizes = steps["contribution"].to_numpy(float)
    hover = [f"{text(label)}: {size:+.3f}" for label, size in zip(steps["name"], sizes, strict=True)]
    start = 0.0 if path else explanation.baseline
    end, lefts = start + sizes.sum(), start + sizes.cumsum() - sizes
    if path:
        names, ends, place = [*names, f"Total ({end:+.2f})"], {len(steps): end}, np.arange(len(steps))
    else:
        names = [f"Baseline ({expit(start):.0%})", *names, f"Prediction ({expit(end):.0%})"]
        ends, place = {0: start, len(steps) + 1: end}, 1 + np.arange(len(steps))
        baseline = pd.DataFrame({"name": "Baseline", "kind": BASELINE, "contribution": start}, [BASELINE])
        parts = pd.concat([baseline, parts])
    ids = [f"/{key}" if opens else key.removeprefix("driver:") for key, opens in steps["opens"].items()]
    shared = {"y": place, "hovertext": hover, "hovertemplate": HOVER, "customdata": ids}
    colours = [ORANGE if size > 0 else BLUE for size in sizes]
    bars = {"type": "bar", "orientation": "h", "base": lefts, "x": sizes, "width": 0.75, "marker": {"color": colours}}
    digits = 2 if np.abs(sizes).max(initial=0) >= 0.1 else 3
    labels = {
        "type": "scatter",
        "mode": "text",
        "x": np.maximum(lefts, lefts + sizes),
        "text": [f" {size:+.{digits}f}" for size in sizes],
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

    def drawn(labelled: list[str]) -> dict[str, Any]:
        return figure(
            [shared | bars, shared | labels, diamonds],
            x={"title": f"Log-odds of {noun}", "range": span},
            y=named_rows(labelled, width=44),
            height=min(480, 80 + 44 * len(names)),
            showlegend=False,
            shapes=[guide(x=start)],
        )

    return Chart(
        f"{gene} in {name}: {' › '.join(level.names[-2:]) or 'why'}",
        _caption(explanation, steps, noun, path),
        drawn(names),
        parts.rename_axis("id"),
        # On paper no bar opens.
        for_print=lambda *_: drawn([each.removeprefix("› ") for each in names]),
    )


def _caption(explanation: Explanation, steps: pd.DataFrame, noun: str, path: Sequence[str]) -> str:
    sentences = [f"Orange steps raise the log-odds of {noun} and blue ones lower them; they add up to the last row."]
    if explanation.drivers is not None and not path:
        sentences.append(
            "The drivers are those of the network that made this prediction; a hint has a probability below 0.5. "
            "Cell state is the sum of all genes' small effects."
        )
    if steps["name"].str.contains("not measured").any() and explanation.inferred:
        sentences.append("A genotype that was not measured is inferred from expression, not taken for wild type.")
    if (steps["kind"] == PATHWAY).any() or set(path) & set(explanation.hierarchy.names):
        sentences.append("A pathway with several parents is shared equally among them.")
    return " ".join(sentences)
