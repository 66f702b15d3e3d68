"""The pathway hierarchy, to browse."""

import streamlit as st

from biovnn_core import views
from biovnn_core.explain.lines import extreme_lines
from biovnn_core.explain.pathways import own_pathways
from biovnn_core.explain.separation import separation
from biovnn_core.figures.hierarchy import with_ancestors
from biovnn_core.reference.hierarchy import ROOT

from ui import address, models, parts, pickers
from ui.messages import plain

model = models.current()
hierarchy = model.hierarchy
left, right = st.columns([1, 3])
with left:
    gene = pickers.gene(model)
with right:
    listed = list(separation(model, gene, within=None).sort_values(["own", "separation"], ascending=False).index)
    best_leaf = next((key for key in listed if not hierarchy.children[key]), ROOT)
    pathway = pickers.pathway(model, listed, default=best_leaf, label="Find a pathway")
pickers.verdict(model, gene)
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    scope = address.view("Show", "show", {"own": "The gene's pathways", "top": "Top level", "all": "All"})
    colour = address.view(
        "Colour by", "colour", {"separation": "Separation", "state": "State", "contribution": "Contribution"}
    )

lines = []
if colour != "separation":
    (highest, lowest), (left, right) = extreme_lines(model, gene), st.columns(2)
    with left:
        lines.append(model.profile(pickers.line(model, default=highest)))
    with right:
        lines.append(model.profile(pickers.line(model, default=lowest, key="other", label="Beside")))

# What the user opened and closed lasts while the model, the gene and the scope do.
if st.session_state.get("outline", (None,))[0] != (key := (model.manifest.id, gene, scope)):
    top = hierarchy.children[ROOT]
    start = {"own": own_pathways(model, gene) or top, "top": top, "all": hierarchy.ids}[scope]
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


graph, detail = (st.container(), st.container()) if lines else st.columns(2, gap="medium")
with graph:
    chart = views.pathways.hierarchy(model, gene, colour, lines, shown=shown, selected=pathway)
    link = parts.Link(click, "Click a pathway to see it; click it again to open or close it. Scroll for more.")
    parts.show(model, chart, "graph_2" if lines else "graph_1", link)
with detail:
    parts.show(model, views.pathways.states(model, gene, pathway), "states", parts.LINE)
    if pathway.startswith("R-HSA-") and pathway[6:].isdigit():
        page = f"https://reactome.org/content/detail/{pathway}"
        st.link_button(plain(f"{pathway} at Reactome"), page, icon=":material/open_in_new:")
    parts.show(model, views.pathways.members(model, gene, pathway), "genes", parts.FEATURE)
