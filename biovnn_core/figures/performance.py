"""Accuracy, training and controls (the paper's Figs. 2 and 3)."""

from collections.abc import Mapping
from itertools import cycle

import pandas as pd

from biovnn_core.common.progress import Epoch
from biovnn_core.evaluation.report import METHOD_NAMES
from biovnn_core.figures.chart import BLUE, GREY, GUIDE, ORANGE, PALETTE, Chart, figure, line, named_rows, points
from biovnn_core.figures.strips import jitter

CURVES = {
    "roc": (
        "ROC curve",
        "False positive rate",
        "True positive rate",
        "All held-out pairs together; nearer the top left is better. Most of it comes from knowing which genes are "
        "usually essential, as the gene mean shows.",
    ),
    "precision_recall": (
        "Precision and recall",
        "Recall",
        "Precision",
        "All held-out pairs together; nearer the top right is better.",
    ),
    "calibration": (
        "Calibration",
        "Predicted probability",
        "Share that were dependent",
        "On the dotted line, a prediction of 30% comes true three times in ten.",
    ),
}
SCORE_NAMES = {
    "per_gene_auroc": "Per-gene AUROC",
    "pearson_r": "Pearson r",
    "drug_auroc": "Per-drug AUROC",
    "drug_pearson_r": "Per-drug Pearson r",
    "pooled_auroc": "Pooled AUROC",
    "pooled_auprc": "Pooled AUPRC",
    "brier": "Brier score",
    "epochs": "Epochs to converge",
    "parameters": "Parameters",
}
DIAGONAL = {"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1, "line": GUIDE}


def curve_chart(curves: pd.DataFrame, curve: str) -> Chart:
    """One of ``CURVES`` for each method of an evaluation's ``curves``."""
    title, x, y, caption = CURVES[curve]
    table = curves[curves["curve"] == curve]
    traces, mode = [], "lines+markers" if curve == "calibration" else "lines"
    for (method, rows), colour in zip(table.groupby("method", sort=False), cycle([*PALETTE, GREY]), strict=False):
        width, layer = (3, 1) if method == "model" else (1.4, 0)
        trace = line(rows["x"], rows["y"], name=METHOD_NAMES.get(method, method), colour=colour, width=width)
        traces.append(trace | {"mode": mode, "zorder": layer})
    axes = [{"title": name, "range": [-0.01, 1.01]} for name in (x, y)]
    shapes = [] if curve == "precision_recall" else [DIAGONAL]
    return Chart(title, caption, figure(traces, x=axes[0], y=axes[1], shapes=shapes), table.set_index("method"))


def gene_comparison(genes: pd.DataFrame, method: str) -> Chart:
    """Each scored target's AUROC beside a baseline's, from an evaluation's ``genes``."""
    table = genes.loc[genes["scored"], ["auroc", f"{method}_auroc"]]
    ours, theirs = (column for _, column in table.items())
    axes = [{"title": f"{name}: AUROC", "range": [0.3, 1.01]} for name in (METHOD_NAMES[method], METHOD_NAMES["model"])]
    trace = points(table, theirs, ours, name="", colour=ORANGE, hover=table.index, size=5, opacity=0.6)
    return Chart(
        "Gene by gene",
        "Each point is a target; above the dotted line this model is better, as it is for "
        f"{(ours > theirs).mean():.0%} of them.",
        figure([trace], x=axes[0], y=axes[1], shapes=[DIAGONAL]),
        table,
    )


def value_comparison(genes: pd.DataFrame) -> Chart:
    """Each target's Pearson r beside that of ridge, from an evaluation's ``genes``."""
    table = genes[["pearson_r", "ridge_pearson_r"]].dropna()
    ours, theirs = (column for _, column in table.items())
    axes = [{"title": f"{METHOD_NAMES[method]}: Pearson r", "range": [-0.2, 1.01]} for method in ("ridge", "model")]
    trace = points(table, theirs, ours, name="", colour=ORANGE, hover=table.index, size=5, opacity=0.6)
    return Chart(
        "Predicted values, target by target",
        f"Above the dotted line this model is better, as it is for {(ours > theirs).mean():.0%} of the targets.",
        figure([trace], x=axes[0], y=axes[1], shapes=[DIAGONAL]),
        table,
    )


def fold_chart(folds: pd.DataFrame, score: str) -> Chart:
    """A score of each fold's network, by model, from ``fold_scores`` or ``later_release``."""
    traces = [
        points(
            rows,
            rows[score],
            place + jitter(len(rows), reach=0.2),
            name=str(name),
            colour=PALETTE[place % len(PALETTE)],
            hover="Fold " + rows["fold"].astype(str),
            size=10,
        )
        for place, (name, rows) in enumerate(folds.groupby("model", sort=False))
    ]
    axis = {"title": SCORE_NAMES[score], "type": "log" if score == "parameters" else "linear"}
    return Chart(
        f"{SCORE_NAMES[score]} by model",
        "Each point is one fold's network. Models differ if their points lie apart by more than they scatter.",
        figure(traces, x=axis, y=named_rows(folds["model"].unique()), height=130 + 50 * len(traces), showlegend=False),
        folds.set_index("model"),
    )


def loss_chart(history: Mapping[int, list[Epoch]]) -> Chart:
    """Training and validation loss by epoch, for each fold."""
    table = pd.DataFrame([{"fold": fold + 1, **vars(epoch)} for fold, epochs in history.items() for epoch in epochs])
    traces = [
        line(rows["epoch"], rows[column], name=name, colour=colour, width=1.4)
        | {"mode": "lines+markers", "marker": {"size": 4}, "legendgroup": name, "showlegend": place == 0}
        for place, (_, rows) in enumerate(table.groupby("fold"))
        for name, column, colour in [("Training", "training_loss", BLUE), ("Validation", "validation_loss", ORANGE)]
    ]
    return Chart(
        "Loss by epoch",
        "A pair of curves for each fold. A fold stops when its validation loss has not fallen for a few epochs.",
        figure(traces, x={"title": "Epoch"}, y={"title": "Class-weighted cross-entropy"}, height=320),
        table.set_index("fold"),
    )


def weight_chart(table: pd.DataFrame) -> Chart:
    """The histograms of ``weight_distribution``."""
    traces = [
        line(rows["weight"], rows["density"], name=name, colour=colour, width=2, shape="hvh")
        for (name, rows), colour in zip(table.groupby("model", sort=False), cycle(PALETTE), strict=False)
    ]
    return Chart(
        "First-layer weights",
        "A tall peak at zero means that most of a network's connections go unused.",
        figure(traces, x={"title": "Weight on an expression z-score"}, y={"title": "Density"}, showlegend=True),
        table.set_index("model"),
    )


def cluster_chart(table: pd.DataFrame) -> Chart:
    """How many of ``gene_clusters`` match a pathway, beside random groups."""
    counts = [int(table["significant"].sum()), int(table["by_chance"].sum())]
    trace = {"type": "bar", "orientation": "h", "x": counts, "y": [0, 1], "marker": {"color": [ORANGE, GREY]}}
    return Chart(
        "Does the dense network rediscover pathways?",
        f"Of {len(table):,} groups of genes with similar weights, {counts[0]} overlap a pathway, against {counts[1]} "
        "random groups of the same sizes.",
        figure(
            [trace],
            x={"title": "Groups that overlap a pathway (q < 0.1)", "rangemode": "nonnegative"},
            y=named_rows(["By dense weights", "At random"]),
            height=200,
        ),
        table,
    )
