"""Views of the hierarchy, coloured for one target: as an indented list, and whole as a graph."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import cycle

import pandas as pd
from scipy.special import expit

from biovnn_core.architectures.base import LINEAGE, OUTSIDE, PATHWAY
from biovnn_core.data.features import TRAIT
from biovnn_core.explain.answer import listed
from biovnn_core.explain.contributions import explain_prediction
from biovnn_core.explain.drivers import LIKELY, drivers
from biovnn_core.explain.lines import extreme_lines
from biovnn_core.explain.pathways import own_pathways
from biovnn_core.explain.ranking import leading_pathways, pathway_evidence
from biovnn_core.explain.separation import separation
from biovnn_core.explain.states import line_states
from biovnn_core.explain.terms import terms_of
from biovnn_core.figures.chart import GREEN, Chart
from biovnn_core.figures.graph import Mark
from biovnn_core.figures.hierarchy import graph_chart, hierarchy_chart, with_ancestors
from biovnn_core.model.model import Model, Profile

UNITS = {
    "evidence": "evidence beyond random genes and lineage (−log₁₀ p)",
    "separation": "class separation (−log₁₀ p)",
    "state": "PC1 of the state (z-score)",
    "contribution": "contribution with descendants (log-odds)",
}
PURPLE = "#A0439B"
GENE_SYMBOLS = ["triangle-up", "triangle-down", "star", "triangle-left", "triangle-right", "hexagram", "pentagon"]


def outline(
    model: Model,
    gene: str,
    colour: str = "state",
    profiles: Sequence[Profile] = (),
    *,
    shown: Collection[str] = (),
    selected: str | None = None,
) -> Chart:
    """Some pathways, by default the leading ones, coloured by one of ``UNITS``.

    States and contributions are those of ``profiles``, by default the lines predicted highest and lowest.
    """
    values, labels = _values(model, gene, colour, profiles)
    shown = shown or with_ancestors(model.hierarchy, leading_pathways(model, gene))
    title = f"{gene} on the hierarchy"
    chart = hierarchy_chart(model.hierarchy, shown, values, title=title, unit=UNITS[colour], selected=selected)
    return replace(chart, table=chart.table.rename(columns=labels))


def graph(
    model: Model,
    gene: str,
    colour: str = "evidence",
    profiles: Sequence[Profile] = (),
    *,
    selected: str | None = None,
) -> Chart:
    """Every pathway, coloured by one of ``UNITS``, with the target's own pathways and its drivers marked."""
    holds = f"Holds a target of {gene}" if gene in model.measured.drugs else f"Holds {gene}"
    values, labels = _values(model, gene, colour, profiles)
    marks, unplaced = _driver_marks(model, gene)
    chart = graph_chart(
        model.hierarchy,
        values,
        [Mark(holds, own_pathways(model, gene), "circle", GREEN), *marks],
        title=f"{gene} on the whole hierarchy",
        unit=UNITS[colour],
        selected=selected,
    )
    sentences = [chart.caption]
    if any(not mark.named for mark in marks):
        sentences.append("A driver that is a gene is marked at the innermost pathways that hold it.")
    if unplaced:
        sentences.append(f"Drivers that are in no pathway: {listed(unplaced)}.")
    return replace(chart, caption=" ".join(sentences), table=chart.table.rename(columns=labels))


def _values(model: Model, gene: str, colour: str, profiles: Sequence[Profile]) -> tuple[pd.DataFrame, dict[str, str]]:
    """By pathway, one column in all, or one for each line under its prediction; and those lines' plain labels."""
    terms = terms_of(model, gene)
    if colour == "evidence":
        return pathway_evidence(model, gene).to_frame(f"Evidence for {gene} {terms.noun}"), {}
    if colour == "separation":
        return separation(model, gene, within=None)["separation"].to_frame(f"Separation by {gene} {terms.noun}"), {}
    profiles = profiles or [model.profile(line) for line in extreme_lines(model, gene)]
    explanations = [explain_prediction(model, gene, each) for each in profiles]
    if colour == "state":
        values = line_states(model, gene, *profiles)
    else:
        values = pd.DataFrame(
            {each.label: why.pathways["total"] for each, why in zip(profiles, explanations, strict=True)}
        )
    headings = {
        each.label: f"{each.label}: {expit(why.log_odds):.0%} likely {terms.yes}"
        for each, why in zip(profiles, explanations, strict=True)
    }
    return values.rename(columns=headings), {heading: label for label, heading in headings.items()}


def _driver_marks(model: Model, gene: str) -> tuple[list[Mark], list[str]]:
    """Marks for the likely drivers, and the names of those that are in no pathway."""
    if not model.has_drivers:
        return [], []
    hierarchy, rows, symbols = model.hierarchy, drivers(model, gene), cycle(GENE_SYMBOLS)
    rows = rows[rows["probability"] >= LIKELY]
    marks, unplaced = [], []
    if pathways := list(rows.loc[rows["kind"] == PATHWAY, "id"]):
        marks.append(Mark("Driver pathway", pathways, "diamond", PURPLE, named=True))
    for row in rows[rows["kind"] != PATHWAY].itertuples():
        held = set() if row.kind in (LINEAGE, TRAIT) else set(hierarchy.pathways_of(row.id))
        if held and OUTSIDE not in held:
            innermost = [pathway for pathway in held if held.isdisjoint(hierarchy.children[pathway])]
            marks.append(Mark(f"Driver: {row.name}", innermost, next(symbols), PURPLE))
        else:
            unplaced.append(row.name)
    return marks, unplaced
