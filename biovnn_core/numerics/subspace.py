"""The few directions in which a table varies most."""

import torch
from torch import Tensor


def leading_basis(table: Tensor, count: int) -> Tensor:
    """Rows × ``count``: orthonormal columns that span about what the table's first singular vectors do.

    This is subspace iteration. ``torch.svd_lowrank`` would draw on the random state that all threads share.
    """
    generator = torch.Generator().manual_seed(0)
    basis = torch.randn(len(table), count, generator=generator, device=generator.device).to(table.device)
    for _ in range(3):
        basis = torch.linalg.qr(table @ (table.T @ basis)).Q
    return basis
