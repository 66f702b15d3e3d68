"""All pathways, ranked by the evidence that they matter beyond random genes, lineage and their strongest gene."""

from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import sparse, special

from biovnn_core.architectures.base import OUTSIDE
from biovnn_core.common.errors import InputError
from biovnn_core.data.features import Feature
from biovnn_core.explain.answer import firm_drivers
from biovnn_core.explain.cache import cached
from biovnn_core.explain.features import feature_values, is_yes_or_no
from biovnn_core.explain.held_out import held_out
from biovnn_core.explain.lines import lineages
from biovnn_core.explain.pathways import members, pathway_table
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import q_values, rank_sum, ranks, z_scores
from biovnn_core.reference.hierarchy import ROOT

# A network agrees if it has the pathway among this share of all.
AGREEMENT_SHARE = 0.05
LEADING_GENES = 3
# A pathway shares its cause with a better one that holds this much of its genes' gain.
SHARED_GAIN = 0.5
FOLDED_PATHWAYS = 300
RANDOM_SETS, LARGEST_DRAWN = 4000, 300


def rank_pathways(model: Model, gene: str, *, seeds: list[Model] | None = None) -> pd.DataFrame:
    """Rank all pathways for a target, best first.

    A gene's gain is the covariance of its contribution with the held-out labels, within lineages and within the
    mutations and traits that are its drivers. Without its
    strongest gene, a pathway must pass two tests: its genes gain more than random genes do, and their summed
    contribution tells dependent lines from the others of their lineage.

    Parameters
    ----------
    seeds
        The same model trained with other seeds, which adds ``seed_agreement``.

    Returns
    -------
    DataFrame
        By pathway id. ``evidence`` is a z-score a little below the weaker test's, and gives ``p`` and ``q``.
        ``leading_genes`` gain most. ``same_cause_as`` is the id of a better pathway that holds most of this one's
        gain, if there is one. ``fold_agreement`` is the share of folds that have it in their top 5%.

    Examples
    --------
    >>> rank_pathways(model, "YAP1").iloc[0]["name"]
    'Signaling by Hippo'
    """
    table = _ranking(model, gene)
    if seeds:
        evidence = [_ranking(each, gene)["evidence"] for each in (model, *seeds)]
        table["seed_agreement"] = _agreement(pd.concat(evidence, axis=1))
    return table


def leading_pathways(model: Model, gene: str, *, most: int = 40) -> list[str]:
    """The gene's own pathways with most evidence or, if it has few, the best of all."""
    ranked = _ranking(model, gene)
    own = ranked.index[ranked["own"]]
    return list(own[:most] if len(own) >= 3 else ranked.index[:15])


def pathway_evidence(model: Model, gene: str) -> pd.Series:
    """By pathway, best first: −log10 of the ranking's p-value, and 0 wherever nothing could be tested."""
    if not any(fold.has_both_classes for fold in held_out(model, model.target_position(gene))):
        return pd.Series(0.0, pd.Index(model.hierarchy.ids, name="pathway_id"))
    return np.log10(_ranking(model, gene)["p"]).abs().fillna(0)


@cached
def _ranking(model: Model, gene: str) -> pd.DataFrame:
    table, holds, target = pathway_table(model, gene), members(model), model.target_position(gene)
    # Most genotype has no weight at all, so it is no match for random genes. It competes as drivers.
    holds = holds[:, : model.blueprint.expressed]
    strata = _strata(model, gene)
    folds = [fold for fold in held_out(model, target) if fold.has_both_classes]
    if not folds:
        raise InputError(
            f"No fold holds out both a dependent and a nondependent line for {gene}, so nothing can be tested."
        )
    by_fold = np.column_stack([fold.covariance(_within(fold.dependent, strata[fold.rows])) for fold in folds])
    gains = np.column_stack([by_fold.sum(axis=1), by_fold])[: holds.shape[1]]
    against_genes = _against_random_genes(holds, gains)

    ordered = _by_gain(holds, gains[:, 0])
    others = ordered.copy()
    others.data[ordered.indptr[:-1][np.diff(ordered.indptr) > 0]] = 0
    tests = [rank_sum(ranks(fold.sums(others)), fold.dependent, strata[fold.rows]) for fold in folds]
    statistic, variance = np.sum(tests, axis=0)
    # Each fold's labels trained the others' networks, which doubles the variance.
    against_labels = z_scores(statistic, variance * min(len(model.networks), 2) * model.manifest.replication)

    # Neither everything nor what is left over can be an answer.
    is_tested = pd.Series(np.diff(holds.indptr) > 1, table.index) & ~table.index.isin([ROOT, OUTSIDE])
    evidence = pd.Series(_weaker(against_genes[:, 0], against_labels), table.index).where(is_tested)
    names = np.array(model.blueprint.genes)
    leading = (row[:LEADING_GENES] for row in np.split(ordered.indices, ordered.indptr[1:-1]))
    p = special.ndtr(-evidence)
    table = table.assign(
        evidence=evidence,
        p=p,
        q=q_values(p),
        leading_genes=[";".join(names[row[gains[row, 0] > 0]]) for row in leading],
        same_cause_as=_same_cause(holds, gains[:, 0], evidence),
        fold_agreement=_agreement(pd.DataFrame(against_genes[:, 1:], table.index).where(is_tested, axis=0)),
    )
    return table.sort_values("evidence", ascending=False, kind="stable")


