"""One group of lines against another."""

import pandas as pd

from biovnn_core.explain.groups import Choice, group_differences, two_groups
from biovnn_core.figures.chart import Chart
from biovnn_core.figures.groups import volcano
from biovnn_core.model.model import Model


def comparison(
    model: Model, lines: Choice, against: Choice | None, groups: pd.DataFrame, *, druggable: bool = False
) -> tuple[Chart, list[str]]:
    """The targets that two groups need differently, and sentences on the lines that were left out."""
    group, other = two_groups(model, lines, against, groups)
    table = group_differences(model, group, other)
    chart = volcano(table[table["druggable"]] if druggable else table, f"{group.label} against {other.label}")
    return chart, [*group.notes, *other.notes]
