"""Whether the network leans on a target's reaction partners, which it was never told of (the paper's Fig. 6)."""

from typing import Literal

import numpy as np
import pandas as pd
import torch

from biovnn_core.architectures.paper.network import PaperNetwork
from biovnn_core.common.errors import InputError
from biovnn_core.explain.answer import driver_features
from biovnn_core.explain.cache import cached
from biovnn_core.explain.features import feature_importance, labels_of
from biovnn_core.explain.marginals import feature_tests
from biovnn_core.explain.pathways import own_genes, own_pathways
from biovnn_core.explain.scan import scan
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import greater_p, q_values
from biovnn_core.reference.hierarchy import ROOT

Measure = Literal["attribution", "weight"]
MEASURE_NAMES = {
    "attribution": "Mean absolute contribution (log-odds)",
    "weight": "Summed absolute weight into the pathway",
}
TARGET, PARTNER, OTHER = "Target", "Reaction partner", "Other gene"
FEWEST_EACH = 3
LEAST_CONTRIBUTION, CANDIDATE_P = 0.05, 0.01
NO_REACTIONS = (
    "This model has no reactions. Add Reactome's NCBI2ReactomeReactions.txt under Models > Provenance, or with "
    "`biovnn add-reference`; it needs no retraining."
)


def partners(model: Model, gene: str) -> pd.DataFrame:
    """The reactions that other genes share with this one: ``gene``, ``reaction_id`` and ``reaction``."""
    reactions = model.reactions
    if reactions.empty:
        raise InputError(NO_REACTIONS)
    own = reactions["gene"].isin(own_genes(model, gene))
    return reactions[reactions["reaction_id"].isin(reactions.loc[own, "reaction_id"]) & ~own]


def pathway_importance(
    model: Model, gene: str, pathway: str | None = None, *, measure: Measure = "attribution"
) -> pd.DataFrame:
    """By gene of a pathway, or of all those that hold the target directly: its ``importance`` for the target.

    Beside it are its ``role``, the ``reactions`` that they share, and its part in a likely ``driver``, if any.
    """
    gene = model.find_target(gene)
    shared = partners(model, gene)
    pathways = _lowest_pathways(model, gene) if pathway is None else [model.find_pathway(pathway)]
    if not pathways:
        raise InputError(f"Nothing to test for {gene}: {_without_pathways(model, gene)}.")
    importance = pd.concat([_importance(model, gene, each, measure) for each in pathways])
    table = importance.groupby(level=0).mean().to_frame("importance")
    shared = shared[shared["gene"].isin(table.index)].groupby("gene")["reaction"].agg("; ".join)
    is_own = table.index.isin(own_genes(model, gene))
    table["role"] = np.select([is_own, table.index.isin(shared.index)], [TARGET, PARTNER], OTHER)
    named = driver_features(model, gene)
    table["driver"] = [named.get(other, "") for other in table.index]
    table["reactions"] = shared.reindex(table.index).fillna("")
    return table.rename_axis("gene").sort_values("importance", ascending=False)


def _lowest_pathways(model: Model, gene: str) -> list[str]:
    direct, own = model.hierarchy.direct_genes, own_genes(model, gene)
    return [pathway for pathway in own_pathways(model, gene) if own & direct[pathway] and pathway != ROOT]


def _without_pathways(model: Model, gene: str) -> str:
    if gene not in model.measured.drugs:
        return "it is in none of this model's pathways"
    return "its targets are in none of this model's pathways" if own_genes(model, gene) else "it has no known target"


def overall_test(model: Model, gene: str, *, measure: Measure = "attribution") -> pd.Series:
    """The test of :func:`partner_tests` over all the target's pathways at once; NaN if either side is too small."""
    gene = model.find_target(gene)
    table = pathway_importance(model, gene, measure=measure).drop(list(own_genes(model, gene)), errors="ignore")
    is_partner = (table["role"] == PARTNER).to_numpy()
    enough = min(is_partner.sum(), (~is_partner).sum()) >= FEWEST_EACH
    paper_p = greater_p(table["importance"].to_numpy(), is_partner) if enough else np.nan
    return pd.Series({"name": "all its pathways", "paper_p": paper_p, "q": np.maximum(paper_p, _own_p(model, gene))})


def _own_p(model: Model, gene: str) -> float:
    return np.nan_to_num(model.targets.at[gene, "p"], nan=1.0)


@cached
def partner_tests(model: Model, gene: str, *, measure: Measure = "attribution") -> pd.DataFrame:
    """For each of a target's leaf pathways: whether its partners matter more than the other genes.

    ``paper_p`` is the paper's one-sided Mann-Whitney test, without the target itself. Importance means nothing in a
    model that does not predict the gene, so ``p`` is the larger of that and the p-value of the gene's AUROC.
    """
    gene, hierarchy = model.find_target(gene), model.hierarchy
    partner_genes = set(partners(model, gene)["gene"])
    rows = []
    for pathway in own_pathways(model, gene):
        if hierarchy.children[pathway] or len(hierarchy.genes[pathway] & partner_genes) < FEWEST_EACH:
            continue
        importance = _importance(model, gene, pathway, measure).drop(list(own_genes(model, gene)), errors="ignore")
        is_partner = np.array([other in partner_genes for other in importance.index], dtype=bool)
        if min(is_partner.sum(), (~is_partner).sum()) >= FEWEST_EACH:
            p = greater_p(importance.to_numpy(), is_partner)
            rows.append((gene, pathway, hierarchy.names[pathway], is_partner.sum(), (~is_partner).sum(), p))
    table = pd.DataFrame(rows, columns=["gene", "pathway_id", "name", "partners", "others", "paper_p"])
    table["p"] = table["paper_p"].clip(lower=_own_p(model, gene))
    return table.assign(q=q_values(table["p"])).sort_values(["p", "paper_p"], ignore_index=True)


