"""Ridge regression in the space of lines, for many targets at once."""

from functools import cached_property

import torch
from torch import Tensor

MOST_STEPS = 200


def centre(labels: Tensor) -> Tensor:
    """Labels less their target's mean, with 0 where one is missing."""
    return (labels - labels.nanmean(0)).nan_to_num_()


class Precision:
    """The inverse of a kernel between lines plus a penalty, which is one number or one for each line."""

    def __init__(self, kernel: Tensor, penalty: float | Tensor) -> None:
        shifted = kernel.clone()
        shifted.diagonal().add_(penalty)
        self.factor = torch.linalg.cholesky(shifted)

    @cached_property
    def matrix(self) -> Tensor:
        """Lines × lines."""
        return torch.cholesky_inverse(self.factor)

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
        weights = torch.cholesky_solve(labels, self.factor)
        if missing is None or not len(gapped := missing.any(0).nonzero()[:, 0]):
            return weights
        # Find the labels for the missing cells that would give them no weight, by conjugate gradients. Every target
        # may have gaps of its own, and this solves for all of them at once.
        is_known, solved = ~missing[:, gapped], weights[:, gapped]
        direction = error = -solved.masked_fill(is_known, 0)
        size = error.square().sum(0)
        enough = size * torch.finfo(size.dtype).eps ** 1.5
        for _ in range(MOST_STEPS):
            if (size <= enough).all():
                break
            change = self.matrix @ direction
            solved += change * (size / torch.linalg.vecdot(direction, change, dim=0)).masked_fill_(size <= enough, 0)
            error = -solved.masked_fill(is_known, 0)
            size, before = error.square().sum(0), size
            direction = error + direction * (size / before).nan_to_num_(posinf=0)
        weights[:, gapped] = solved
        return weights.masked_fill_(missing, 0.0)
