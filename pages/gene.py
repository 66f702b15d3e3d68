"""A gene's dependent lines against its nondependent ones."""

import streamlit as st

from biovnn_core.figures.reports import gene_report

from ui import address, gene_views, models, pickers, tables

VIEWS = {
    "predictions": ("Predictions", gene_views.predictions),
    "pathways": ("Pathways", gene_views.pathways),
    "heat_map": ("Heat map", gene_views.heat_map),
    "biomarkers": ("Biomarkers", gene_views.biomarkers),
    "next": ("Lines to test", gene_views.next_lines),
    "drugs": ("Drugs", gene_views.drugs),
}

model = models.current()
left, middle, right = st.columns([3, 6, 2], vertical_alignment="bottom")
with left:
    gene = pickers.gene(model)
row = model.targets.loc[gene]
middle.markdown(
    f"{pickers.describe(gene)}  \n**{row['dependent']}** of {row['dependent'] + row['nondependent']} held-out lines "
    "are dependent" + "; a common essential gene" * bool(row["common_essential"])
)
with right:
    tables.report(gene, lambda: gene_report(model, gene), model.provenance, width="stretch")
pickers.verdict(model, gene)
view = address.view("View", "view", {key: title for key, (title, _) in VIEWS.items()}, label_visibility="collapsed")
VIEWS[view][1](model, gene)