def _strata(model: Model, gene: str) -> np.ndarray:
    """A number shared by the lines of one lineage that have the same of the mutations and traits that are drivers."""
    found = firm_drivers(model, gene) if model.has_drivers and model.genotype_kinds else []
    firm = [Feature(*driver.causes[0][:2]) for driver in found]
    held = [lineages(model), *(feature_values(model, each) for each in firm if is_yes_or_no(model, each))]
    table = pd.DataFrame(dict(enumerate(held)), model.lines.index)
    return table.groupby(list(table), dropna=False).ngroup().to_numpy()


def _within(dependent: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Labels less the mean of their group."""
    codes = np.unique(groups, return_inverse=True)[1]
    return (dependent - (np.bincount(codes, dependent) / np.bincount(codes))[codes]).astype(np.float32)


def _by_gain(holds: sparse.csr_array, gain: np.ndarray) -> sparse.csr_array:
    """The same matrix, with each row's entries stored from the highest gain down."""
    order = np.argsort(-gain, kind="stable")
    permuted = holds[:, order].sorted_indices()
    return sparse.csr_array((permuted.data, order[permuted.indices], permuted.indptr), holds.shape)


def _against_random_genes(holds: sparse.csr_array, gains: np.ndarray) -> np.ndarray:
    """Pathways × columns of gains: the sum of its genes' scores but the highest, as a z-score among random sets.

    Scores go by rank, which keeps one huge gain elsewhere from hiding everything else.
    """
    scores, sizes = _score(special.ndtri(ranks(gains) / (len(gains) + 1))), np.diff(holds.indptr)
    highest = np.zeros((len(sizes), gains.shape[1]))
    highest[sizes > 0] = np.maximum.reduceat(scores[holds.indices], holds.indptr[:-1][sizes > 0])
    mean, variance = (moment[sizes.clip(2, LARGEST_DRAWN) - 1, None] for moment in _random_sums())
    # Each further gene adds one score's own mean and variance.
    further = (sizes[:, None] - LARGEST_DRAWN).clip(min=0)
    mean, variance = mean + 0.5 * further, variance + 1.25 * further
    # The sums are close to gamma distributed, and the cube root of that to normal (Wilson and Hilferty).
    root_variance = variance / (9 * mean**2)
    return (np.cbrt((holds @ scores - highest).clip(min=0) / mean) - 1 + root_variance) / np.sqrt(root_variance)


def _score(normal: np.ndarray) -> np.ndarray:
    """The best genes count most, and a pathway's idle genes do not count against it."""
    return np.square(normal.clip(min=0))


@lru_cache(maxsize=1)
def _random_sums() -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of the sum of 1, 2, 3… random genes' scores, less the highest."""
    draws = _score(np.random.default_rng(0).standard_normal((RANDOM_SETS, LARGEST_DRAWN), np.float32))
    sums = draws.cumsum(axis=1) - np.maximum.accumulate(draws, axis=1)
    return sums.mean(axis=0), sums.var(axis=0)


def _weaker(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A little less than the lower of two z-scores, so that it is valid for both, and the higher still breaks ties."""
    low, high = np.minimum(first, second), np.maximum(first, second)
    return np.where(low > 0, low / (1 + (low.clip(min=0) / high.clip(min=1e-6)) ** 4) ** 0.25, low)


def _same_cause(holds: sparse.csr_array, gain: np.ndarray, evidence: pd.Series) -> pd.Series:
    """For each of the best pathways, the first better one that holds most of its gain and is not itself folded."""
    best = np.argsort(-evidence.fillna(-np.inf).to_numpy(), kind="stable")[: min(FOLDED_PATHWAYS, evidence.count())]
    shared = (holds[best].multiply(gain.clip(min=0)) @ holds[best].T).toarray()
    heads: list[int] = []
    same = np.full(len(evidence), "", object)
    for place, pathway in enumerate(best):
        if len(holding := np.flatnonzero(shared[place, heads] > SHARED_GAIN * shared[place, place])):
            same[pathway] = evidence.index[best[heads[holding[0]]]]
        else:
            heads.append(place)
    return pd.Series(same, evidence.index, dtype="str")


def _agreement(scores: pd.DataFrame) -> pd.Series:
    return (scores.rank(ascending=False, method="max") <= max(1, AGREEMENT_SHARE * len(scores))).mean(axis=1)
