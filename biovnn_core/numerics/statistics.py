"""Rank tests and false discovery rates, many columns at a time."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

# The paper's threshold, used for every discovery that an explanation claims.
FDR = 0.1


def ranks(values: np.ndarray) -> np.ndarray:
    """Ranks down each column, from 1, with ties averaged.

    The same as ``scipy.stats.rankdata``, which takes 2.4 times as long on thousands of short columns. Ranking is
    most of the work in a scan over all targets, which would take twice as long.
    """
    rows = np.ascontiguousarray(values.T)
    if not rows.size:
        return np.zeros(values.shape, np.float32)
    length = rows.shape[-1]
    order = rows.argsort(axis=-1)
    order += np.arange(rows.size, step=length).reshape(*rows.shape[:-1], 1)
    ordered, place = rows.take(order).ravel(), np.tile(np.arange(1, length + 1, dtype=np.float32), rows.size // length)
    # Whether each value equals the one before it in its row, with a last entry that ends any run of ties.
    same = np.r_[False, ordered[1:] == ordered[:-1], False]
    same[::length] = False
    first, last = np.flatnonzero(same[1:] != same[:-1]).reshape(-1, 2).T
    place[same[1:] | same[:-1]] = ((place[first] + place[last]) / 2).repeat(last - first + 1)
    result = np.empty(rows.shape, np.float32)
    result.ravel()[order.ravel()] = place
    return result.T


def rank_sum(ranked: np.ndarray, group: np.ndarray, strata: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The Mann-Whitney statistic less its expectation, and its variance, for each column of ranks.

    With ``strata``, the null shuffles ``group`` only within each, so a difference between strata counts for nothing.
    """
    codes = np.zeros(len(group), int) if strata is None else np.unique(strata, return_inverse=True)[1]
    member = (codes == np.arange(codes.max(initial=0) + 1)[:, None]).astype(np.float32)
    size = member.sum(axis=1).clip(min=1)
    share = member @ group.astype(np.float32) / size
    centred = ranked - (member @ ranked / size[:, None])[codes]
    label_variance = share * (1 - share) * size / (size - 1).clip(min=1)
    return (group - share[codes]) @ centred, label_variance[codes] @ np.square(centred)


def z_scores(statistic: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """A statistic in standard errors; 0 where it cannot vary."""
    return np.divide(statistic, np.sqrt(variance), out=np.zeros(np.shape(statistic)), where=variance > 1e-12)


def held_out_p(statistic: np.ndarray, variance: np.ndarray, *, folds: int) -> np.ndarray:
    """One-sided p-values for a statistic that is summed over cross-validation folds.

    Each fold's labels trained the other folds' networks, so every pair of folds enters the sum twice. Under the
    null that doubles its variance; treating the folds as independent gives p-values that are far too small.
    """
    return scipy.special.ndtr(-z_scores(statistic, variance * min(folds, 2)))


def greater_p(values: np.ndarray, group: np.ndarray) -> float:
    """The one-sided Mann-Whitney p-value that a group's values exceed the rest's, with continuity correction."""
    if group.all() or not group.any() or np.ptp(values) == 0:
        return 1.0
    return float(
        scipy.stats.mannwhitneyu(values[group], values[~group], alternative="greater", method="asymptotic").pvalue
    )


def q_values(p: ArrayLike) -> np.ndarray:
    """Benjamini-Hochberg q-values. A missing p-value is no test, and stays missing."""
    q = np.array(p, dtype=float)
    q[~np.isnan(q)] = scipy.stats.false_discovery_control(q[~np.isnan(q)])
    return q


def fisher_p(hits: ArrayLike, size: ArrayLike, other_hits: ArrayLike, other_size: ArrayLike) -> np.ndarray:
    """Fisher's two-sided exact test for many pairs of shares: the chance of all tables no likelier than the one seen.

    ``scipy.stats.fisher_exact`` takes a table at a time: 7 s for 17,000 genes, against under 0.1 s here.
    """
    tables, place = np.unique(np.array([hits, size, other_hits, other_size]), axis=1, return_inverse=True)
    seen, first, second, positives = tables[0], tables[1], tables[3], tables[0] + tables[2]
    most = (first + second).max()
    # Negative numbers index the end of this, where the infinities give impossible tables no chance.
    log_factorial = np.r_[scipy.special.gammaln(np.arange(most + 1) + 1), np.full(most, np.inf)]

    def log_ways(total: np.ndarray, chosen: np.ndarray | int) -> np.ndarray:
        return log_factorial[total] - log_factorial[chosen] - log_factorial[total - chosen]

    def chance(count: np.ndarray | int) -> np.ndarray:
        return np.exp(log_ways(first, count) + log_ways(second, positives - count) - log_all)

    log_all = log_ways(first + second, positives)
    bound = chance(seen) * (1 + 1e-9)  # Equally likely tables differ by rounding.
    chances = map(chance, range(np.minimum(first, positives).max() + 1))
    return np.minimum(sum(np.where(each <= bound, each, 0) for each in chances), 1)[place]
