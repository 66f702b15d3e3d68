"""Which genes are selective, predictable and druggable."""

import streamlit as st

from biovnn_core import views
from biovnn_core.data.lines import split_names
from biovnn_core.explain.lines import lineages
from biovnn_core.reference.genes import approved
from biovnn_core.storage import store

from ui import address, models, parts, pickers, runs
from ui.messages import plain

model = models.current()
targets = model.targets
only_simulated = all(manifest.simulated for manifest in store.catalogue()[0].values())
if only_simulated:
    with st.popover("Get real data from DepMap", type="primary", icon=":material/cloud_download:"):
        runs.download_form()
if only_simulated or st.session_state.get("watched"):
    runs.watch()

counts = {"Screened lines": len(model.folds), "Targets": len(targets)}
if model.measured.drugs:
    counts["Drugs among them"] = len(model.measured.drugs)
counts["Predictable"] = targets["predictable"].sum()
if lineages(model) is not None:
    counts["Better than lineage"] = targets["beats_lineage"].sum()
if model.druggable is not None:
    counts["Druggable"] = targets["druggable"].sum()
for column, (label, count) in zip(st.columns(max(5, len(counts))), counts.items(), strict=False):
    column.metric(label, f"{count:,}")

with st.container(horizontal=True, vertical_alignment="bottom"):
    search = address.text("Search genes or drugs", "search", placeholder="CDK, HER2, palbociclib")
    drugs = not search and pickers.screen(model)
    selective = address.switch("Selective", "selective", help="Dependent in 5% to 95% of lines.")
    predictable = address.switch("Predictable", "predictable", help="Held-out accuracy above chance, at q below 0.05.")
    druggable = (
        bool(model.druggable)
        and not drugs
        and address.switch("Druggable", "druggable", help="DGIdb has a category and a drug.")
    )
words = split_names(search)
if absent := [gene for gene in approved(words) if gene and gene not in targets.index]:
    st.caption(plain(f"This model has no target {', '.join(absent)}."))
chart = views.genes.targets(
    model, words, selective=selective, predictable=predictable, druggable=druggable, drugs=drugs
)
parts.show(model, chart, "targets", parts.GENE)
columns = ["gene", "dependent_share", "mean_value", "auroc", "pearson_r", "lineage_mean_auroc", "verdict"]
columns += ["target_genes"] if drugs else ["druggable", "drugs", "target_genes"]
parts.rows(model, chart, "table", parts.GENE, columns)
