"""Views of all targets, and of one's predictions, biomarkers and drugs."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.features import EXPRESSION, MUTATION
from biovnn_core.explain.features import (
    expression_against_dependency,
    feature_importance,
    feature_tests,
    find_feature,
    is_yes_or_no,
)
from biovnn_core.explain.lines import line_predictions, lineages, lines_to_test
from biovnn_core.figures import features, predictions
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
    """The features that the predictions rest on."""
    return features.importance_bars(feature_importance(model, gene), gene)


def features_alone(model: Model, gene: str) -> Table:
    """Each feature tested alone against the measured dependency."""
    caption = (
        "No model is involved, and features that go together all pass together. Effect: the mean in dependent lines "
        "less that in the others, in standard deviations. AUROC is below 0.5 where dependent lines have less. q: the "
        "false discovery rate."
    )
    rows = feature_tests(model, gene)
    if "within_q" in rows:
        caption += " The last three columns compare only lines of one lineage."
    columns = [column for column in ["feature", *rows] if column not in ("kind", "p", "within_p")]
    return Table(f"{gene}: each feature alone", caption, rows, columns)


def expression(model: Model, gene: str, feature: str | None = None, groups: pd.Series | None = None) -> Chart:
    """A feature of any kind, by default the first biomarker, against the dependency."""
    found = find_feature(model, feature or feature_importance(model, gene).index[0])
    table, label = expression_against_dependency(model, gene, found.label), model.measured.label
    name = f"{found.name} expression" if found.kind == EXPRESSION else found.label
    title = f"{name} against {gene} dependency"
    if is_yes_or_no(model, found):
        yes, no = ("mutated", "not mutated") if found.kind == MUTATION else (f"with {name}", "without")
        rows = {yes: table[found.kind] > 0, no: table[found.kind] == 0}
        return features.status_chart(table, rows, title=title, label=label, groups=groups)
    axis = f"{name} (the training file's unit)"
    return features.amount_chart(table, found.kind, title=title, axis=axis, label=label, groups=groups)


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
