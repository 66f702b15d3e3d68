"""Steadier stand-ins for a target's noisy labels, from other genes screened in the same training lines."""

import torch
from torch import Tensor

from biovnn_core.numerics.ridge import centre
from biovnn_core.numerics.subspace import leading_basis

PANEL_GENES = 4000
PROGRAMMES = 60
# A correlation counts from this many standard errors up.
CODEPENDENCY_THRESHOLD = 3.0
CHUNK = 2048


def choose_panel(screens: Tensor) -> Tensor:
    """The most variable columns of lines × all screened genes."""
    size = torch.cat([centre(some).norm(dim=0) for some in screens.split(CHUNK, dim=1)])
    best = size.topk(min(PANEL_GENES, max(int((size > 0).sum()), 1))).indices
    return screens if len(best) == len(size) else screens[:, best]


def borrow(labels: Tensor, panel: Tensor) -> tuple[Tensor, Tensor]:
    """Two estimates of centred ``labels``: from programmes that a panel's genes share, and from co-dependent ones."""
    panel = centre(panel)
    size = panel.norm(dim=0).clamp(min=1e-6)
    panel /= size

    weighted = panel * size.sqrt()
    basis = leading_basis(weighted, min(PROGRAMMES + 10, *panel.shape))
    variance, axes = torch.linalg.eigh((loadings := basis.T @ weighted) @ loadings.T)
    variance, basis = variance[-PROGRAMMES:], basis @ axes[:, -PROGRAMMES:]
    # The weakest programme that is kept stands for the noise.
    signal = 1 - variance[0].clamp(min=0) / variance.clamp(min=1e-12)
    shared = basis @ (signal.clamp(min=0)[:, None] * (basis.T @ labels))
    return shared, torch.cat([_codependent(chunk, panel) for chunk in labels.split(CHUNK, dim=1)], dim=1)


def _codependent(labels: Tensor, panel: Tensor) -> Tensor:
    size = labels.norm(dim=0)
    correlation = panel.T @ (labels / size.clamp(min=1e-6))
    correlation.masked_fill_(correlation > 0.9999, 0.0)  # The target itself.
    weights = torch.nn.functional.softshrink(correlation, CODEPENDENCY_THRESHOLD / len(labels) ** 0.5)
    return panel @ weights * (size / (1 + weights.abs().sum(0)))
