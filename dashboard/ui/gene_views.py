"""The views of the Gene page."""

import streamlit as st

from biovnn_core.common.errors import InputError
from biovnn_core.explain import features, lines, states
from biovnn_core.explain.pathways import rank_pathways, telling_pathways
from biovnn_core.explain.separation import separation
from biovnn_core.figures import pathways as pathway_figures
from biovnn_core.figures import predictions as prediction_figures
from biovnn_core.model.model import Model
from biovnn_core.storage import store

from ui import address, charts, models, pickers, tables
from ui.models import cached

OPENS_LINE = "Click a point to open that line."
BY_CLASS = "dependency"
LISTED_FEATURES = 200


def open_line(line: str) -> None:
    """Go to a line's page."""
    address.go("cell_line", line=line)


def predictions(model: Model, gene: str) -> None:
    """Held-out predictions beside the measurements."""
    table = lines.line_predictions(model, gene)
    left, right = st.columns([3, 2], gap="medium")
    with right:
        chart = prediction_figures.predicted_against_measured(table, gene, model.measured.label)
        charts.show(chart, model.provenance, key="measured", on_click=open_line, hint=OPENS_LINE)
        groups = pickers.grouping(model, "Rows of the chart on the left", key="rows")
    with left:
        chart = prediction_figures.predictions_by_group(table, gene, groups)
        charts.show(chart, model.provenance, key="by_group", on_click=open_line, hint=OPENS_LINE)
    if not address.switch("Show all lines as a table", "table"):
        return
    columns = ["name", "lineage", "status", "predicted", "measured"]
    table = table.sort_values(["status", "predicted"], ascending=[True, False])
    tables.show(table, model.provenance, title=f"{gene} predictions", key="lines", columns=columns, on_click=open_line)


def pathways(model: Model, gene: str) -> None:
    """Pathways ranked, one's states by class, and the gene's own against the others."""
    seeds = [models.named(name) for name in store.other_seeds(model.manifest)]
    ranked = cached(rank_pathways, model, gene, seeds=seeds)
    left, right = st.columns(2, gap="medium")
    with left:
        pathway = pickers.pathway(model, list(ranked.index))
    with right:
        groups = pickers.grouping(model, "Colour and stratify by", none=BY_CLASS)
    tests = cached(separation, model, gene) if groups is None else separation(model, gene, within=groups)

    def open_pathway(pathway: str) -> None:
        address.go(pathway=pathway)

    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(
            pathway_figures.pathway_ranking(ranked, gene),
            model.provenance,
            key="ranking",
            on_click=open_pathway,
            hint="Click a bar to see its states.",
        )
    with right:
        chart = pathway_figures.state_plot(
            states.pathway_states(model, gene, pathway), gene, tests.loc[pathway], groups
        )
        charts.show(chart, model.provenance, key="states", on_click=open_line, hint=OPENS_LINE)
    if tests["own"].any():
        charts.show(pathway_figures.own_against_others(tests, gene), model.provenance, key="own", on_click=open_pathway)
    if not address.switch("Show all pathways as a table", "table"):
        return
    table = ranked.assign(separation_q=tests["q"], within_q=tests["within_q"])
    columns = ["name", "genes", "own", "evidence", "q", "fold_agreement", "seed_agreement", "separation_q", "within_q"]
    tables.show(
        table, model.provenance, title=f"{gene} pathways", key="pathways", columns=columns, on_click=open_pathway
    )


def heat_map(model: Model, gene: str) -> None:
    """The gene's pathways by lines."""
    table = cached(states.state_map, model, gene, telling_pathways(cached(rank_pathways, model, gene, seeds=[])))
    charts.show(
        pathway_figures.heat_map(table, gene, model.hierarchy.names),
        model.provenance,
        key="heat_map",
        on_click=lambda pathway: address.go(view="pathways", pathway=pathway),
        hint="Click a row to see its states.",
    )


def biomarkers(model: Model, gene: str) -> None:
    """The genes that the prediction rests on, and any gene's expression against the dependency."""
    importance = features.feature_importance(model, gene)
    left, right = st.columns([2, 3], gap="medium")
    with left:
        feature = pickers.feature(model, list(importance.index[:LISTED_FEATURES]))
        charts.show(
            prediction_figures.importance_bars(importance, gene),
            model.provenance,
            key="importance",
            on_click=lambda name: address.go(feature=name),
            hint="Click a bar to plot it.",
        )
    with right:
        groups = pickers.grouping(model, "Colour by", none=BY_CLASS)
        table = features.expression_against_dependency(model, gene, feature)
        chart = prediction_figures.expression_chart(table, gene, feature, model.measured.label, groups)
        charts.show(chart, model.provenance, key="expression", on_click=open_line, hint=OPENS_LINE)


def next_lines(model: Model, gene: str) -> None:
    """Lines that were never screened for the gene."""
    table = cached(lines.lines_to_test, model, gene)
    if table.empty:
        raise InputError(f"Every line of this model has been screened for {gene}.")
    left, right = st.columns(2, gap="medium")
    with left:
        chart = prediction_figures.lines_to_test_chart(table, gene, model.targets.at[gene, "dependent_share"])
        charts.show(chart, model.provenance, key="next", on_click=open_line, hint=OPENS_LINE)
    with right:
        columns = ["name", "lineage", "predicted", "spread"]
        tables.show(
            table, model.provenance, title=f"{gene} lines to test", key="untested", columns=columns, on_click=open_line
        )


def drugs(model: Model, gene: str) -> None:
    """What DGIdb lists."""
    if model.drugs.empty:
        raise InputError("This model has no drugs. Train with a reference folder that holds DGIdb's files.")
    table = model.drugs[model.drugs["gene"] == gene].sort_values(["approved", "drug"], ascending=[False, True])
    if table.empty:
        raise InputError(f"DGIdb lists no drug for {gene}.")
    st.caption("Interactions that DGIdb lists. A listed drug need not inhibit the gene, nor be selective for it.")
    tables.show(
        table,
        model.provenance,
        title=f"{gene} drugs",
        key="drugs",
        columns=["drug", "approved"],
    )
