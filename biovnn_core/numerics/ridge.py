"""Ridge regression in the space of lines, for many targets at once."""

import torch
from torch import Tensor


def centre(labels: Tensor) -> Tensor:
    """Labels less their target's mean, with 0 where one is missing."""
    return (labels - labels.nanmean(0)).nan_to_num_()


def factorise(kernel: Tensor, penalty: float) -> Tensor:
    """The Cholesky factor of kernel + penalty · I."""
    shifted = kernel.clone()
    shifted.diagonal().add_(penalty)
    return torch.linalg.cholesky(shifted)


def solve(factor: Tensor, labels: Tensor, missing: Tensor) -> Tensor:
    """Each line's weight for each target, exactly as if a target's unlabelled lines were not there.

    Parameters
    ----------
    factor
        From :func:`factorise`.
    labels, missing
        Lines × targets. The value in a missing cell has no effect.
    """
    weights = torch.cholesky_solve(labels, factor)
    gapped = missing.any(0).nonzero()[:, 0]
    if not len(gapped):
        return weights
    inverse = torch.cholesky_inverse(factor)
    # Targets were screened in batches, so few patterns of gaps occur.
    patterns, pattern_of = missing[:, gapped].T.unique(dim=0, return_inverse=True)
    for number, gaps in enumerate(patterns):
        targets, rows = gapped[pattern_of == number], inverse[gaps]
        weights[:, targets] -= rows.T @ torch.linalg.solve(rows[:, gaps], weights[:, targets][gaps])
    return weights.masked_fill_(missing, 0.0)
