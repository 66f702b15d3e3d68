"""Views of all targets, and of one's predictions, biomarkers and drugs."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.explain.features import expression_against_dependency, feature_importance
from biovnn_core.explain.lines import line_predictions, lineages, lines_to_test
from biovnn_core.figures import predictions
from biovnn_core.figures.chart import Chart, Table
from biovnn_core.figures.targets import target_map
from biovnn_core.model.model import Model
from biovnn_core.reference.genes import approved
from biovnn_core.training.selection import SELECTIVE_RANGE


def targets(model: Model, words: Sequence[str], *, selective: bool, predictable: bool, druggable: bool) -> Chart:
    """The targets that pass some filters and, if there are ``words``, have one in their name or among their drugs."""
    table = model.targets.sort_values("auroc_low", ascending=False)
    if selective:
        table = table[table["dependent_share"].between(*SELECTIVE_RANGE)]
    if predictable:
        table = table[table["predictable"]]
    if druggable:
        table = table[table["druggable"]]
    if words:
        mentioned = (table.index + " " + table["drugs"]).str.contains("|".join(map(re.escape, words)), case=False)
        table = table[mentioned | table.index.isin(approved(words))]
    if table.empty:
        raise InputError("No target fits the search and the filters.")
    return target_map(table)


def by_group(model: Model, gene: str, groups: pd.Series | None = None) -> Chart:
    """Held-out predictions by lineage or other ``groups``. Its table has every line."""
    return predictions.predictions_by_group(
        line_predictions(model, gene), gene, lineages(model) if groups is None else groups
    )


def against_measured(model: Model, gene: str) -> Chart:
    """Held-out predictions beside the measurements."""
    return predictions.predicted_against_measured(line_predictions(model, gene), gene, model.measured.label)


def untested(model: Model, gene: str) -> Chart:
    """The lines that were never screened for the gene."""
    chart = predictions.lines_to_test_chart(lines_to_test(model, gene), gene, model.targets.at[gene, "dependent_share"])
    return chart if len(chart.table) else replace(chart, caption=f"Every line has been screened for {gene}.")


def biomarkers(model: Model, gene: str) -> Chart:
    """The genes that the predictions rest on."""
    return predictions.importance_bars(feature_importance(model, gene), gene)


def expression(model: Model, gene: str, feature: str | None = None, groups: pd.Series | None = None) -> Chart:
    """A gene's expression, by default the first biomarker's, against the dependency."""
    feature = feature or feature_importance(model, gene).index[0]
    table = expression_against_dependency(model, gene, feature)
    return predictions.expression_chart(table, gene, feature, model.measured.label, groups)


def drugs(model: Model, gene: str) -> Table:
    """What DGIdb lists, approved drugs first."""
    table = model.drugs[model.drugs["gene"] == gene].sort_values(["approved", "drug"], ascending=[False, True])
    if model.drugs.empty:
        caption = "This model has no drugs. Train with a reference folder that holds DGIdb's files."
    elif table.empty:
        caption = f"DGIdb lists no drug for {gene}."
    else:
        caption = "Interactions that DGIdb lists. A listed drug need not inhibit the gene, nor be selective for it."
    return Table(f"{gene}: drugs", caption, table, ["drug", "approved"])
