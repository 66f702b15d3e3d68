"""The parts of the Gene page that need only the screen, and so serve genes that are no target too."""

import streamlit as st

from biovnn_core import views
from biovnn_core.explain.screen import screen_values
from biovnn_core.explain.terms import terms_of
from biovnn_core.model.model import Model

from ui import address, parts
from ui.messages import explained, plain

# A line's page can only explain a target, so the gene stays behind.
LINE = parts.Link(lambda line: address.go("cell_line", line=line, gene=None), parts.LINE.hint)


def facts(model: Model, gene: str) -> str:
    """How many lines depend on a gene, as Markdown."""
    if gene not in model.targets.index:
        dependent = screen_values(model, gene)["dependent"]
        return f"**{dependent.sum()}** of {len(dependent)} screened lines are dependent"
    row, terms = model.targets.loc[gene], terms_of(model, gene)
    counts = f"**{row['dependent']}** of {row['dependent'] + row['nondependent']} held-out lines are {terms.yes}"
    if gene in model.measured.drugs:
        cut = model.measured.scale_of(gene).cut
        return f"{counts}: {terms.unit} of {cut:.3g} or below, one standard deviation under the mean"
    return f"{counts}; a common essential gene" if row["common_essential"] else counts


def no_target(model: Model, gene: str) -> None:
    """The reason, the measurements and the co-dependent genes."""
    st.markdown(f"##### {plain(views.screen.no_target(model, gene))}", anchors=False)
    if (chart := views.screen.measured(model, gene)).table.empty:
        return
    left, right = st.columns([3, 2], gap="medium")
    with left:
        parts.show(model, chart, "screened", LINE)
    with right:
        parts.rows(model, chart, "lines", LINE, ["name", "lineage", "measured"])
    with explained():
        codependent(model, gene)
    drugs(model, gene)


def codependent(model: Model, gene: str) -> None:
    """The genes that the same lines need."""
    left, right = st.columns(2, gap="medium")
    with left:
        parts.show(model, chart := views.screen.codependent(model, gene), "codependent", parts.GENE)
    with right:
        parts.rows(model, chart, "codependent_rows", parts.GENE, ["gene", "correlation", "q", "dependent_share"])


def drugs(model: Model, gene: str) -> None:
    """A gene's drugs, with the rest behind their count; or a drug's genes."""

    def open_target(name: str) -> None:
        if name in model.dataset.screen.values:
            address.go(gene=name)

    link = parts.Link(open_target, "Click one that was screened to open it.") if model.measured.drugs else None
    parts.show(model, views.drugs.evidence(model, gene), "drugs", link)
    if len((others := views.drugs.others(model, gene)).table):
        with st.expander(f"{len(others.table):,} more in DGIdb"):
            parts.show(model, others, "other_drugs")
