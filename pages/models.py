"""How good the model is, beside its baselines and controls, and where it came from."""

import streamlit as st

from biovnn_core.common.errors import InputError
from biovnn_core.evaluation.report import METHOD_NAMES
from biovnn_core.explain.reactions import reaction_scan
from biovnn_core.explain.separation import separation_scan
from biovnn_core.explain.wording import scope_sentence, values_sentence
from biovnn_core.figures import performance
from biovnn_core.figures.pathways import scan_chart
from biovnn_core.storage import store

from ui import address, charts, comparison, models, sharing, stored, tables
from ui.messages import explained, plain

try:
    model = models.current()
except InputError as damage:
    st.error(plain(damage), icon=":material/error:")
    stored.delete_button(models.chosen())
    address.publish()
    st.stop()
manifest, evaluation, source = model.manifest, model.evaluation, model.provenance


def open_gene(gene: str) -> None:
    address.go("gene", gene=gene)


def show_performance() -> None:
    methods = evaluation.methods.rename(METHOD_NAMES).filter(performance.SCORE_NAMES)
    # Where only the drugs have values, their r is the model's.
    if "drug_pearson_r" in methods and not model.has_values.all():
        methods = methods.drop(columns="pearson_r")
    tables.show(methods, source, title="Accuracy", key="methods")
    st.caption(
        f"{scope_sentence(model, evaluation)} It says which lines depend on a gene; the pooled scores mostly say which "
        "genes are usually essential. A lower Brier score is better."
    )
    if model.has_values.any():
        st.caption(values_sentence(model))
        charts.show(performance.value_comparison(evaluation.genes), source, key="values", on_click=open_gene)
    slots = [*st.columns(2, gap="medium"), *st.columns(2, gap="medium")]
    with slots[0]:
        charts.show(performance.gene_comparison(evaluation.genes, "ridge"), source, key="genes", on_click=open_gene)
    for slot, curve in zip(slots[1:], ["calibration", "roc", "precision_recall"], strict=True):
        with slot:
            charts.show(performance.curve_chart(evaluation.curves, curve), source, key=curve)
    if any(manifest.history):
        charts.show(performance.loss_chart(dict(enumerate(manifest.history))), source, key="loss")


def show_scans() -> None:
    st.markdown(
        "The paper's two tests over all targets: whether a gene's own pathways separate best, and whether its "
        "reaction partners matter most."
    )
    if not address.switch("Run the scans (about a minute)", "scan"):
        return
    for slot, scan in zip(st.columns(2, gap="medium"), [separation_scan, reaction_scan], strict=True):
        with slot, explained(), st.spinner("Scanning…", show_time=True):
            charts.show(scan_chart(scan(model)), source, key=scan.__name__, on_click=open_gene)


def show_provenance() -> None:
    with st.container(horizontal=True):
        stored.reference_button(model)
        sharing.export_button(model)
        if st.button("Import a model", icon=":material/upload:"):
            address.go("training", data="import")
        stored.delete_button(model.name)
        for name in filter(store.NAME.fullmatch, store.catalogue()[1]):
            stored.delete_button(name, f"Delete the unreadable model {name}")
    stored.show_provenance(model)


views = {
    "performance": show_performance,
    "controls": lambda: comparison.show(model),
    "scans": show_scans,
    "provenance": show_provenance,
}
views[address.view("View", "view", {key: key.capitalize() for key in views}, label_visibility="collapsed")]()
