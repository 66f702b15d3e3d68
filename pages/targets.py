"""Which genes are selective, predictable and druggable."""

import streamlit as st

from biovnn_core import views
from biovnn_core.data.lines import split_names
from biovnn_core.explain.lines import lineages
from biovnn_core.reference.genes import approved
from biovnn_core.storage import store

from ui import address, models, parts, runs
from ui.messages import plain

model = models.current()
targets = model.targets
only_simulated = all(manifest.simulated for manifest in store.catalogue()[0].values())
if only_simulated:
    with st.popover("Get real data from DepMap", type="primary", icon=":material/cloud_download:"):
        runs.download_form()
if only_simulated or st.session_state.get("watched"):
    runs.watch()

counts = {"Screened lines": len(model.folds), "Targets": len(targets), "Predictable": targets["predictable"].sum()}
if lineages(model) is not None:
    counts["Better than lineage"] = targets["beats_lineage"].sum()
if model.druggable is not None:
    counts["Druggable"] = len(model.druggable)
for column, (label, count) in zip(st.columns(5), counts.items(), strict=False):
    column.metric(label, f"{count:,}")

with st.container(horizontal=True, vertical_alignment="bottom"):
    search = address.text("Search genes or drugs", "search", placeholder="CDK, HER2, palbociclib")
    selective = address.switch("Selective", "selective", help="Dependent in 5% to 95% of lines.")
    predictable = address.switch("Predictable", "predictable", help="Held-out AUROC above chance, at q below 0.05.")
    druggable = bool(model.druggable) and address.switch(
        "Druggable", "druggable", help="DGIdb has a category and a drug."
    )
words = split_names(search)
if absent := [gene for gene in approved(words) if gene and gene not in targets.index]:
    st.caption(plain(f"This model has no target {', '.join(absent)}."))
chart = views.genes.targets(model, words, selective=selective, predictable=predictable, druggable=druggable)
parts.show(model, chart, "targets", parts.GENE)
columns = ["gene", "dependent_share", "auroc", "lineage_mean_auroc", "verdict", "druggable", "drugs"]
parts.rows(model, chart, "table", parts.GENE, columns)
