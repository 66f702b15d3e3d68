"""Whether the model leans on a gene's reaction partners."""

from typing import cast

import streamlit as st

from biovnn_core.explain import reactions
from biovnn_core.figures.reactions import candidate_chart, partner_chart

from ui import address, charts, models, pickers, tables
from ui.messages import explained
from ui.models import cached

model = models.current()
left, right = st.columns([1, 3])
with left:
    gene = pickers.gene(model, default=None if address.get("gene") else cached(reactions.telling_target, model))
pickers.verdict(model, gene)
measure: reactions.Measure = "attribution"
if "link weights" in model.architecture.explains:
    choices = {"attribution": "Contribution to this gene", "weight": "Summed weight, as in the paper"}
    measure = cast(reactions.Measure, address.view("Importance", "measure", choices))
tests = cached(reactions.partner_tests, model, gene, measure=measure)


def open_feature(feature: str) -> None:
    address.go("gene", view="biomarkers", feature=feature)


with explained():
    reactions.partner_test(model, gene, measure=measure)
    with right:
        pathway = pickers.pathway(
            model,
            list(tests["pathway_id"]),
            check=lambda key: reactions.partner_test(model, gene, key, measure=measure),
        )
    table = reactions.pathway_importance(model, gene, pathway, measure=measure)
    chart = partner_chart(table, gene, reactions.partner_test(model, gene, pathway, measure=measure), measure)
    charts.show(
        chart, model.provenance, key="partners", on_click=open_feature, hint="Click a gene to plot its expression."
    )
    tables.show(table, model.provenance, title=f"{gene} partners", key="genes", on_click=open_feature)

candidates = cached(reactions.candidate_partners, model, gene, measure=measure)
if len(candidates):
    charts.show(candidate_chart(candidates, gene, measure), model.provenance, key="candidates", on_click=open_feature)
if len(tests):
    st.subheader("All testable pathways", anchor=False)
    tables.show(
        tests.set_index("pathway_id"),
        model.provenance,
        title=f"{gene} partner tests",
        key="tests",
        columns=["name", "partners", "others", "paper_p", "q"],
        on_click=lambda pathway: address.go(pathway=pathway),
    )
