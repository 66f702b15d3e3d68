"""Views of a target's pathways: ranked, and as states."""

import pandas as pd

from biovnn_core.explain.features import feature_importance, labels_of
from biovnn_core.explain.lines import lineages
from biovnn_core.explain.random_sets import among_random_sets
from biovnn_core.explain.ranking import leading_pathways, rank_pathways
from biovnn_core.explain.separation import separation
from biovnn_core.explain.states import pathway_states, state_axes, state_map
from biovnn_core.explain.terms import name_own_genes, terms_of
from biovnn_core.explain.wording import standing_sentences
from biovnn_core.figures import pathways
from biovnn_core.figures.chart import Chart, Table, with_groups
from biovnn_core.figures.states import state_plot
from biovnn_core.model.model import Model

COLUMNS = [
    *("name", "genes", "own", "evidence", "q", "leading_genes", "same_cause"),
    *("fold_agreement", "seed_agreement", "separation_q", "stratified_q"),
]


def ranking(model: Model, gene: str, seeds: list[Model] | None = None) -> Chart:
    """All pathways by their evidence. ``seeds`` are the same model trained with other seeds."""
    return pathways.pathway_ranking(rank_pathways(model, gene, seeds=seeds), gene, own=name_own_genes(model, gene))


def table(model: Model, gene: str, seeds: list[Model] | None = None, groups: pd.Series | None = None) -> Table:
    """The ranking beside each pathway's class separation."""
    tests = separation(model, gene, within=groups)
    rows = rank_pathways(model, gene, seeds=seeds).assign(separation_q=tests["q"], stratified_q=tests["within_q"])
    rows["same_cause"] = rows["same_cause_as"].map(model.hierarchy.names)
    caption = "q is the ranking's. The last two columns test the states against shuffled labels, which most sets pass."
    return Table(f"{gene}: all pathways", caption, rows, COLUMNS)


def states(model: Model, gene: str, pathway: str | None = None, groups: pd.Series | None = None) -> Chart:
    """A pathway's states by class, by default the best one's. ``groups`` colour the lines and stratify the test."""
    pathway = pathway or rank_pathways(model, gene).index[0]
    test = separation(model, gene, within=groups, pathways=(pathway,)).iloc[0]
    axes, standing = state_axes(model, gene, pathway), among_random_sets(model, gene, pathway)
    verdict = standing_sentences(standing, rank_pathways(model, gene).at[pathway, "q"]) if standing else []
    lines = with_groups(pathway_states(model, gene, pathway), lineages(model))
    return state_plot(lines, gene, test, axes, verdict, terms_of(model, gene), groups)


def own_against_others(model: Model, gene: str, groups: pd.Series | None = None) -> Chart:
    """How well the gene's own pathways separate the classes, beside all others."""
    own = name_own_genes(model, gene)
    return pathways.own_against_others(separation(model, gene, within=groups).sort_values("p"), gene, own)


def heat_map(model: Model, gene: str) -> Chart:
    """The leading pathways by lines."""
    states = state_map(model, gene, leading_pathways(model, gene))
    return pathways.heat_map(states, gene, terms_of(model, gene), model.hierarchy.names, lineages(model))


def members(model: Model, gene: str, pathway: str) -> Table:
    """A pathway's genes, by their importance for the target."""
    importance = feature_importance(model, gene)
    rows = importance[importance.index.isin(labels_of(model, model.hierarchy.genes[pathway]))]
    caption = "" if len(rows) else "None of them is measured."
    return Table(f"{gene}: genes of {model.hierarchy.names[pathway]}", caption, rows, ["gene", "importance"])
