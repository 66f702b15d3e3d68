"""The evidence for sets of columns, in the terms of ``evidence``."""

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

# An effect's variance, as a multiple of the noise's. A set shares it among its columns.
SET_VARIANCES = (0.15, 0.6, 2.0)
# Sets are padded to the next of these widths, so that those of one width are handled together.
WIDTHS = (0, 6, 9, 13, 18, 26, 36, 50, 70, 100, 140, 200)
# A set is weighed for a target if it stands this many standard deviations above chance.
NOTABLE = 3.0
NUMBERS_AT_ONCE = 2**24


@dataclass(frozen=True)
class _Batch:
    """Sets of one padded width. For each prior variance, ``rootᵀ root`` is ``(S + I / v)⁻¹`` in units of cosines."""

    sets: Tensor
    members: Tensor
    is_real: Tensor
    root: Tensor
    penalty: Tensor
    notable: Tensor


class Sets:
    """Sets of the columns whose whitened ``directions`` and ``information`` are given.

    ``members`` is sets × ``WIDTHS[-1]``: each set's columns, then -1.
    """

    def __init__(self, members: Tensor, directions: Tensor, information: Tensor) -> None:
        self.members, self.sizes = members, (members >= 0).sum(1)
        self.batches = [
            self._batch(sets, width, directions, information)
            for narrower, width in pairwise(WIDTHS)
            if len(sets := ((self.sizes > narrower) & (self.sizes <= width)).nonzero()[:, 0])
        ]

    def _batch(self, sets: Tensor, width: int, directions: Tensor, information: Tensor) -> _Batch:
        members, sizes = self.members[sets, :width], self.sizes[sets]
        is_real, members = (members >= 0).float(), members.clamp(min=0)
        parts = members.split(max(1, NUMBERS_AT_ONCE // (width * directions.shape[1])))
        cosines = torch.cat([(held := directions[part].float()) @ held.mT for part in parts])
        cosines *= is_real[:, None] * is_real[..., None]
        signal = information[members][:, None] * (cosines.new_tensor(SET_VARIANCES) / sizes[:, None])[..., None]
        shifted = cosines[:, None].repeat(1, len(SET_VARIANCES), 1, 1)
        shifted.diagonal(0, 2, 3).add_(1 / signal)
        factor = torch.linalg.cholesky(shifted)
        # Solving for the transpose gives the rows in the order in which the products want them.
        root = torch.linalg.solve_triangular(factor.mT, is_real[:, None].diag_embed(), upper=True).mT
        penalty = (factor.diagonal(0, 2, 3) * signal.sqrt()).log().sum(2)
        # The sum of squared z-scores has the mean of the set's size, and a variance that grows with their correlation.
        notable = sizes + NOTABLE * 2**0.5 * cosines.norm(dim=(1, 2))
        return _Batch(sets, members, is_real, root, penalty, notable)

    def log_factors(self, cosines: Tensor, squares: Tensor, lines: Tensor, inflation: Tensor) -> Tensor:
        """Targets × sets, from columns × targets of cosines and their squares.

        Most targets have nothing in most sets, as their columns' summed squares show at a fraction of the cost.
        """
        found = cosines.new_full((len(self.members), len(lines)), -torch.inf)
        for batch in self.batches:
            sums = embedding_bag(batch.members, squares, mode="sum", per_sample_weights=batch.is_real)
            excess = sums.mul_(lines / inflation).sub_(batch.notable[:, None])
            excess, targets = excess.topk(int((excess > 0).sum(1).max()), sorted=False)
            held = cosines.take(batch.members[..., None] * len(lines) + targets[:, None])
            explained = (batch.root.flatten(1, 2) @ held).square_().unflatten(1, batch.root.shape[1:3]).sum(2)
            factors = gain(explained / inflation[targets][:, None], lines[targets][:, None]) - batch.penalty[..., None]
            found[batch.sets[:, None], targets] = mean_factor(factors, 1).masked_fill_(excess <= 0, -torch.inf)
        return found.T.contiguous()

    def slopes(self, sets: Tensor, cosines: Tensor, lines: Tensor) -> Tensor:
        """Some sets' posterior weights on their members' directions, from those members' cosines with a target."""
        slopes = torch.zeros_like(cosines)
        for batch in self.batches:
            rows, places = (sets[:, None] == batch.sets).nonzero().T
            if len(rows):
                root, width = batch.root[places], batch.members.shape[1]
                rotated = root @ cosines[rows, None, :width, None]
                factors = gain(rotated.square().sum((2, 3)), lines[rows, None]) - batch.penalty[places]
                slopes[rows, :width] = ((root.mT @ rotated)[..., 0] * factors.softmax(1)[..., None]).sum(1)
        return slopes


def gain(explained: Tensor, lines: Tensor) -> Tensor:
    """The gain in log likelihood from explaining this share of the variance."""
    return explained.clamp(max=0.999).neg_().log1p_().mul_(-lines / 2)


def mean_factor(log_factors: Tensor, dim: int) -> Tensor:
    """The logarithm of the mean Bayes factor over the prior variances."""
    return log_factors.logsumexp(dim) - math.log(log_factors.shape[dim])
