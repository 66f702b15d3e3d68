"""Whether a pathway's states tell dependent lines from the others (the paper's Fig. 4)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from biovnn_core.explain.cache import cached
from biovnn_core.explain.lines import lineages
from biovnn_core.explain.pathways import own_pathways, pathway_table
from biovnn_core.explain.scan import scan
from biovnn_core.explain.states import FoldComponents, fold_components
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import greater_p, q_values, rank_sum, ranks, z_scores

FEWEST_OWN_PATHWAYS = 6
SMALLEST_P = 1e-300


@cached
def separation(
    model: Model, gene: str, *, within: pd.Series | None = None, pathways: Sequence[str] = ()
) -> pd.DataFrame:
    """Test every pathway's states for a difference between dependent and nondependent held-out lines.

    Two-sided Mann-Whitney tests on PC1 and PC2 within each fold are combined by Fisher's method.

    Parameters
    ----------
    within
        A group for each line, by id; lineage by default. ``within_p`` compares lines only inside their group,
        and is missing where the model knows too few lineages.
    pathways
        The ids of the only ones to test, which is quicker. The q-values are then among these alone.

    Returns
    -------
    By pathway: ``p``, ``q``, ``separation`` (−log10 p), ``within_p``, ``within_q`` and ``constant``.
    """
    groups, pathways = lineages(model) if within is None else within, tuple(pathways or model.hierarchy.ids)
    folds = fold_components(model, model.target_position(gene), pathways)
    if groups is None:
        [p], within_p = _fisher_p(model, folds, [None]), np.full(len(pathways), np.nan)
    else:
        strata = pd.factorize(groups.reindex(model.lines.index), use_na_sentinel=False)[0]
        p, within_p = _fisher_p(model, folds, [None, strata])
    varies = np.any([fold.scores.numpy().any(axis=(0, 2)) for fold in folds], axis=0)
    return (
        pathway_table(model, gene)
        .loc[list(pathways)]
        .assign(
            separation=np.abs(np.log10(p)),
            p=p,
            q=q_values(p),
            within_p=within_p,
            within_q=q_values(within_p),
            constant=~varies,
        )
    )


def _fisher_p(model: Model, folds: list[FoldComponents], stratifications: list[np.ndarray | None]) -> np.ndarray:
    total, tests = np.zeros((2, len(stratifications), folds[0].scores.shape[1]))
    for fold in folds:
        ranked = ranks(fold.scores.flatten(1).numpy())
        for row, strata in enumerate(stratifications):
            statistic, variance = rank_sum(ranked, fold.dependent, None if strata is None else strata[fold.rows])
            log_p = np.log(2) + special.log_ndtr(-np.abs(z_scores(statistic, variance * model.manifest.replication)))
            total[row] -= 2 * log_p.reshape(-1, 2).sum(axis=1)
            tests[row] += (variance > 0).reshape(-1, 2).sum(axis=1)
    # Each fold's labels trained the others' networks, which correlates their statistics by up to 1 / (folds − 1).
    # Brown's correction widens Fisher's chi-square to match.
    width = 1 + (1 / (len(folds) - 1) if len(folds) > 1 else 0)
    return np.where(tests > 0, special.chdtrc(2 * tests.clip(min=1) / width, total / width), 1.0).clip(min=SMALLEST_P)


def specificity(p: np.ndarray, own: np.ndarray) -> dict[str, float]:
    """Whether a gene's own pathways separate better than the others (Fig. 4B), from all pathways' p-values.

    ``paper_p`` is the paper's one-sided Mann-Whitney test. It takes nested pathways for independent ones, and in
    the paper's network the mask alone can satisfy it. So ``p`` also asks that some own pathway separates at all
    (Simes's test), and is the larger of the two.
    """
    paper_p = greater_p(-p, own)
    return {"paper_p": paper_p, "p": max(paper_p, q_values(p[own]).min(initial=1.0))}


@cached
def separation_scan(model: Model) -> pd.DataFrame:
    """:func:`specificity` for every target in at least six pathways, with q-values over the targets."""

    def test(gene: str) -> pd.DataFrame:
        own = pd.Index(model.hierarchy.ids).isin(own_pathways(model, gene))
        [p] = _fisher_p(model, fold_components(model, model.target_position(gene), tuple(model.hierarchy.ids)), [None])
        return pd.DataFrame([{"gene": gene, "own_pathways": own.sum(), **specificity(p, own)}])

    genes = [gene for gene in model.blueprint.targets if len(own_pathways(model, gene)) >= FEWEST_OWN_PATHWAYS]
    return scan(model, test, genes, nothing=f"No target is in {FEWEST_OWN_PATHWAYS} pathways.").set_index("gene")
