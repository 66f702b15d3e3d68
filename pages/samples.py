"""Predictions for the user's own samples, which stay in this session's memory."""

import streamlit as st

from biovnn_core.explain.neighbours import nearest_lines
from biovnn_core.explain.wording import RESEARCH_ONLY, resemblance_sentence
from biovnn_core.figures.export import chart_csv

from ui import address, charts, models, pickers, profiles, tables, uploads
from ui.gene_views import open_line
from ui.messages import plain

model = models.current()
st.markdown(f"**{RESEARCH_ONLY}** Your files stay in this browser session's memory, and are never written to disk.")
samples, near = uploads.samples(model)

controls, right = st.columns([7, 4], vertical_alignment="bottom")
row = controls.container(horizontal=True, vertical_alignment="bottom")
with row:
    sample = pickers.sample(samples)
(st.warning if near.at[sample, "unlike"] else st.markdown)(plain(resemblance_sentence(near.loc[sample])))
buttons = right.container(horizontal=True, horizontal_alignment="right")
with buttons:
    name = charts.file_name("predictions", model.provenance)
    tables.download("All predictions", lambda: chart_csv(model.predict(samples), model.provenance), f"{name}.csv")

profile = model.profile(sample, samples)
gene = profiles.show(model, profile, row, buttons, samples)
st.subheader("Nearest screened lines", anchor=False)
genes = list(dict.fromkeys([gene, *st.session_state["ranked"][1].index[:5]]))
table = nearest_lines(model, profile, genes)
tables.show(
    table, model.provenance, title="Nearest lines", key="nearest", columns=list(table.columns), on_click=open_line
)
st.caption(plain(f"The gene columns are these lines' own screens. {model.measured.label}."))
if len(near) > 1:
    st.subheader("All samples", anchor=False)
    tables.show(
        near, model.provenance, title="Samples", key="near", on_click=lambda name: address.go(sample=name, gene=None)
    )
