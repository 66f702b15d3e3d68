"""Ridge regression in the space of lines, for many targets at once.

It is exact up to ``MOST_ANCHORS`` lines. Beyond that, every line's label still counts, but lines are compared only
through that many of them, the anchors (Nyström's method), so that time and memory grow in step with the lines.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

MOST_STEPS = 200
MOST_ANCHORS = 1500
# Keeps the anchors' own kernel invertible, whose diagonal is about 1.
JITTER = 1e-3


def centre(labels: Tensor) -> Tensor:
    """Labels less their target's mean, with 0 where one is missing."""
    return (labels - labels.nanmean(0)).nan_to_num_()


def choose_anchors(lines: Tensor, count: int | None = None) -> Tensor:
    """Marks on ``count`` evenly spaced rows, by default as many as are allowed."""
    count = count or min(MOST_ANCHORS, len(lines))
    rows = torch.arange(count, device=lines.device) * len(lines) // count
    return lines.new_zeros(len(lines), dtype=torch.bool).index_fill_(0, rows, True)


def rows_of(table: Tensor, kept: Tensor) -> Tensor:
    """The marked rows, with no copy if that is all of them."""
    return table if kept.all() else table[kept]


class Precision:
    """The inverse of a kernel between lines plus a penalty."""

    def __init__(self, kernel: Tensor, penalty: float) -> None:
        shifted = kernel.clone()
        shifted.diagonal().add_(penalty)
        self.factor = torch.linalg.cholesky(shifted)

    @cached_property
    def matrix(self) -> Tensor:
        """Lines × lines."""
        return torch.cholesky_inverse(self.factor)

    def times(self, columns: Tensor) -> Tensor:
        """The precision's product with lines × columns."""
        return self.matrix @ columns

    def whiten(self, columns: Tensor) -> Tensor:
        """Columns whose plain products are those that the given ones have through the precision."""
        return torch.linalg.solve_triangular(self.factor, columns, upper=False)

    def solve(self, labels: Tensor, missing: Tensor | None = None) -> Tensor:
        """Each line's weight for each target, exactly as if a target's unlabelled lines were not there.

        Parameters
        ----------
        labels, missing
            Lines × targets. The value in a missing cell has no effect.
        """
        if missing is None:
            return self.times(labels)
        return self.times(self.fill(labels, missing)).masked_fill_(missing, 0.0)

    def fill(self, labels: Tensor, missing: Tensor) -> Tensor:
        """The labels, with the values in their missing cells that give those no weight.

        Every target may have gaps of its own. Conjugate gradients solve for all of them at once.
        """
        if not len(gapped := missing.any(0).nonzero()[:, 0]):
            return labels
        is_known, filled = ~missing[:, gapped], labels[:, gapped]
        direction = error = -self.times(filled).masked_fill_(is_known, 0)
        size = error.square().sum(0)
        enough = size * torch.finfo(size.dtype).eps ** 1.5
        for _ in range(MOST_STEPS):
            if (size <= enough).all():
                break
            change = self.times(direction).masked_fill_(is_known, 0)
            length = (size / torch.linalg.vecdot(direction, change, dim=0)).masked_fill_(size <= enough, 0)
            filled.addcmul_(direction, length)
            error = error - change * length
            size, before = error.square().sum(0), size
            direction = error + direction * (size / before).nan_to_num_(posinf=0)
        return labels.index_copy(1, gapped, filled)


class LowRankPrecision(Precision):
    """The same for the kernel ``factor @ factor.T``, which is never formed."""

    def __init__(self, factor: Tensor, penalty: float) -> None:
        self.penalty = penalty
        variances, axes = torch.linalg.eigh(factor.T @ factor)
        self.axes, self.variances = factor @ axes, variances.clamp(min=0)[:, None] + penalty

    def times(self, columns: Tensor) -> Tensor:
        return self._shrink(columns, self.variances).div_(self.penalty)

    def whiten(self, columns: Tensor) -> Tensor:
        divisor = self.variances + (self.variances * self.penalty).sqrt()
        return self._shrink(columns, divisor).div_(self.penalty**0.5)

    def _shrink(self, columns: Tensor, divisor: Tensor) -> Tensor:
        return torch.addmm(columns, self.axes, (self.axes.T @ columns).div_(divisor), alpha=-1)


@dataclass(frozen=True)
class Kernel:
    """The ``likeness`` of some lines to the anchors among them, lines × anchors."""

    likeness: Tensor
    is_anchor: Tensor

    def take(self, kept: Tensor) -> Kernel:
        """The kernel of the marked lines."""
        return Kernel(self.between(kept, kept), self.is_anchor[kept])

    def between(self, rows: Tensor, others: Tensor) -> Tensor:
        """The likeness of some marked lines to the anchors among the ``others``."""
        return self.likeness[rows][:, others[self.is_anchor]]

    def precision(self, penalty: float, *, scale: float = 1.0, effects: Tensor | None = None) -> Precision:
        """The precision of ``scale`` times the kernel. ``effects``, lines × any, add their own covariance."""
        effects = self.likeness[:, :0] if effects is None else effects
        if self.is_anchor.all():
            return Precision(torch.addmm(self.likeness, effects, effects.T, beta=scale), penalty)
        factor = self._among_anchors.whiten(self.likeness.T).T * scale**0.5
        return LowRankPrecision(torch.cat([factor, effects], dim=1), penalty)

    def on_anchors(self, weights: Tensor) -> Tensor:
        """The anchors' weights that predict what these weights of all lines do."""
        if self.is_anchor.all():
            return weights
        return torch.cholesky_solve(self.likeness.T @ weights, self._among_anchors.factor)

    @cached_property
    def _among_anchors(self) -> Precision:
        return Precision(self.likeness[self.is_anchor], JITTER)
