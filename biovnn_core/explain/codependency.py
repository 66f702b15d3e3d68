"""The genes that the same lines need: correlation over the whole screen, beyond lineage and a screen's quality.

With x and y two genes' values less what lineage and quality explain, the statistic is Σ x y. Shuffling the n lines of
each lineage gives it the variance Σx² Σy² / (n - 1) and the third moment Σx³ Σy³ n / ((n - 1)(n - 2)), summed over
lineages. Most dependencies are rare, so that distribution is skewed: the usual t-test would call two genes
co-dependent for sharing one line. A Poisson distribution, shifted and scaled to these moments, takes its place.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from biovnn_core.common.errors import InputError
from biovnn_core.explain.cache import cached
from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.explain.screen import find_screened
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import q_values, z_scores

FEWEST_DIFFERENT = 3
# In a mean of fewer genes, each one's own part would make it seem opposed to the others.
FEWEST_FOR_QUALITY = 50


class Residuals(NamedTuple):
    """Lines × genes beyond lineage and quality, with 0 where not ``known``, and the share of lines that need each."""

    values: np.ndarray
    known: np.ndarray
    lineages: np.ndarray
    shares: pd.Series
    beyond_quality: bool


@cached
def codependent_genes(model: Model, gene: str) -> pd.DataFrame:
    """The other knock-outs against any screened gene, the surest first. No prediction is involved.

    Returns
    -------
    DataFrame
        By gene: the ``correlation`` beyond lineage and each screen's overall quality, which is positive where the same
        lines need both; its two-sided ``p`` and ``q``; and the ``dependent_share`` of the lines.

    Examples
    --------
    >>> codependent_genes(model, "BRAF").index[:2].tolist()
    ['MAPK1', 'MAP2K1']
    """
    gene, screen = find_screened(model, gene), residuals(model)
    if gene in model.dataset.screen.drugs:
        raise InputError(f"{gene} is a drug, and co-dependency is between knock-outs.")
    if gene not in screen.shares:
        raise InputError(
            f"No gene can be correlated with {gene}: fewer than {FEWEST_DIFFERENT} lines differ from the rest in its "
            f"{model.dataset.screen.scale_of(gene).name}."
        )
    column = screen.shares.index.get_loc(gene)
    own, known = screen.values[:, column], screen.known[:, column]
    size, second, third = (
        np.bincount(screen.lineages, terms)[screen.lineages].astype(np.float32) for terms in (known, own**2, own**3)
    )
    statistic, powers = own @ screen.values, np.square(screen.values)
    variance, other_squares = np.stack([known * second / (size - 1).clip(min=1), known]) @ powers
    powers *= screen.values
    moment = (known * third * size / ((size - 1) * (size - 2)).clip(min=1)) @ powers
    own_squares = np.einsum("i,ij->j", own**2, screen.known)
    skew = moment / variance.astype(float).clip(min=1e-30) ** 1.5
    p = _skewed_p(z_scores(statistic, variance * model.manifest.replication), skew)
    table = pd.DataFrame(
        {"correlation": z_scores(statistic, own_squares * other_squares).clip(-1, 1), "p": p}, screen.shares.index
    ).drop(gene)
    table = table.assign(q=q_values(table["p"]), dependent_share=screen.shares.drop(gene))
    return table.rename_axis("gene").sort_values(["p", "correlation"], ascending=[True, False])


@cached
def residuals(model: Model) -> Residuals:
    """The knock-outs that vary. Quality is a line's mean over the genes that most lines need, and over the others."""
    screen = model.dataset.screen
    knock_outs = screen.screens()[0]
    graded, shares = screen.graded.iloc[:, knock_outs].dropna(how="all"), screen.calls.iloc[:, knock_outs].mean()
    lineages = pd.factorize(model.lines["lineage"].fillna(UNKNOWN)[graded.index])[0]
    values = graded.to_numpy(np.float32)
    known = ~np.isnan(values)
    # All but a few lines of a gene that does not vary have its highest value, or its lowest.
    different = [(known & (values != extreme)).sum(axis=0) for extreme in (graded.min().values, graded.max().values)]
    varies = np.minimum(*different) >= FEWEST_DIFFERENT
    values = np.nan_to_num(values, copy=True)
    for lineage in np.unique(lineages):
        rows = lineages == lineage
        values[rows] -= values[rows].sum(axis=0) / known[rows].sum(axis=0).clip(min=1) * known[rows]
    groups = [genes.to_numpy() for genes in (shares >= 0.5, shares < 0.5) if genes.sum() >= FEWEST_FOR_QUALITY]
    if groups:
        quality = values @ np.array(groups, np.float32).T
        values -= quality @ (np.linalg.pinv(quality) @ values) * known
    return Residuals(values[:, varies], known[:, varies], lineages, shares[varies], bool(groups))


def _skewed_p(z: np.ndarray, skew: np.ndarray) -> np.ndarray:
    """Two-sided p-values: the Poisson distribution's tail on the long side, and never less than the normal one's."""
    mean = 1 / np.square(skew).clip(min=1e-4)
    long_tail = np.where(z * skew > 0, scipy.special.gammainc(mean + np.abs(z) * np.sqrt(mean), mean), 0)
    return (2 * np.maximum(long_tail, scipy.special.ndtr(-np.abs(z)))).clip(max=1)
