"""One group of lines against another."""

from dataclasses import replace

import pandas as pd

from biovnn_core.explain.drugs import one_screen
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
    drugs: bool | None = None,
    within_lineage: bool | None = None,
) -> tuple[Chart, list[str]]:
    """The genes that two groups need differently, and sentences on the lines that were left out.

    ``drugs`` keeps only the drugs, or only the genes. By default the table has both, and the figure the genes.
    """
    group, other = two_groups(model, lines, against, groups)
    table = group_differences(model, group, other, within_lineage=within_lineage)
    shown = one_screen(model, table, drugs=bool(drugs))
    are_drugs = shown.index[0] in model.measured.drugs
    chart = volcano(
        shown[shown["druggable"]] if druggable and not are_drugs else shown,
        f"{group.label} against {other.label}",
        within_lineage=holds_lineage(model, group, within_lineage),
        rule=group.rule,
        drugs=are_drugs,
    )
    if drugs is None and not druggable:
        chart = replace(chart, table=table)
    return chart, [*group.notes, *other.notes]
