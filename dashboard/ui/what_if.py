"""Mutations and losses set by hand, on a line's or a sample's page."""

import streamlit as st

from biovnn_core import views
from biovnn_core.data.features import MUTATION
from biovnn_core.explain.what_if import LOST, MUTATED, RESTORED, WILD_TYPE, Genes, carried_mutations
from biovnn_core.figures.what_if import LEAST_CHANGE
from biovnn_core.model.model import Model, Profile

from ui import address, parts
from ui.messages import explained, plain

# Each state's label, its key in the address, and an example.
BOXES = {
    MUTATED: ("Mutate", "mutate", "BRAF"),
    LOST: ("Lose", "lose", "SMARCA4"),
    WILD_TYPE: ("Take a mutation away", "wild_type", "KRAS"),
    RESTORED: ("Take a loss away", "restore", "CDKN2A"),
}


def show(model: Model, profile: Profile) -> None:
    """Boxes for the genes to change, and the predictions that move."""
    states = list(BOXES) if MUTATION in model.genotype_kinds else [LOST, RESTORED]
    with st.container(border=True):
        asked: dict[str, Genes] = {}
        for state, column in zip(states, st.columns(len(states)), strict=True):
            label, key, example = BOXES[state]
            with column:
                asked[state] = address.text(label, key, placeholder=f"Genes, such as {example}")
        if carried := carried_mutations(model, profile):
            st.caption(plain(f"Mutations of {profile.name} that the model uses: {', '.join(carried)}."))
        with explained():
            chart = views.bench.what_if(model, profile, asked)
            if chart.table["change"].abs().max() < LEAST_CHANGE:
                st.info(plain(chart.caption), icon=":material/info:")
                return
            left, right = st.columns([3, 2], gap="medium")
            with left:
                parts.show(model, chart, "what_if", parts.GENE)
            with right:
                parts.rows(model, chart, "moved", parts.GENE, ["gene", "before", "after", "change", "auroc"])
        st.caption("The rest of this page, and its report, show the predictions without these changes.")
