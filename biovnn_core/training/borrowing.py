"""Steadier stand-ins for a target's noisy labels, from other genes screened in the same training lines."""

import torch
from torch import Tensor

from biovnn_core.ridge import centre

PANEL_GENES = 4000
PROGRAMMES = 60
# A correlation counts from this many standard errors up.
CODEPENDENCY_THRESHOLD = 3.0
CHUNK = 2048


def borrow(labels: Tensor, screens: Tensor) -> tuple[Tensor, Tensor]:
    """Two estimates of centred ``labels``: from programmes that many genes share, and from co-dependent genes.

    Parameters
    ----------
    screens
        The same lines × all screened genes. The most variable serve as the panel.
    """
    panel = centre(screens)
    size = panel.norm(dim=0)
    size, chosen = size.topk(min(PANEL_GENES, int((size > 0).sum())))
    if not len(chosen):
        return torch.zeros_like(labels), torch.zeros_like(labels)
    panel = panel[:, chosen] / size

    with torch.random.fork_rng([panel.device] if panel.is_cuda else []):
        torch.manual_seed(0)
        basis, strength, _ = torch.svd_lowrank(panel * size.sqrt(), q=min(PROGRAMMES + 10, *panel.shape), niter=3)
    # The weakest programme that is kept stands for the noise.
    variance = strength[:PROGRAMMES].square()
    signal = 1 - variance[-1] / variance.clamp(min=1e-12)
    basis = basis[:, :PROGRAMMES]
    shared = basis @ (signal.clamp(min=0)[:, None] * (basis.T @ labels))
    return shared, torch.cat([_codependent(chunk, panel) for chunk in labels.split(CHUNK, dim=1)], dim=1)


def _codependent(labels: Tensor, panel: Tensor) -> Tensor:
    size = labels.norm(dim=0)
    correlation = panel.T @ (labels / size.clamp(min=1e-6))
    correlation.masked_fill_(correlation > 0.9999, 0.0)  # The target itself.
    weights = torch.nn.functional.softshrink(correlation, CODEPENDENCY_THRESHOLD / len(labels) ** 0.5)
    return panel @ weights * (size / (1 + weights.abs().sum(0)))
