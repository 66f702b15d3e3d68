"""The pathway hierarchy, to browse."""

import streamlit as st

from biovnn_core import views
from biovnn_core.explain.lines import extreme_lines
from biovnn_core.explain.pathways import own_pathways
from biovnn_core.explain.ranking import pathway_evidence
from biovnn_core.figures.hierarchy import with_ancestors
from biovnn_core.reference.hierarchy import ROOT

from ui import address, models, parts, pickers
from ui.messages import plain

SCOPES = {"graph": "Whole graph", "own": "The gene's pathways", "top": "Top level", "all": "Full list"}
COLOURS = {"evidence": "Evidence", "separation": "Separation", "state": "State", "contribution": "Contribution"}

model = models.current()
hierarchy = model.hierarchy
left, right = st.columns([1, 3])
with left:
    gene = pickers.gene(model)
with right:
    listed = list(pathway_evidence(model, gene).index)
    best_leaf = next((key for key in listed if not hierarchy.children[key]), ROOT)
    pathway = pickers.pathway(model, listed, default=best_leaf, label="Find a pathway")
pickers.verdict(model, gene)
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    scope = address.view("Show", "show", SCOPES)
    colour = address.view("Colour by", "colour", COLOURS)

lines = []
if colour in ("state", "contribution"):
    (highest, lowest), (left, right) = extreme_lines(model, gene), st.columns(2)
    with left:
        lines.append(model.profile(pickers.line(model, default=highest)))
    with right:
        lines.append(model.profile(pickers.line(model, default=lowest, key="other", label="Beside")))

top = hierarchy.children[ROOT]
start = with_ancestors(hierarchy, {"own": own_pathways(model, gene) or top, "top": top}.get(scope, hierarchy.ids))
opened, closed = ({*(address.get(key) or "").split(",")} & {*hierarchy.ids} for key in ("open", "closed"))
shown = start | with_ancestors(hierarchy, opened)
shown |= {child for key in opened for child in hierarchy.children[key]}
shown -= {child for key in closed for child in hierarchy.children[key]}
shown |= with_ancestors(hierarchy, [pathway])


def click(clicked: str) -> None:
    children = set(hierarchy.children[clicked])
    if children and clicked == pathway and children <= shown:
        opened.difference_update([key for key in opened if clicked in with_ancestors(hierarchy, [key])])
        closed.add(clicked)
    elif children and (clicked == pathway or not children & shown):
        opened.add(clicked)
        closed.discard(clicked)
    address.go(pathway=clicked, open=",".join(sorted(opened)) or None, closed=",".join(sorted(closed)) or None)


graph, detail = (
    (st.container(), st.container()) if lines else st.columns([6, 5] if scope == "graph" else 2, gap="medium")
)
with graph:
    if scope == "graph":
        chart = views.hierarchy.graph(model, gene, colour, lines, selected=pathway)
        link = parts.Link(
            parts.PATHWAY.open, "Drag to pan, scroll to zoom in on more names, and click for a pathway's states."
        )
        parts.show(model, chart, "whole_2" if lines else "whole_1", link)
    else:
        chart = views.hierarchy.outline(model, gene, colour, lines, shown=shown, selected=pathway)
        link = parts.Link(click, "Click a pathway to see it; click it again to open or close it. Scroll for more.")
        parts.show(model, chart, "graph_2" if lines else "graph_1", link)
with detail:
    parts.show(model, views.pathways.states(model, gene, pathway), "states", parts.LINE)
    if pathway.startswith("R-HSA-") and pathway[6:].isdigit():
        page = f"https://reactome.org/content/detail/{pathway}"
        st.link_button(plain(f"{pathway} at Reactome"), page, icon=":material/open_in_new:")
    parts.show(model, views.pathways.members(model, gene, pathway), "genes", parts.FEATURE)
