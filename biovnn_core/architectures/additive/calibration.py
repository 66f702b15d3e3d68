"""Turn a target's partial scores into calibrated log-odds, on lines that the scores were not fitted on."""

import torch
from torch import Tensor

STEPS = 8
# Prior standard deviations: of the weights that all targets share, and of one target's departure from them, in each
# weight and in their overall size.
COMMON_DEVIATION, LOGISTIC_DEVIATIONS, LINEAR_DEVIATIONS = 1.0, (0.25, 0.2), (0.06, 0.1)
# Keeps the gain of a rare dependency within bounds.
SOFTENING = 0.05


def logistic_gain(calls: Tensor) -> Tensor:
    """One over the logistic curve's slope at each target's base rate. Scaled by it, one weight suits all targets."""
    rate = _rate(calls)
    return 1 / (rate * (1 - rate) + SOFTENING)


def base_log_odds(calls: Tensor) -> Tensor:
    """Each target's log-odds with no regard to the line."""
    return _rate(calls).logit()


def _rate(calls: Tensor) -> Tensor:
    return (calls.nansum(1) + 0.5) / ((~calls.isnan()).sum(1) + 1)


def calibrate(scores: Tensor, labels: Tensor, *, linear: bool = False) -> tuple[Tensor, Tensor]:
    """Logistic or linear regression for every target, with each one's weights drawn towards those that suit all.

    Parameters
    ----------
    scores
        Targets × lines × parts, scaled so that a weight of about 1 is right.
    labels
        Targets × lines, NaN where missing: calls or, if ``linear``, standardised values.

    Returns
    -------
    The weights, targets × parts, and the biases.
    """
    base = labels.new_zeros(len(labels)) if linear else base_log_odds(labels)
    design = torch.nn.functional.pad(scores, (0, 1), value=1.0).masked_fill_(labels.isnan()[..., None], 0)
    labels = labels.nan_to_num()
    each, overall = LINEAR_DEVIATIONS if linear else LOGISTIC_DEVIATIONS
    parts = scores.shape[2]
    identity = torch.eye(parts, dtype=torch.float64, device=scores.device)

    common = identity.new_zeros(parts)
    own = identity.new_zeros(len(labels), parts + 1)
    for step in range(STEPS):
        covariance = each**2 * identity + overall**2 * common.outer(common)
        prior = torch.block_diag(covariance.inverse(), identity.new_full((1, 1), 0.5))
        coefficients = own + torch.cat([common.expand(len(own), -1), base[:, None]], dim=1)
        fitted = (design @ coefficients.float()[..., None])[..., 0]
        fitted = fitted if linear else fitted.sigmoid()
        variance = torch.ones_like(fitted) if linear else fitted * (1 - fitted)
        gradient = (design.mT @ (labels - fitted)[..., None]).double()
        curvature = (design.mT @ (design * variance[..., None])).double()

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
    return (own[:, :parts] + common).float(), (own[:, parts] + base).float()
