"""Predictions for the user's own samples, which stay in this session's memory."""

from functools import partial

import streamlit as st

from biovnn_core import views
from biovnn_core.explain.sample_notes import resemblance_sentence
from biovnn_core.explain.wording import RESEARCH_ONLY
from biovnn_core.figures.export import chart_csv

from ui import (
    address,
    charts,
    cohort_files,
    cohort_tabs,
    models,
    parts,
    pickers,
    profiles,
    sample_options,
    tables,
    uploads,
)
from ui.messages import explained, plain

TABS = {
    "overview": "Overview",
    "groups": "Groups",
    "sample": "One sample",
    "unusual": "What stands out",
    "screen": "Your screen",
    "found": "What was found",
}
# From this many samples on, a new upload opens on the overview.
MANY_SAMPLES = 10

model = models.current()
st.markdown(f"**{RESEARCH_ONLY}** Your files stay in this browser session's memory, and are never written to disk.")
samples, near = sample_options.apply(model, *uploads.samples(model))
with st.expander("Add annotations"):
    cohort_files.box("annotations")
cohort, refusal = cohort_files.cohort(model, samples)
if refusal:
    st.error(plain(refusal))
if cohort.notes:
    st.caption(plain(" ".join(cohort.notes)))

if st.session_state.get("sample_count") != len(near) or address.get("tab") is None:
    st.session_state["sample_count"] = len(near)
    address.put(tab="overview" if len(near) >= MANY_SAMPLES else "sample")
with st.container(horizontal=True, vertical_alignment="center"):
    tab = address.view("View", "tab", TABS, label_visibility="collapsed")
    downloads = st.container(horizontal=True, horizontal_alignment="right")
with downloads:
    name = charts.file_name("predictions", model.provenance)
    tables.download("All predictions", lambda: chart_csv(model.predict(samples), model.provenance), f"{name}.csv")
    if model.has_values.any():
        values = partial(views.samples.intervals, model, samples)
        tables.download("All values", lambda: chart_csv(values(), model.provenance), f"{name}_values.csv")

with explained():
    if tab == "overview":
        cohort_tabs.overview(cohort)
    elif tab == "groups":
        cohort_tabs.groups(cohort)
    elif tab == "unusual":
        cohort_tabs.outstanding(cohort)
    elif tab == "screen":
        cohort_tabs.screen(cohort)
    elif tab == "found":
        parts.show(model, views.readings.findings(near), "near", cohort_tabs.SAMPLE)
    else:
        controls, right = st.columns([9, 2], vertical_alignment="bottom")
        row = controls.container(horizontal=True, vertical_alignment="bottom")
        with row:
            sample = pickers.sample(samples)
        (st.warning if near.at[sample, "unlike"] else st.markdown)(plain(resemblance_sentence(near.loc[sample])))
        profiles.show(model, sample, row, right.container(horizontal=True, horizontal_alignment="right"), samples)
        if len((aside := views.readings.set_aside(model, model.profile(sample, samples))).table):
            parts.show(model, aside, "aside", profiles.WHY)
# Last, so that it holds the comparison that was just chosen.
with downloads:
    cohort_tabs.report_button(cohort)
