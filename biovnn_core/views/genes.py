"""Views of all targets, and of one's predictions and biomarkers."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.features import EXPRESSION, MUTATION
from biovnn_core.explain.drugs import one_screen, search_targets
from biovnn_core.explain.features import (
    expression_against_dependency,
    feature_importance,
    find_feature,
    is_yes_or_no,
)
from biovnn_core.explain.lines import line_predictions, lineages, lines_to_test
from biovnn_core.explain.marginals import feature_tests
from biovnn_core.explain.terms import terms_of
from biovnn_core.figures import features, predictions
from biovnn_core.figures.chart import Chart, Table
from biovnn_core.figures.targets import target_map
from biovnn_core.figures.values import values_against_measured
from biovnn_core.model.model import Model
from biovnn_core.training.selection import SELECTIVE_RANGE


def targets(
    model: Model, words: Sequence[str], *, selective: bool, predictable: bool, druggable: bool, drugs: bool = False
) -> Chart:
    """The genes, or the ``drugs``, that pass some filters. With ``words``, whichever of both these find, best first."""
    by_value = drugs or model.has_values.all()
    table = model.targets.sort_values("pearson_r" if by_value else "auroc_low", ascending=False)
    table = table.loc[search_targets(model, words)] if words else one_screen(model, table, drugs=drugs)
    if selective:
        table = table[table["dependent_share"].between(*SELECTIVE_RANGE)]
    if predictable:
        table = table[table["predictable"]]
    if druggable:
        table = table[table["druggable"] | table.index.isin(model.measured.drugs)]
    if table.empty:
        raise InputError("No target fits the search and the filters.")
    drawn = one_screen(model, table, drugs=table.index[0] in model.measured.drugs)
    chart = target_map(drawn, terms_of(model, drawn.index[0]).unit)
    if len(drawn) < len(table):
        chart = replace(chart, caption=f"{chart.caption} Genes and drugs have other units: the table has both.")
    return replace(chart, table=table)


def by_group(model: Model, gene: str, groups: pd.Series | None = None) -> Chart:
    """Held-out predictions by lineage or other ``groups``. Its table has every line."""
    return predictions.predictions_by_group(
        line_predictions(model, gene), gene, terms_of(model, gene), lineages(model) if groups is None else groups
    )


def against_measured(model: Model, gene: str) -> Chart:
    """Held-out predictions beside the measurements."""
    lines, terms = line_predictions(model, gene), terms_of(model, gene)
    if not model.has_values[gene]:
        return predictions.predicted_against_measured(lines, gene, terms)
    scale = model.measured.scale_of(gene)
    return values_against_measured(predictions.tested(lines), gene, scale, terms, model.targets.loc[gene])


def untested(model: Model, gene: str) -> Chart:
    """The lines that were never screened for the target."""
    typical = model.targets.at[gene, "mean_value" if model.has_values[gene] else "dependent_share"]
    chart = predictions.lines_to_test_chart(lines_to_test(model, gene), gene, terms_of(model, gene), typical)
    return chart if len(chart.table) else replace(chart, caption=f"Every line has been screened for {gene}.")


def biomarkers(model: Model, gene: str) -> Chart:
    """The features that the predictions rest on."""
    return features.importance_bars(feature_importance(model, gene), gene)


def features_alone(model: Model, gene: str) -> Table:
    """Each feature tested alone against the measured dependency."""
    called = terms_of(model, gene).yes
    caption = (
        f"No model is involved, and features that go together all pass together. Effect: the mean in {called} lines "
        f"less that in the others, in standard deviations. AUROC is below 0.5 where {called} lines have less. q: the "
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
    table, terms = expression_against_dependency(model, gene, found.label), terms_of(model, gene)
    name = f"{found.name} expression" if found.kind == EXPRESSION else found.label
    title = f"{name} against {gene} {terms.noun}"
    if is_yes_or_no(model, found):
        yes, no = ("mutated", "not mutated") if found.kind == MUTATION else (f"with {name}", "without")
        rows = {yes: table[found.kind] > 0, no: table[found.kind] == 0}
        return features.status_chart(table, rows, title=title, terms=terms, groups=groups)
    axis = f"{name} (the training file's unit)"
    return features.amount_chart(table, found.kind, title=title, axis=axis, terms=terms, groups=groups)
