"""What this is, one search, and a way into each view."""

import streamlit as st

from biovnn_core.runs import background
from biovnn_core.runs.jobs import PAPER_DEMO, paper_demo_job
from biovnn_core.storage import store
from biovnn_core.views import search

from ui import address, menu, models, pickers, runs
from ui.messages import explained, plain
from ui.stored import refusals

# Each way in: its page, the view on that page, its label if that is not the page's, and what it answers.
WAYS = [
    ("targets", None, None, "Which dependencies are selective, predictable and druggable?"),
    ("gene", "why", "Gene: why", "Why do some lines depend on a gene, or respond to a drug?"),
    ("gene", "pathways", "Gene: pathways", "Which pathways set dependent lines apart from the others?"),
    ("hierarchy", None, None, "Where do those pathways sit in Reactome's hierarchy?"),
    ("reactions", None, None, "Does the model lean on the gene's known reaction partners?"),
    ("cell_line", None, None, "What does one line depend on, and why?"),
    ("groups", None, None, "What does a lineage, a mutation or your list of lines depend on?"),
    ("samples", None, None, "What might your own tumours or lines depend on? Upload their expression."),
    ("training", None, None, "Train a model on a DepMap release, or on your own screen."),
]
# A card's link covers the card.
WHOLE_CARDS = """<style>
[class*=st-key-way_] { position: relative }
[class*=st-key-way_] .stElementContainer { position: static }
[class*=st-key-way_] a { padding-left: 0 }
[class*=st-key-way_] a::after { content: ""; position: absolute; inset: 0; z-index: 1 }
</style>"""


def open_found(name: str) -> None:
    kind, found = search.find(model, name)
    if kind == "line":
        address.go("cell_line", line=found, gene=None)
    elif kind == "pathway":
        address.go("hierarchy", gene=search.target_in(model, found), pathway=found)
    elif kind == "listed drug":
        address.go("targets", search=found)
    else:
        address.go("gene", gene=found)


def offers() -> None:
    row = st.container(horizontal=True)
    if all(manifest.simulated for manifest in stored.values()):
        with row.popover("Get real data from DepMap", type="primary", icon=":material/cloud_download:"):
            runs.download_form()
    if not background.is_taken(PAPER_DEMO):
        about = (
            "The network of Lin & Lichtarge (2021), for eight of the demo's genes. It takes a minute or two, and "
            "on so few lines it is much less accurate than the additive network."
        )
        if row.button("Train the paper's network on the demo", icon=":material/model_training:", help=about):
            with refusals():
                runs.start(paper_demo_job())


st.markdown(
    "Predicts which genes a cancer depends on from its RNA expression, and shows the pathways and genes behind each "
    "prediction. A line *depends* on a gene if knocking it out stops the line from growing."
)
top = st.container()
stored = store.catalogue()[0]
is_demo = stored[models.chosen()].simulated
if is_demo:
    offers()
if is_demo or st.session_state.get("watched"):
    runs.watch()
st.html(WHOLE_CARDS)
for start in range(0, len(WAYS), 3):
    for column, (page, view, label, question) in zip(st.columns(3), WAYS[start:], strict=False):
        with column.container(border=True, height="stretch", gap=None, key=f"way_{page}_{view}"):
            menu.link(page, label, **({"view": view} if view else {}))
            st.caption(question)

# The rest of the page is up while the model loads.
with top, explained():
    model = models.current()
    drugs = len(model.measured.drugs)
    counts = f"{len(model.targets) - drugs:,} genes" + (f" and {drugs:,} drugs" if drugs else "")
    typed = pickers.anything(model)
    st.caption(plain(f"{model.name} learnt from {len(model.folds):,} screened lines. Its targets are {counts}."))
    if typed:
        open_found(typed)
