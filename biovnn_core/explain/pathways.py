"""Why this gene: all pathways, ranked by the evidence that they carry its dependency."""

import numpy as np
import pandas as pd
from scipy import sparse

from biovnn_core.common.errors import InputError
from biovnn_core.explain.cache import cached
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import held_out_p, q_values, rank_sum, ranks
from biovnn_core.reference.hierarchy import ROOT
from biovnn_core.reference.membership import membership
from biovnn_core.training.selection import OUTSIDE

# A network agrees if it has the pathway among this share of all.
AGREEMENT_SHARE = 0.05


@cached
def _members(model: Model) -> sparse.csr_array:
    return membership(list(model.hierarchy.genes.values()), model.blueprint.genes)


def own_pathways(model: Model, gene: str) -> list[str]:
    """The pathways that hold a target, smallest first. The group of genes that are in no pathway is none."""
    pathways = model.hierarchy.pathways_of(model.find_target(gene))
    return [] if OUTSIDE in pathways else pathways


def pathway_table(model: Model, gene: str) -> pd.DataFrame:
    """By pathway: ``name``, how many measured ``genes`` it has, its ``depth``, and if it is the gene's ``own``."""
    hierarchy = model.hierarchy
    table = pd.DataFrame({"name": list(hierarchy.names.values())}, pd.Index(hierarchy.ids, name="pathway_id"))
    return table.assign(
        genes=np.diff(_members(model).indptr),
        depth=[hierarchy.depth[pathway] for pathway in hierarchy.ids],
        own=table.index.isin(own_pathways(model, gene)),
    )


def rank_pathways(model: Model, gene: str, *, seeds: list[Model] | None = None) -> pd.DataFrame:
    """Rank all pathways for a target, best first.

    A gene's gain is the covariance of its contribution with the held-out labels. A pathway's ``evidence`` is its
    genes' summed gain as a z-score among random gene sets of its size, less the median at its depth. ``p`` and
    ``q`` test whether its genes' contributions rank dependent lines higher, against labels shuffled within folds,
    which needs no retraining. ``fold_agreement`` is the share of folds that have it in their top 5%.

    Parameters
    ----------
    seeds
        The same model trained with other seeds, which adds ``seed_agreement``.
    """
    table = _ranking(model, gene)
    if seeds:
        evidence = [_ranking(each, gene)["evidence"] for each in (model, *seeds)]
        table["seed_agreement"] = _agreement(pd.concat(evidence, axis=1))
    return table


@cached
def _ranking(model: Model, gene: str) -> pd.DataFrame:
    table, members = pathway_table(model, gene), _members(model)
    target = model.target_position(gene)
    gains, statistic, variance = [], np.zeros(len(table)), np.zeros(len(table))
    for network, _, inputs, dependent in model.held_out(target):
        if dependent.any() and not dependent.all():
            contributions = network.gene_contributions(inputs, target).numpy()
            gains.append((dependent - dependent.mean()).astype(np.float32) @ contributions)
            fold_statistic, fold_variance = rank_sum(ranks((members @ contributions.T).T), dependent)
            statistic, variance = statistic + fold_statistic, variance + fold_variance
    if not gains:
        raise InputError(
            f"No fold holds out both a dependent and a nondependent line for {gene}, so nothing can be tested."
        )

    gain = np.column_stack([np.sum(gains, axis=0), *gains]).astype(float)
    size = table["genes"].to_numpy()[:, None]
    chance = gain.std(axis=0) * np.sqrt(size.clip(min=1))
    scores = pd.DataFrame(members @ (gain - gain.mean(axis=0)) / chance.clip(min=1e-30), table.index)
    scores -= scores.groupby(table["depth"]).transform("median")
    scores.loc[ROOT] = np.nan  # It is everything, so it can be no answer.
    p = held_out_p(statistic, variance, folds=len(model.networks))
    table = table.assign(evidence=scores[0], p=p, q=q_values(p), fold_agreement=_agreement(scores.drop(columns=0)))
    return table.sort_values("evidence", ascending=False, kind="stable")


def _agreement(scores: pd.DataFrame) -> pd.Series:
    return (scores.rank(ascending=False, method="max") <= max(1, AGREEMENT_SHARE * len(scores))).mean(axis=1)


def leading_pathways(model: Model, gene: str, *, most: int = 40) -> list[str]:
    """The gene's own pathways with most evidence or, if it has few, the best of all."""
    ranked = _ranking(model, gene)
    own = ranked.index[ranked["own"]]
    return list(own[:most] if len(own) >= 3 else ranked.index[:15])
