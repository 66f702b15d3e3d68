"""Reaction partners against a pathway's other genes (the paper's Fig. 6)."""

import pandas as pd

from biovnn_core.explain.reactions import MEASURE_NAMES, OTHER, PARTNER, TARGET, Measure
from biovnn_core.figures.chart import BLUE, GREEN, ORANGE, Chart, bars, figure, named_rows, points, text
from biovnn_core.figures.strips import box, jitter

LABELLED = 3


def partner_chart(table: pd.DataFrame, gene: str, test: pd.Series, measure: Measure) -> Chart:
    """``pathway_importance`` by role, with the pathway's row of ``partner_tests``."""
    traces = []
    names: list[str] = []
    for role, colour in [(TARGET, GREEN), (PARTNER, ORANGE), (OTHER, BLUE)]:
        rows = table[table["role"] == role]
        if rows.empty:
            continue
        place = len(names)
        hover = [f"{other}: {shared[:120]}" if shared else other for other, shared in rows["reactions"].items()]
        trace = points(
            rows, rows["importance"], place + jitter(len(rows)), name=role, colour=colour, hover=hover, size=9
        )
        labels = [text(other) if rank < LABELLED else "" for rank, other in enumerate(rows.index)]
        traces.append(
            trace | {"mode": "markers+text", "text": labels, "textposition": "middle right", "cliponaxis": False}
        )
        if role != TARGET:
            traces.append(box(rows["importance"], place))
        names.append(gene if role == TARGET else f"{role}s ({len(rows)})")
    reach = table["importance"].max() or 1
    return Chart(
        f"{gene}: importance of the genes in {test['name']}",
        "Further right matters more to the model, which was never told of reactions. Partners above the others: "
        "one-sided "
        f"Mann-Whitney p = {test['paper_p']:.2g}; with the model's accuracy for {gene} taken into account, q = "
        f"{test['q']:.2g}.",
        figure(
            traces,
            x={"title": MEASURE_NAMES[measure], "range": [-0.02 * reach, 1.15 * reach]},
            y=named_rows(names),
            height=380,
            showlegend=False,
        ),
        table,
    )


def candidate_chart(table: pd.DataFrame, gene: str, measure: Measure, *, count: int = 15) -> Chart:
    """The first of ``candidate_partners``."""
    shown = table.head(count)
    traces = bars(shown["importance"], {OTHER: (slice(None), BLUE)}, shown["name"])
    return Chart(
        f"{gene}: candidate new partners",
        "Genes that share a pathway with the target but no known reaction, and that the model leans on most. They "
        "are leads, not findings.",
        figure(traces, x={"title": MEASURE_NAMES[measure]}, y=named_rows(shown.index), height=380),
        table,
    )
