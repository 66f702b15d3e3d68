"""One group of lines against another."""

import pandas as pd

from biovnn_core.explain.groups import Choice, group_differences, holds_lineage, two_groups
from biovnn_core.figures.chart import Chart
from biovnn_core.figures.groups import volcano
from biovnn_core.model.model import Model


def comparison(
    model: Model,
    lines: Choice,
    against: Choice | None,
    groups: pd.DataFrame,
    *,
    druggable: bool = False,
    within_lineage: bool | None = None,
) -> tuple[Chart, list[str]]:
    """The genes that two groups need differently, and sentences on the lines that were left out."""
    group, other = two_groups(model, lines, against, groups)
    table = group_differences(model, group, other, within_lineage=within_lineage)
    chart = volcano(
        table[table["druggable"]] if druggable else table,
        f"{group.label} against {other.label}",
        within_lineage=holds_lineage(model, group, within_lineage),
        rule=group.rule,
    )
    return chart, [*group.notes, *other.notes]
