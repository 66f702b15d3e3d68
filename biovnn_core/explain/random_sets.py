"""Where a pathway stands among random gene sets of its size.

Almost any set of genes separates a predictable target's classes, so a test against shuffled labels says little about
one pathway. Here a set's score is the sum of its genes' contributions, and its accuracy is that on held-out lines.
"""

from typing import NamedTuple

import numpy as np
import scipy

from biovnn_core.explain.cache import cached
from biovnn_core.explain.held_out import HeldOut, held_out
from biovnn_core.explain.pathways import members
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import rank_sum, ranks

RANDOM_SETS = 500
STANDS_OUT = 0.95
# Random sets that are nearly all genes are nearly the same set.
LARGEST_SHARE = 0.8


class Comparison(NamedTuple):
    """A set's held-out AUROC, the random sets' median, and how many of them it beats."""

    auroc: float
    random_auroc: float
    beaten: int

    @property
    def stands_out(self) -> bool:
        """Whether few random sets do as well."""
        return self.beaten >= STANDS_OUT * RANDOM_SETS


class Standing(NamedTuple):
    """The comparison, and the same after every set has lost its strongest feature, unless that is all it has."""

    whole: Comparison
    strongest: str
    without_strongest: Comparison | None


@cached
def among_random_sets(model: Model, gene: str, pathway: str) -> Standing | None:
    """A pathway against random sets of expressed genes; None if it holds none or nearly all of the genes.

    Only genes that reach the prediction count, on both sides. The paper's mask hides most, and a pathway would stand
    out merely for being let through.
    """
    folds = [fold for fold in held_out(model, model.target_position(gene)) if fold.has_both_classes]
    if not folds:
        return None
    used = np.any([fold.contributions.weights.numpy() for fold in folds], axis=0)
    own = members(model)[[model.hierarchy.position[model.find_pathway(pathway)]]].indices
    own, pool = own[used[own]], np.flatnonzero(used[: model.blueprint.expressed])
    if not 0 < len(own) <= LARGEST_SHARE * len(pool):
        return None
    random = np.random.default_rng(0)
    sets = np.array([own, *(random.choice(pool, len(own), replace=False) for _ in range(RANDOM_SETS))])
    gain = np.sum([fold.covariance(fold.dependent) for fold in folds], axis=0)
    sets = np.take_along_axis(sets, np.argsort(-gain[sets], axis=1), axis=1)
    rest = _compare(folds, sets[:, 1:]) if len(own) > 1 else None
    return Standing(_compare(folds, sets), model.blueprint.labels[sets[0, 0]], rest)


def _compare(folds: list[HeldOut], sets: np.ndarray) -> Comparison:
    """The first row of features against the other rows."""
    starts, shape = np.arange(len(sets) + 1) * sets.shape[1], (len(sets), folds[0].inputs.shape[1])
    holds = scipy.sparse.csr_array((np.ones(sets.size, np.float32), sets.ravel(), starts), shape)
    won = np.sum([rank_sum(ranks(fold.sums(holds)), fold.dependent)[0] for fold in folds], axis=0)
    auroc = 0.5 + won / sum(fold.dependent.sum() * (~fold.dependent).sum() for fold in folds)
    return Comparison(float(auroc[0]), float(np.median(auroc[1:])), int((auroc[0] > auroc[1:]).sum()))
