"""Why lines depend on a gene, and its dependent lines against the others."""

import streamlit as st

from biovnn_core import views
from biovnn_core.architectures.base import LINEAGE, PATHWAY
from biovnn_core.common.errors import InputError
from biovnn_core.data.features import Feature
from biovnn_core.explain.answer import answer
from biovnn_core.explain.drivers import drivers
from biovnn_core.explain.terms import describe_target, terms_of
from biovnn_core.storage import store

from ui import address, gene_views, models, parts, pickers, tables
from ui.messages import plain

PREDICTION = ["predicted", "value", "low", "high"]
LISTED_FEATURES = 200


def why() -> None:
    plots = views.drivers.plots(model, gene)
    if not plots:
        predictions()
        return
    table = views.drivers.table(model, gene)
    parts.show(model, table, "drivers", parts.Link(open_driver, "Click a driver to see more of it."))
    for start in range(0, len(plots), 2):
        for number, column in zip(range(start, len(plots)), st.columns(2, gap="medium"), strict=False):
            with column:
                parts.show(model, plots[number], f"driver_{number}", parts.LINE)


def open_driver(row: str) -> None:
    kind, name = drivers(model, gene).loc[row, ["kind", "id"]]
    if kind == PATHWAY:
        address.go(view="pathways", pathway=name)
    elif kind == LINEAGE:
        address.go(view="predictions")
    else:
        parts.FEATURE.open(Feature(kind, name).label)


def without_drivers() -> None:
    try:
        model.require_drivers()
    except InputError as reason:
        st.caption(plain(reason))
    if "drivers" in model.architecture.explains and st.button("Train it again", icon=":material/model_training:"):
        address.go("training", data="files")


def predictions() -> None:
    left, right = st.columns([3, 2], gap="medium")
    with right:
        parts.show(model, views.genes.against_measured(model, gene), "measured", parts.LINE)
        groups = pickers.grouping(model, "Rows of the chart on the left", key="rows")
    with left:
        parts.show(model, chart := views.genes.by_group(model, gene, groups), "by_group", parts.LINE)
    if address.switch("Show all lines as a table", "table"):
        parts.rows(model, chart, "lines", parts.LINE, ["name", "lineage", "status", *PREDICTION, "measured"])


def pathways() -> None:
    seeds = [models.named(name) for name in store.other_seeds(model.manifest)]
    ranking = views.pathways.ranking(model, gene, seeds)
    left, right = st.columns(2, gap="medium")
    with left:
        pathway = pickers.pathway(model, list(ranking.table.index))
        parts.show(model, ranking, "ranking", parts.PATHWAY)
    with right:
        groups = pickers.grouping(model, "Colour and stratify by", none=terms_of(model, gene).noun)
        parts.show(model, views.pathways.states(model, gene, pathway, groups), "states", parts.LINE)
    if address.switch("Compare all pathways, its own against the others", "table"):
        parts.show(model, views.pathways.own_against_others(model, gene, groups), "own", parts.PATHWAY)
        parts.show(model, views.pathways.table(model, gene, seeds, groups), "pathways", parts.PATHWAY)


def heat_map() -> None:
    link = parts.Link(lambda pathway: address.go(view="pathways", pathway=pathway), "Click a row to see its states.")
    parts.show(model, views.pathways.heat_map(model, gene), "heat_map", link)


def biomarkers() -> None:
    importance = views.genes.biomarkers(model, gene)
    left, right = st.columns([2, 3], gap="medium")
    with left:
        feature = pickers.feature(model, list(importance.table.index[:LISTED_FEATURES]))
        parts.show(model, importance, "importance", parts.FEATURE)
    with right:
        groups = pickers.grouping(model, "Colour by", none=terms_of(model, gene).noun)
        parts.show(model, views.genes.expression(model, gene, feature, groups), "expression", parts.LINE)
    if address.switch("Test each feature alone, with no model", "alone"):
        parts.show(model, views.genes.features_alone(model, gene), "alone", parts.FEATURE)


def untested() -> None:
    parts.show(model, views.bench.panel(model, gene), "panel", parts.LINE)
    left, right = st.columns(2, gap="medium")
    with left:
        parts.show(model, chart := views.genes.untested(model, gene), "next", parts.LINE)
    with right:
        columns = PREDICTION if model.has_values[gene] else ["predicted", "spread"]
        parts.rows(model, chart, "untested", parts.LINE, ["name", "lineage", *columns])


def codependent() -> None:
    gene_views.codependent(model, gene)


def drugs() -> None:
    gene_views.drugs(model, gene)


VIEWS = {
    "why": ("Why", why),
    "predictions": ("Predictions", predictions),
    "pathways": ("Pathways", pathways),
    "heat_map": ("Heat map", heat_map),
    "biomarkers": ("Biomarkers", biomarkers),
    "codependent": ("Co-dependent genes", codependent),
    "next": ("Lines to test", untested),
    "drugs": ("Drugs", drugs),
}


def target() -> None:
    if gene in model.measured.drugs:
        del VIEWS["codependent"]
        VIEWS["drugs"] = ("Genes", drugs)
    if model.has_drivers:
        st.markdown(f"##### {plain(answer(model, gene))}", anchors=False)
    else:
        del VIEWS["why"]
        without_drivers()
    pickers.verdict(model, gene)
    if address.get("view") in {"why", "codependent"} - VIEWS.keys():
        address.put(view=None)
    titles = {key: title for key, (title, _) in VIEWS.items()}
    VIEWS[address.view("View", "view", titles, label_visibility="collapsed")][1]()


model = models.current()
left, middle, right = st.columns([3, 6, 2], vertical_alignment="bottom")
with left:
    gene = pickers.screened_gene(model)
middle.markdown(f"{plain(describe_target(model, gene))}  \n{gene_views.facts(model, gene)}")
with right:
    tables.report(gene, lambda: views.reports.gene_report(model, gene), model.provenance, width="stretch")
if gene in model.targets.index:
    target()
else:
    gene_views.no_target(model, gene)
