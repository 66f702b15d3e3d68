"""A user's samples against each other, and against their own screen."""

import numpy as np
import pandas as pd

from biovnn_core.figures.chart import BLUE, GREY, ORANGE, Chart, figure, guide, key, line, named_rows, points
from biovnn_core.figures.predictions import MOST_ROWS, measured_axis
from biovnn_core.figures.strips import box, jitter
from biovnn_core.figures.targets import point_labels
from biovnn_core.numerics.statistics import FDR

# A smaller difference in probability is not coloured, however steady it is.
LEAST_DIFFERENCE = 0.05
LISTED = 15


def predicted_axis(drugs: bool) -> dict[str, object]:
    """An axis of probabilities."""
    return {"title": f"Predicted probability of {'sensitivity' if drugs else 'dependency'}", "range": [-0.02, 1.02]}


def prediction_volcano(table: pd.DataFrame, title: str, *, drugs: bool = False) -> Chart:
    """The shift in predictions against its significance, from ``compare_samples``."""
    shown = table[table["caveat"] == ""]
    shift, height = shown["difference"], -np.log10(shown["p"].clip(lower=1e-300))
    found = (shown["q"] < FDR) & (shift.abs() >= LEAST_DIFFERENCE)
    word = "sensitive" if drugs else "needed"
    kinds = [
        ("No clear difference", ~found, GREY),
        (f"Less {word}", found & (shift < 0), BLUE),
        (f"More {word}", found & (shift > 0), ORANGE),
    ]
    traces = [
        points(
            shown[kept],
            shift[kept],
            height[kept],
            name=f"{name} ({kept.sum():,})",
            colour=colour,
            hover=shown.index[kept],
            size=6,
        )
        for name, kept, colour in kinds
    ]
    first = shown["score"].abs().sort_values(ascending=False).index
    reach = 1.15 * float(np.max(shift.abs().to_numpy(), initial=0.1))
    return Chart(
        title,
        f"Differences between predictions, not measurements. Coloured {'drugs' if drugs else 'genes'} differ by "
        f"{LEAST_DIFFERENCE} or more, at a false discovery rate of {FDR:.0%}. The {len(table) - len(shown):,} that are "
        "not predictable, not expressed or rest on the infiltrate are not drawn, and come last in the table.",
        figure(
            traces,
            x={"title": "Mean predicted probability in the group, less that in the other", "range": [-reach, reach]},
            y={"title": "−log₁₀ p (Mann-Whitney test)"},
            shapes=[guide(x=0)],
            showlegend=True,
            annotations=point_labels(shift[first], height[first], gaps=(0.27 * reach, 0.05 * height.max())),
        ),
        table,
    )


def target_by_group(predicted: pd.Series, groups: pd.Series, typical: float, *, drugs: bool = False) -> Chart:
    """One target's prediction for every sample, in a row for each group."""
    table = pd.DataFrame({"group": groups, "predicted": predicted}).rename_axis("sample")
    pooled = groups.where(groups.isin(groups.value_counts().index[:MOST_ROWS]), "Other")
    summary = predicted.groupby(pooled).agg(["median", "size"]).sort_values("median", ascending=False)
    place = summary.index.get_indexer(pooled) + jitter(len(pooled))
    hover = [f"{sample}: {value:.2f}" for sample, value in predicted.items()]
    traces = [box(predicted[pooled == name], row) for row, name in enumerate(summary.index)]
    return Chart(
        f"{predicted.name} by {groups.name}",
        "Each point is a sample's prediction. The dotted line is the mean of the screened cell lines.",
        figure(
            [
                *traces,
                points(table, predicted, place, name="Samples", colour=ORANGE, hover=hover, opacity=0.65, size=6),
                key("Mean of the screened cell lines", dash="dot"),
            ],
            x=predicted_axis(drugs),
            y=named_rows([f"{name} ({size})" for name, size in summary["size"].items()], width=24),
            height=max(420, 90 + 22 * len(summary)),
            shapes=[guide(x=typical)],
        ),
        table.sort_values("predicted", ascending=False),
    )


def leading_targets(table: pd.DataFrame, title: str, caption: str, *, drugs: bool = False) -> Chart:
    """The first rows of ``standing_out``: a sample's predictions beside its cohort's and the cell lines'."""
    shown = table[table["caveat"] == ""].head(LISTED)
    place, ends = np.arange(len(shown)), shown[["predicted", "in_cohort", "typical"]]
    spans = np.c_[ends.min(axis="columns"), ends.max(axis="columns"), np.full(len(shown), np.nan)]
    traces = [line(spans.ravel(), np.repeat(place, 3))]
    for column, name, colour, symbol in [
        ("typical", "Cell lines", GREY, "square"),
        ("in_cohort", "Other samples", BLUE, "diamond"),
        ("predicted", "This sample", ORANGE, "circle"),
    ]:
        hover = [f"{target}, {name.lower()}: {value:.2f}" for target, value in shown[column].items()]
        traces.append(points(shown, shown[column], place, name=name, colour=colour, hover=hover, symbol=symbol, size=9))
    return Chart(title, caption, figure(traces, x=predicted_axis(drugs), y=named_rows(shown.index), height=440), table)


def screen_overlay(table: pd.DataFrame, sample: str, label: str, cut: float | None) -> Chart:
    """A sample's own screen against its predictions, from ``OwnScreen.against_predictions``."""
    (heights, axis), picked = measured_axis(table, label), table["picked"]
    kinds = [
        ("Other targets", ~picked, GREY, 0.35, 4),
        ("Picked, and not needed", picked & ~table["dependent"], BLUE, 0.9, 9),
        ("Picked, and needed", picked & table["dependent"], ORANGE, 0.9, 9),
    ]
    x = table["predicted"]
    traces = [
        points(
            table[kept],
            x[kept],
            heights[kept],
            name=f"{name} ({kept.sum():,})",
            colour=colour,
            hover=table.index[kept],
            opacity=opacity,
            size=size,
        )
        for name, kept, colour, opacity, size in kinds
    ]
    return Chart(
        f"{sample}: its screen against its predictions",
        "Picks are the screened targets that lead this sample's ranking. They were chosen without the screen.",
        figure(
            traces,
            x=predicted_axis(drugs=False),
            y=axis,
            height=480,
            shapes=[] if cut is None else [guide(y=cut)],
            annotations=point_labels(x[picked], heights[picked], gaps=(0.06, 0.05 * np.ptp(heights)), count=20),
            showlegend=True,
        ),
        table,
    )
