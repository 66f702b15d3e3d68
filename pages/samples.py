"""Predictions for the user's own samples, which stay in this session's memory."""

import streamlit as st

from biovnn_core.common.errors import InputError
from biovnn_core.explain.neighbours import example_samples, nearest_lines, resemblance
from biovnn_core.explain.wording import RESEARCH_ONLY, resemblance_sentence
from biovnn_core.figures.export import chart_csv
from biovnn_core.figures.reports import sample_report
from biovnn_core.io.sources import Upload

from ui import charts, models, profiles, tables
from ui.gene_views import open_line
from ui.messages import plain

model, state = models.current(), st.session_state


def keep() -> None:
    # The uploader forgets its files when the user visits another page.
    state["uploads"] = [Upload(file.name, file.getvalue()) for file in state["upload"]]
    state.pop("samples", None)


def forget() -> None:
    for key in ("uploads", "samples", "ranked", "upload"):
        state.pop(key, None)


st.markdown(f"**{RESEARCH_ONLY}** Your files stay in this browser session's memory, and are never written to disk.")
st.file_uploader(
    "Expression in any unit: CSV, TSV, xlsx, GCT, RSEM or STAR; genes in rows or columns",
    accept_multiple_files=True,
    key="upload",
    on_change=keep,
)
uploads = state.get("uploads")
if uploads and not state["upload"]:
    st.button("Forget my files", on_click=forget, icon=":material/delete:")
if state.get("samples", (None,))[0] != model.manifest.id:
    try:
        with st.spinner("Reading…"):
            read = model.read_samples(*(uploads or [example_samples(model)]))
            state["samples"] = model.manifest.id, read, resemblance(model, read)
    except InputError as error:
        raise InputError(f"The upload cannot be used. {error}") from None
_, samples, near = state["samples"]

if uploads:
    with st.expander("What was read"):
        for report in samples.reports:
            st.text("\n".join(report.lines()))
        tables.show(near, model.provenance, title="Samples", key="near")
else:
    st.caption("Until you upload a file, a few of the model's own lines stand in as an example.")

controls, right = st.columns([7, 4], vertical_alignment="bottom")
row = controls.container(horizontal=True, vertical_alignment="bottom")
sample = row.selectbox("Sample", list(near.index))
with right, st.container(horizontal=True, horizontal_alignment="right"):
    tables.report(sample, lambda: sample_report(model, sample, samples), model.provenance)
    name = charts.file_name("predictions", model.provenance)
    tables.download("All predictions", lambda: chart_csv(model.predict(samples), model.provenance), f"{name}.csv")
(st.warning if near.at[sample, "unlike"] else st.markdown)(plain(resemblance_sentence(near.loc[sample])))

profile = model.profile(sample, samples)
gene = profiles.show(model, profile, row)
st.subheader("Nearest screened lines", anchor=False)
genes = list(dict.fromkeys([gene, *state["ranked"][1].index[:5]]))
table = nearest_lines(model, profile, genes)
tables.show(
    table, model.provenance, title="Nearest lines", key="nearest", columns=list(table.columns), on_click=open_line
)
st.caption(plain(f"The gene columns are these lines' own screens. {model.measured.label}."))
