"""One group against another."""

import numpy as np
import pandas as pd

from biovnn_core.figures.chart import BLUE, GREY, ORANGE, Chart, figure, guide, points
from biovnn_core.figures.targets import point_labels
from biovnn_core.numerics.statistics import FDR


def volcano(table: pd.DataFrame, title: str) -> Chart:
    """Effect size against significance, from ``compare_group``."""
    tested = table.dropna(subset="p").sort_values("p")
    height = -np.log10(tested["p"].clip(lower=1e-300))
    found, more = tested["q"] < FDR, tested["difference"] > 0
    traces = []
    for name, kept, colour in [
        ("No difference", ~found, GREY),
        ("Less needed", found & ~more, BLUE),
        ("More needed", found & more, ORANGE),
    ]:
        rows, name = tested[kept], f"{name} ({kept.sum():,})"
        traces.append(
            points(rows, rows["difference"], height[kept], name=name, colour=colour, hover=rows.index, size=6)
        )
    return Chart(
        title,
        "Measured dependencies, not predictions. Genes to the right are needed more often in the first group; coloured "
        f"ones pass a false discovery rate of {FDR:.0%}.",
        figure(
            traces,
            x={"title": "Dependent share in the group, less that in the other", "range": [-1.05, 1.05]},
            y={"title": "−log₁₀ p (Fisher's exact test)"},
            shapes=[guide(x=0)],
            showlegend=True,
            annotations=point_labels(tested["difference"][found], height[found], gaps=(0.15, 0.06 * height.max())),
        ),
        table,
    )
