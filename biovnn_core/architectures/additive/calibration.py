"""Turn a target's partial scores into calibrated log-odds, on lines that the scores were not fitted on."""

import torch
from torch import Tensor

STEPS = 8
# Prior deviations: of the weights that all targets share, and of one target's departure from them.
COMMON_DEVIATION, OWN_DEVIATION, OVERALL_DEVIATION = 1.0, 0.25, 0.2
SOFTENING = 0.02


def calibrate(scores: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Logistic regression for every target, with each one's weights drawn towards those that suit all.

    Parameters
    ----------
    scores
        Targets × lines × parts, in units of the labels.
    labels
        Targets × lines, probabilities, NaN where missing.

    Returns
    -------
    The weights, targets × parts, and the biases.
    """
    known = ~labels.isnan()
    labels = labels.nan_to_num()
    rate = (labels.sum(1) + 0.5) / (known.sum(1) + 1)
    # The logistic curve's slope at the base rate: one weight then suits rare and common dependencies alike.
    gain = 1 / (rate * (1 - rate) + SOFTENING)
    design = torch.nn.functional.pad(scores * gain[:, None, None], (0, 1), value=1.0) * known[..., None]
    parts = scores.shape[2]
    identity = torch.eye(parts, dtype=torch.float64, device=scores.device)

    common = identity.new_zeros(parts)
    own = identity.new_zeros(len(labels), parts + 1)
    for step in range(STEPS):
        # A target may differ a little in each weight, and more in their overall size.
        covariance = OWN_DEVIATION**2 * identity + OVERALL_DEVIATION**2 * common.outer(common)
        prior = torch.block_diag(covariance.inverse(), identity.new_full((1, 1), 0.5))
        coefficients = own + torch.cat([common.expand(len(own), -1), rate.logit()[:, None]], dim=1)
        fitted = (design @ coefficients.float()[..., None])[..., 0].sigmoid()
        gradient = (design.mT @ (labels - fitted)[..., None]).double()
        curvature = (design.mT @ (design * (fitted * (1 - fitted))[..., None])).double()

        # One Newton step on everything: eliminate each target's own unknowns, then solve for the common ones.
        coupling = curvature[:, :, :parts]
        solved = torch.linalg.solve(curvature + prior, torch.cat([gradient - prior @ own[..., None], coupling], dim=2))
        reduced = (torch.cat([gradient, coupling], dim=2)[:, :parts] - coupling.mT @ solved).sum(0)
        shift = torch.linalg.solve(
            reduced[:, 1:] + identity / COMMON_DEVIATION**2, reduced[:, 0] - common / COMMON_DEVIATION**2
        )
        # Far from the optimum a full step overshoots.
        length = 0.5 if step < 2 else 1.0
        common += length * shift
        own += length * (solved[..., 0] - solved[..., 1:] @ shift).clamp(-1, 1)
    return ((own[:, :parts] + common) * gain[:, None]).float(), (own[:, parts] + rate.logit()).float()
