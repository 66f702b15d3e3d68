"""One line's or sample's dependencies and the reasons for them: the body of two pages."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from biovnn_core import views
from biovnn_core.model.model import Model, Profile
from biovnn_core.model.preprocessing import Samples
from biovnn_core.reference.hierarchy import ROOT

from ui import address, parts, pickers, tables
from ui.messages import explained

PREDICTION = ["gene", "predicted", "spread", "typical", "excess", "measured"]
COLUMNS = [*PREDICTION, "auroc", "predictable", "common_essential", "drugs"]
WHY = parts.Link(lambda gene: address.go(gene=gene, within=None), "Click a gene to see why.")


def show(
    model: Model, name: str, controls: DeltaGenerator, buttons: DeltaGenerator, samples: Samples | None = None
) -> None:
    """Draw a line, or one of ``samples``. Its pickers go in ``controls``, and its report in ``buttons``."""
    profile, gene_box = model.profile(name, samples), controls.container()
    with controls:
        druggable = bool(model.druggable) and address.switch("Druggable only", "druggable")
    ranking = views.samples.ranking(model, profile, druggable=druggable)
    with gene_box:
        gene = pickers.gene(model, default=ranking.table.index[0])
    with buttons:
        report = partial(views.reports.sample_report, model, name, samples, gene=gene, druggable=druggable)
        tables.report(profile.name, report, model.provenance)
    pickers.verdict(model, gene)
    left, right = st.columns([2, 3], gap="medium")
    with left:
        parts.show(model, ranking, "ranking", WHY)
    with right, explained():
        _why(model, profile, gene)
    parts.rows(model, ranking, "ranked", WHY, COLUMNS)
    if samples is not None:
        parts.show(
            model, views.samples.nearest(model, profile, [gene, *ranking.table.index[:5]]), "nearest", parts.LINE
        )


def _why(model: Model, profile: Profile, gene: str) -> None:
    hierarchy = model.hierarchy
    within = address.resolve("within", partial(views.names.find_pathway, model), ROOT, hierarchy.names.__getitem__)

    def open_part(part: str) -> None:
        if part in hierarchy.children[within]:
            address.go(within=part)
        parts.FEATURE.open(part)

    link = parts.Link(open_part, "Click a bar marked › to open it, down to its genes.")
    parts.show(model, views.samples.why(model, profile, gene, within), "why", link)
    if within != ROOT:
        with st.container(horizontal=True):
            up = partial(address.put, within=hierarchy.parents[within][0])
            st.button("Up one level", icon=":material/arrow_upward:", on_click=up)
            st.button("Back to the top", on_click=partial(address.put, within=None))
