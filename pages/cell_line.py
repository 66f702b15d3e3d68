"""A cell line's dependencies, and why."""

import streamlit as st

from biovnn_core.explain.lines import extreme_lines
from biovnn_core.model.dataset import HELD_OUT, SEEN, UNSCREENED

from ui import address, models, pickers, profiles
from ui.messages import plain

MEANINGS = {
    HELD_OUT: "Its predictions come from a network that never saw it.",
    SEEN: "It was seen in training, so its predictions flatter the model.",
    UNSCREENED: "It has no screen here, so its predictions draw on all screened lines.",
}

model = models.current()
gene = address.get("gene") or ""
default, _ = extreme_lines(model, gene if gene in model.targets.index else pickers.default_gene(model))
controls, right = st.columns([9, 2], vertical_alignment="bottom")
row = controls.container(horizontal=True, vertical_alignment="bottom")
with row:
    line = pickers.line(model, default=default)
profile = model.profile(line)
facts = ", ".join([line, *model.lines.loc[line, ["lineage", "disease"]].dropna()])
st.markdown(plain(f"{profile.name} ({facts}). {MEANINGS[profile.status]}"))
profiles.show(model, line, row, right.container(horizontal_alignment="right"))
