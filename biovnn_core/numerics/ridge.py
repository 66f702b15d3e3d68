"""Ridge regression in the space of lines, for many targets at once."""

from functools import cached_property

import torch
from torch import Tensor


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
        # Targets were screened in batches, so few patterns of gaps occur.
        patterns, pattern_of = missing[:, gapped].T.unique(dim=0, return_inverse=True)
        for number, gaps in enumerate(patterns):
            targets, rows = gapped[pattern_of == number], self.matrix[gaps]
            weights[:, targets] -= rows.T @ torch.linalg.solve(rows[:, gaps], weights[:, targets][gaps])
        return weights.masked_fill_(missing, 0.0)
