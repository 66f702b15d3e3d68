"""Which genes are selective, predictable and druggable."""

import streamlit as st

from biovnn_core import views
from biovnn_core.data.lines import split_names
from biovnn_core.explain.lines import lineages
from biovnn_core.reference.genes import approved

from ui import address, models, parts, pickers
from ui.glossary import MEANINGS
from ui.messages import plain

model = models.current()
targets = model.targets
counts = [("Screened lines", len(model.folds), "screened"), ("Targets", len(targets), "target")]
if model.measured.drugs:
    counts.append(("Drugs among them", len(model.measured.drugs), ""))
counts.append(("Predictable", targets["predictable"].sum(), "predictable"))
if lineages(model) is not None:
    counts.append(("Better than lineage", targets["beats_lineage"].sum(), "beats_lineage"))
if model.druggable is not None:
    counts.append(("Druggable", targets["druggable"].sum(), "druggable"))
for column, (label, count, term) in zip(st.columns(max(5, len(counts))), counts, strict=False):
    column.metric(label, f"{count:,}", help=MEANINGS.get(term))

with st.container(horizontal=True, vertical_alignment="bottom"):
    search = address.text("Search genes or drugs", "search", placeholder="CDK, HER2, palbociclib")
    drugs = not search and pickers.screen(model)
    selective = address.switch("Selective", "selective", help=MEANINGS["selective"])
    predictable = address.switch("Predictable", "predictable", help=MEANINGS["predictable"])
    druggable = (
        bool(model.druggable) and not drugs and address.switch("Druggable", "druggable", help=MEANINGS["druggable"])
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