def partner_test(model: Model, gene: str, pathway: str | None = None, *, measure: Measure = "attribution") -> pd.Series:
    """One pathway's row of :func:`partner_tests`, by default the best, or the reason why it has none."""
    tests, hierarchy = partner_tests(model, gene, measure=measure), model.hierarchy
    if len(rows := tests if pathway is None else tests[tests["pathway_id"] == pathway]):
        return rows.iloc[0]
    own, needs = own_pathways(model, gene), f"{FEWEST_EACH} measured reaction partners and {FEWEST_EACH} other genes"
    if not own:
        reason = _without_pathways(model, gene)
    elif pathway is None:
        reason = f"none of its pathways without children has {needs}"
    elif pathway not in own:
        reason = f"it is not in {hierarchy.names[pathway]}"
    elif hierarchy.children[pathway]:
        reason = f"{hierarchy.names[pathway]} has child pathways, and only those without any are tested"
    else:
        reason = f"{hierarchy.names[pathway]} does not have {needs}"
    raise InputError(f"Nothing to test for {gene}: {reason}.")


@cached
def reaction_scan(model: Model, *, measure: Measure = "attribution") -> pd.DataFrame:
    """:func:`partner_tests` for all targets, with q-values over all gene-pathway pairs."""
    genes = [gene for gene in model.blueprint.targets if own_pathways(model, gene)]
    nothing = f"No target has a leaf pathway with {FEWEST_EACH} reaction partners and {FEWEST_EACH} other genes."
    return scan(model, lambda gene: partner_tests(model, gene, measure=measure), genes, nothing=nothing)


@cached
def candidate_partners(model: Model, gene: str, *, measure: Measure = "attribution") -> pd.DataFrame:
    """Genes that share a pathway with the target but no known reaction, and have ``evidence``; most important first.

    The target must be predictable, and the gene alone must go with its measured dependency at p < 0.01, within
    lineages if they are known. It must also have a part in a likely driver or, in a model without drivers, move the
    log-odds by 0.05 on average.
    """
    gene, hierarchy = model.find_target(gene), model.hierarchy
    known = {*own_genes(model, gene), *partners(model, gene)["gene"]}
    evidence = _evidence(model, gene)
    rows = [
        (other, importance, evidence[other], pathway, hierarchy.names[pathway])
        for pathway in _lowest_pathways(model, gene)
        for other, importance in _importance(model, gene, pathway, measure).items()
        if other not in known and other in evidence
    ]
    table = pd.DataFrame(rows, columns=["gene", "importance", "evidence", "pathway_id", "name"])
    return table.sort_values("importance", ascending=False, kind="stable").drop_duplicates("gene").set_index("gene")


def _evidence(model: Model, gene: str) -> dict[str, str]:
    if not model.targets.at[gene, "predictable"]:
        return {}
    if model.has_drivers:
        parts = driver_features(model, gene)
    else:
        importance = _by_gene(model, gene)
        parts = dict.fromkeys(importance.index[importance >= LEAST_CONTRIBUTION], "Moves the prediction")
    if not parts:
        return {}
    tests = feature_tests(model, gene, tuple(parts))
    p = {other: tests.get("within_p", tests["p"]).reindex(labels_of(model, {other})).min() for other in parts}
    return {other: f"{part}; alone, p = {p[other]:.2g}" for other, part in parts.items() if p[other] < CANDIDATE_P}


@cached
def default_target(model: Model) -> str | None:
    """A target to open on: of the paper's examples and the best predicted, the one whose partners stand out most."""
    if model.reactions.empty:
        return None
    best = model.targets.sort_values("auroc_low", ascending=False).index
    best = best[best.isin(model.reactions["gene"])]
    genes = [*best.intersection(["NFKB1", "EP300", "ITGAV"]), *best[:5]]
    p = pd.Series({gene: partner_tests(model, gene)["p"].min() for gene in genes}, dtype=float).dropna()
    return p.idxmin() if len(p) else None


def _importance(model: Model, gene: str, pathway: str, measure: Measure) -> pd.Series:
    if measure == "attribution":
        importance = _by_gene(model, gene)
        return importance[importance.index.isin(model.hierarchy.genes[pathway])]
    weights = _link_weights(model)
    return weights["weight"][weights["pathway"] == model.hierarchy.position[pathway]]


@cached
def _by_gene(model: Model, gene: str) -> pd.Series:
    """Each gene's importance, summed over its features.

    Most genotype has no weight at all, so a gene without expression counts only if it has a part in a driver.
    """
    importance = feature_importance(model, gene)["importance"]
    importance = importance.groupby(_gene_of(model).reindex(importance.index).array).sum()
    if not model.genotype_kinds:
        return importance
    return importance[importance.index.isin([*model.preprocessing.genes, *driver_features(model, gene)])]


@cached
def _gene_of(model: Model) -> pd.Series:
    return pd.Series(model.blueprint.genes, model.blueprint.labels)


@cached
def _link_weights(model: Model) -> pd.DataFrame:
    networks = [network for network in model.networks if isinstance(network, PaperNetwork)]
    if not networks:
        raise InputError("Summed weights exist only in the paper's architecture. Use the measure 'attribution'.")
    weights = torch.stack([network.link_weights() for network in networks]).mean(0)
    genes = pd.Index(model.blueprint.genes)[networks[0].link_feature.numpy()]
    return pd.DataFrame({"pathway": networks[0].link_pathway.numpy(), "weight": weights.numpy()}, genes)
