"""The pathway hierarchy, to browse."""

import pandas as pd
import streamlit as st

from biovnn_core.explain.contributions import explain_prediction
from biovnn_core.explain.features import feature_importance
from biovnn_core.explain.lines import extreme_lines
from biovnn_core.explain.pathways import own_pathways
from biovnn_core.explain.separation import separation
from biovnn_core.explain.states import line_states, pathway_states
from biovnn_core.figures.hierarchy import STATE_UNIT, hierarchy_chart, with_ancestors
from biovnn_core.figures.pathways import state_plot
from biovnn_core.reference.hierarchy import ROOT

from ui import address, charts, models, pickers, tables
from ui.gene_views import OPENS_LINE, open_line
from ui.messages import plain
from ui.models import cached

UNITS = {
    "separation": "class separation (−log₁₀ p)",
    "state": STATE_UNIT,
    "contribution": "contribution with descendants (log-odds)",
}

model = models.current()
hierarchy = model.hierarchy
left, right = st.columns([1, 3])
with left:
    gene = pickers.gene(model)
tests = cached(separation, model, gene)
own = own_pathways(model, gene)
with right:
    by_separation = tests.sort_values(["own", "separation"], ascending=False).index
    pathway = pickers.pathway(
        model,
        list(by_separation),
        default=next((key for key in by_separation if not hierarchy.children[key]), ROOT),
        label="Find a pathway",
    )
pickers.verdict(model, gene)
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    scope = address.view("Show", "show", {"own": "The gene's pathways", "top": "Top level", "all": "All"})
    colour = address.view(
        "Colour by", "colour", {"separation": "Separation", "state": "State", "contribution": "Contribution"}
    )

values = tests[["separation"]].set_axis([f"Separation by {gene} dependency"], axis="columns")
if colour != "separation":
    (highest, lowest), (left, right) = extreme_lines(model, gene), st.columns(2)
    with left:
        first = model.profile(pickers.line(model, default=highest))
    with right:
        second = model.profile(pickers.line(model, default=lowest, key="other", label="Beside"))
    if colour == "state":
        values = line_states(model, gene, first, second)
    else:
        values = pd.DataFrame(
            {line.label: explain_prediction(model, gene, line).pathways["total"] for line in (first, second)}
        )

# What the user opened and closed lasts while the model, the gene and the scope do.
if st.session_state.get("outline", (None,))[0] != (key := (model.manifest.id, gene, scope)):
    start = {"own": own or hierarchy.children[ROOT], "top": hierarchy.children[ROOT], "all": hierarchy.ids}[scope]
    st.session_state["outline"] = key, with_ancestors(hierarchy, start)
shown = st.session_state["outline"][1]
shown |= with_ancestors(hierarchy, [pathway])


def click(clicked: str) -> None:
    children = set(hierarchy.children[clicked])
    if clicked == pathway and children <= shown:
        shown.difference_update(children)
    elif clicked == pathway or not children & shown:
        shown.update(children)
    address.go(pathway=clicked)


chart = hierarchy_chart(
    hierarchy,
    shown,
    values,
    title=f"{gene} on the hierarchy",
    unit=UNITS[colour],
    selected=pathway,
    width=480 if colour == "separation" else 900,
)
graph, detail = st.columns(2, gap="medium") if colour == "separation" else (st.container(), st.container())
with graph:
    charts.show(
        chart,
        model.provenance,
        key=f"graph_{len(values.columns)}",
        on_click=click,
        hint="Click a pathway to see it; click it again to open or close it. Scroll for more.",
    )
with detail:
    chart = state_plot(pathway_states(model, gene, pathway), gene, tests.loc[pathway])
    charts.show(chart, model.provenance, key="states", on_click=open_line, hint=OPENS_LINE)
    if pathway.startswith("R-HSA-") and pathway[6:].isdigit():
        st.link_button(
            plain(f"{pathway} at Reactome"),
            f"https://reactome.org/content/detail/{pathway}",
            icon=":material/open_in_new:",
        )
    importance = feature_importance(model, gene)
    tables.show(
        importance[importance.index.isin(hierarchy.genes[pathway])],
        model.provenance,
        title=f"{gene} genes of {pathway}",
        key="genes",
        columns=["gene", "importance"],
        on_click=lambda feature: address.go("gene", view="biomarkers", feature=feature),
    )
