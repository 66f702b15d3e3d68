"""One group against another."""

import numpy as np
import pandas as pd

from biovnn_core.figures.chart import BLUE, GREY, ORANGE, Chart, figure, guide, points
from biovnn_core.figures.targets import point_labels
from biovnn_core.numerics.statistics import FDR


def volcano(
    table: pd.DataFrame, title: str, *, within_lineage: bool = False, rule: str = "", drugs: bool = False
) -> Chart:
    """Effect size against significance, from ``compare_group``. ``rule`` says how the group was chosen."""
    tested = table.dropna(subset="p").sort_values("p")
    height = -np.log10(tested["p"].clip(lower=1e-300))
    found, more = tested["q"] < FDR, tested["difference"] > 0
    traces, word = [], "sensitive" if drugs else "needed"
    for name, kept, colour in [
        ("No difference", ~found, GREY),
        (f"Less {word}", found & ~more, BLUE),
        (f"More {word}", found & more, ORANGE),
    ]:
        rows, name = tested[kept], f"{name} ({kept.sum():,})"
        if colour == GREY:
            # Most of a whole screen lies on top of itself, and would only slow the page.
            rows = rows[
                ~pd.DataFrame({"x": (2 * rows["difference"]).round(2), "y": height[kept].round(1)}).duplicated()
            ]
        traces.append(
            points(rows, rows["difference"], height[rows.index], name=name, colour=colour, hover=rows.index, size=6)
        )
    held = "Lineage is held equal: the difference is a mean over lineages." if within_lineage else ""
    caption = (
        "Measured responses, not predictions. The first group is more often sensitive to the drugs on the right"
        if drugs
        else "Measured dependencies, not predictions. Genes to the right are needed more often in the first group"
    )
    caption += f"; coloured ones pass a false discovery rate of {FDR:.0%}."
    called = "Sensitive" if drugs else "Dependent"
    return Chart(
        title,
        " ".join(filter(None, [rule, held, caption])),
        figure(
            traces,
            x={"title": f"{called} share in the group, less that in the other", "range": [-1.05, 1.05]},
            y={
                "title": "−log₁₀ p (exact test within lineages)" if within_lineage else "−log₁₀ p (Fisher's exact test)"
            },
            shapes=[guide(x=0)],
            showlegend=True,
            annotations=point_labels(tested["difference"][found], height[found], gaps=(0.15, 0.06 * height.max())),
        ),
        table,
    )
