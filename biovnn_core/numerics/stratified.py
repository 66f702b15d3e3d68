"""Two groups' shares compared within strata, exactly, for many genes at a time.

Given a stratum's margins, the group's hits in it are hypergeometric. Their sum over the strata has the convolution of
those distributions, which is the exact form of the Cochran-Mantel-Haenszel test. Its usual normal approximation gives
p-values that are far too small for a small group or a rare dependency.
"""

from typing import NamedTuple

import numpy as np
from scipy import special


class Counts(NamedTuple):
    """Strata × genes: the hits in a group and its size, and the same of the other group."""

    hits: np.ndarray
    size: np.ndarray
    other_hits: np.ndarray
    other_size: np.ndarray

    @property
    def fewest(self) -> np.ndarray:
        """The fewest hits that the margins allow the group."""
        return np.maximum(self.hits + self.other_hits - self.other_size, 0)

    @property
    def room(self) -> np.ndarray:
        """How many more than that they allow."""
        return np.minimum(self.hits + self.other_hits, self.size) - self.fewest


def share_difference(counts: Counts) -> np.ndarray:
    """The group's share less the other's, averaged over strata by Mantel-Haenszel weights. NaN if none has both."""
    hits, size, other_hits, other_size = counts
    total = np.maximum(size + other_size, 1)
    excess = ((hits * other_size - other_hits * size) / total).sum(axis=0)
    weight = (size * other_size / total).sum(axis=0)
    return np.divide(excess, weight, out=np.full(len(weight), np.nan), where=weight > 0)


def stratified_p(counts: Counts) -> np.ndarray:
    """Two-sided p-values: the chance of all sums no likelier than the one seen. With one stratum, Fisher's test."""
    room = counts.room.sum(axis=0)
    p = np.ones(len(room))
    # Most genes can have only a few sums, so genes with a like number are taken together.
    batches = np.ceil(np.log2(room + 1))
    for batch in np.unique(batches[room > 0]):
        genes = np.flatnonzero(batches == batch)
        some = Counts(*(table[:, genes] for table in counts))
        chances = _chances_of_sums(some)
        seen = chances[(some.hits - some.fewest).sum(axis=0), np.arange(len(genes))]
        # Equally likely sums differ by rounding.
        p[genes] = chances.sum(axis=0, where=chances <= seen * (1 + 1e-9))
    return np.minimum(p, 1)


def _chances_of_sums(counts: Counts) -> np.ndarray:
    """Sums × genes: the chance of each number of hits in the group, from the fewest up."""
    room, most = counts.room, (counts.size + counts.other_size).max()
    # Negative numbers index the end of this, where the infinities give impossible tables no chance.
    log_factorial = np.r_[special.gammaln(np.arange(most + 1) + 1), np.full(most, np.inf)]

    def log_ways(total: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return log_factorial[total] - log_factorial[np.minimum(chosen, total)] - log_factorial[total - chosen]

    sums = np.ones((1, room.shape[1]))
    strata = zip(
        counts.hits + counts.other_hits,
        counts.size,
        counts.other_size,
        counts.fewest,
        room.max(axis=1),
        room.cumsum(axis=0).max(axis=1),
        strict=True,
    )
    for positives, size, other_size, fewest, widest, reach in strata:
        if widest == 0:
            continue
        hits = fewest + np.arange(widest + 1)[:, None]
        ways = log_ways(size, hits) + log_ways(other_size, positives - hits)
        chances = np.exp(ways - log_ways(size + other_size, positives))
        before, sums = sums, np.zeros((reach + 1, room.shape[1]))
        for step, chance in enumerate(chances):
            sums[step : step + len(before)] += chance * before[: reach + 1 - step]
    return sums
