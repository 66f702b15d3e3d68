"""One line's or sample's dependencies and the reasons for them: the body of two pages."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from biovnn_core.explain.contributions import explain_prediction
from biovnn_core.explain.lines import ranked_dependencies
from biovnn_core.figures.contributions import dependency_ranking, waterfall
from biovnn_core.figures.reports import sample_report
from biovnn_core.model.model import Model, Profile
from biovnn_core.model.preprocessing import Samples
from biovnn_core.reference.hierarchy import ROOT

from ui import address, charts, pickers, tables
from ui.messages import explained

COLUMNS = [
    "gene",
    "predicted",
    "spread",
    "typical",
    "excess",
    "measured",
    "auroc",
    "predictable",
    "common_essential",
    "drugs",
]


def show(
    model: Model, profile: Profile, controls: DeltaGenerator, buttons: DeltaGenerator, samples: Samples | None = None
) -> str:
    """Draw the ranking, the waterfall and the table; put the gene picker in ``controls``, and return its gene."""
    # Kept for this session alone: the profile may be a user's own sample.
    key = (model.manifest.id, profile.line, profile.inputs.numpy().tobytes())
    if st.session_state.get("ranked", (None,))[0] != key:
        st.session_state["ranked"] = key, ranked_dependencies(model, profile)
    ranked = st.session_state["ranked"][1]
    with controls:
        gene = pickers.gene(model, default=ranked.index[0])
        druggable = bool(model.druggable) and address.switch("Druggable only", "druggable")
    if druggable:
        ranked = ranked[ranked["druggable"]]
    with buttons:
        report = partial(sample_report, model, profile.line or profile.name, samples, gene=gene, druggable=druggable)
        tables.report(profile.name, report, model.provenance)
    pickers.verdict(model, gene)

    def explain(gene: str) -> None:
        address.go(gene=gene, within=None)

    left, right = st.columns([2, 3], gap="medium")
    with left:
        charts.show(
            dependency_ranking(ranked, profile.name),
            model.provenance,
            key="ranking",
            on_click=explain,
            hint="Click a gene to see why.",
        )
    with right, explained():
        _why(model, profile, gene)
    tables.show(
        ranked, model.provenance, title=f"{profile.name} dependencies", key="ranked", columns=COLUMNS, on_click=explain
    )
    return gene


def _why(model: Model, profile: Profile, gene: str) -> None:
    hierarchy = model.hierarchy
    within = address.resolve("within", model.find_pathway, ROOT, hierarchy.names.__getitem__)

    def open_part(part: str) -> None:
        if part in hierarchy.children[within]:
            address.go(within=part)
        address.go("gene", view="biomarkers", feature=part)

    chart = waterfall(explain_prediction(model, gene, profile), gene, profile.name, within)
    charts.show(
        chart,
        model.provenance,
        key="why",
        on_click=open_part,
        hint="Click a bar marked › to open it, down to its genes.",
    )
    if within != ROOT:
        with st.container(horizontal=True):
            st.button(
                "Up one level",
                icon=":material/arrow_upward:",
                on_click=address.put,
                kwargs={"within": hierarchy.parents[within][0]},
            )
            st.button("Back to the top", on_click=address.put, kwargs={"within": None})
