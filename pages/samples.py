"""Predictions for the user's own samples, which stay in this session's memory."""

import streamlit as st

from biovnn_core import views
from biovnn_core.explain.sample_notes import resemblance_sentence
from biovnn_core.explain.wording import RESEARCH_ONLY
from biovnn_core.figures.export import chart_csv

from ui import address, charts, models, parts, pickers, profiles, sample_options, tables, uploads
from ui.messages import plain

model = models.current()
st.markdown(f"**{RESEARCH_ONLY}** Your files stay in this browser session's memory, and are never written to disk.")
samples, near = sample_options.apply(model, *uploads.samples(model))

controls, right = st.columns([7, 4], vertical_alignment="bottom")
row = controls.container(horizontal=True, vertical_alignment="bottom")
with row:
    sample = pickers.sample(samples)
(st.warning if near.at[sample, "unlike"] else st.markdown)(plain(resemblance_sentence(near.loc[sample])))
buttons = right.container(horizontal=True, horizontal_alignment="right")
with buttons:
    name = charts.file_name("predictions", model.provenance)
    tables.download("All predictions", lambda: chart_csv(model.predict(samples), model.provenance), f"{name}.csv")

profiles.show(model, sample, row, buttons, samples)
if len((aside := views.readings.set_aside(model, model.profile(sample, samples))).table):
    parts.show(model, aside, "aside", profiles.WHY)
if len(near) > 1:
    link = parts.Link(lambda name: address.go(sample=name, gene=None), "Click a sample to open it.")
    parts.show(model, views.readings.findings(near), "near", link)
