"""Fit the additive network in closed form: no epochs, and no learning rate to tune."""

from dataclasses import dataclass

import torch
from torch import Tensor

from biovnn_core.architectures.additive.borrowing import borrow, choose_panel
from biovnn_core.architectures.additive.calibration import calibrate
from biovnn_core.architectures.additive.focus import FocusSearch
from biovnn_core.architectures.additive.network import AdditiveNetwork, Focus
from biovnn_core.architectures.additive.priors import Priors, prior_odds
from biovnn_core.architectures.base import Task
from biovnn_core.common.progress import Epoch
from biovnn_core.numerics import ridge

# Inner folds stop once they have scored this many lines, which is plenty to calibrate on.
ENOUGH_TO_CALIBRATE = 600
# Noise over signal. Borrowed labels are averages, and so less noisy than a target's own.
OWN_PENALTY, BORROWED_PENALTY = 2.5, 1.25


@dataclass(frozen=True)
class _Parts:
    """A focused effect, and broad ones as targets × training lines × kinds."""

    focus: Focus
    broad: Tensor


def fit(network: AdditiveNetwork, task: Task) -> list[Epoch]:
    """Fit each part of the weights on the training lines, and mix the parts as inner folds advise."""
    training, inner, priors = task.rows, task.inner, prior_odds(network.blueprint)
    expression, calls, labels, screens = (table[training] for table in task.screened)
    screens = choose_panel(screens)
    network.fit_scaling(expression)
    activations = network.activate(expression)
    kernel = (activations * network.relevance) @ activations.T

    def fit_on(rows: Tensor) -> _Parts:
        return _fit_parts(network, priors, activations[rows], kernel[rows][:, rows], labels[rows], screens[rows])

    scores, scored = [], []
    for fold in inner.unique():
        held_out = inner == fold
        parts = fit_on(~held_out)
        focused = network.focused(activations[held_out], parts.focus).T[..., None]
        scores.append(torch.cat([focused, kernel[held_out][:, ~held_out] @ parts.broad], dim=2))
        scored.append(calls[held_out])
        if sum(map(len, scored)) >= ENOUGH_TO_CALIBRATE:
            break
    # The parts learn from probabilities, but what is shown is the chance that a line is called dependent.
    mix, bias = calibrate(torch.cat(scores, dim=1), torch.cat(scored).T)

    parts = fit_on(torch.ones_like(inner, dtype=torch.bool))
    network.bias.copy_(bias)
    network.line_weight[:, training] = (parts.broad @ mix[:, 1:, None])[..., 0]
    network.focus_gene.copy_(parts.focus.genes)
    network.focus_link.copy_(parts.focus.links)
    network.focus_gene_weight.copy_(parts.focus.gene_weights * mix[:, :1])
    network.focus_link_weight.copy_(parts.focus.link_weights * mix[:, :1])
    return []


def _fit_parts(
    network: AdditiveNetwork, priors: Priors, activations: Tensor, kernel: Tensor, labels: Tensor, screens: Tensor
) -> _Parts:
    missing, centred = labels.isnan(), ridge.centre(labels)
    factor = ridge.factorise(kernel, OWN_PENALTY)
    search = FocusSearch(network, priors, activations, factor, OWN_PENALTY)
    focus = search.search(centred, ridge.solve(factor, centred, missing))
    rest = centred - network.focused(activations, focus)
    lighter = ridge.factorise(kernel, BORROWED_PENALTY)
    broad = [
        ridge.solve(factor, rest, missing),
        *(torch.cholesky_solve(stand_in, lighter) for stand_in in borrow(centred, screens)),
    ]
    return _Parts(focus, torch.stack([part.T for part in broad], dim=2))
