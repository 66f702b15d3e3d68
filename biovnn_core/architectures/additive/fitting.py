"""Fit the additive network in closed form: no epochs, and no learning rate to tune."""

from dataclasses import dataclass

import torch
from torch import Tensor

from biovnn_core.architectures.additive.borrowing import borrow, choose_panel
from biovnn_core.architectures.additive.calibration import calibrate
from biovnn_core.architectures.additive.evidence import Evidence
from biovnn_core.architectures.additive.network import AdditiveNetwork
from biovnn_core.architectures.additive.priors import ANY_LINEAGE, Priors, prior_odds
from biovnn_core.architectures.additive.search import Search
from biovnn_core.architectures.additive.sparse import WEAK, Causes, Weights, join, where
from biovnn_core.architectures.base import Screened, Task
from biovnn_core.common.progress import Epoch
from biovnn_core.numerics import ridge

# Inner folds stop once they have scored this many lines, which is plenty to calibrate on.
ENOUGH_TO_CALIBRATE = 600
# Noise over signal. Borrowed labels are averages, and so less noisy than a target's own; a lineage has no noise.
OWN_PENALTY, BORROWED_PENALTY, LINEAGE_PENALTY = 2.5, 1.25, 0.1
# What a gene or pathway must go beyond: each lineage's own mean, with this multiple of the noise's variance.
LINEAGE_VARIANCE = 0.3
MOST_DRIVERS, MOST_LINEAGES = 5, 3
FEWEST_IN_LINEAGE = 5
TARGETS_AT_ONCE = 1024
# A driver must count for something, or its stated direction would not be the one that predicts.
LEAST_MIX = 0.5


@dataclass(frozen=True)
class Parts:
    """A fit on some lines, in units of the labels and before its parts are mixed.

    Attributes
    ----------
    causes, weights
        Numbered as in the network.
    lineages
        Lines × lineages: each line's weight in telling a lineage from expression.
    broad
        Targets × lines × 3: each line's weight in the cell state, and in the two borrowed parts.
    """

    causes: Causes
    weights: Weights
    lineages: Tensor
    broad: Tensor

    def part_of_weight(self, features: int) -> Tensor:
        """For each weight: 0 in a gene or pathway driver, 1 in a weak effect, and 2 in a lineage."""
        return torch.where(self.weights.column >= features, 2, (self.weights.slot == WEAK).long())

    def scores(self, activations: Tensor, kernel: Tensor) -> Tensor:
        """Targets × other lines × parts, from their activations and their kernel with the fitted lines."""
        columns, part = (
            torch.cat([activations, kernel @ self.lineages], dim=1),
            self.part_of_weight(activations.shape[1]),
        )
        sparse = [where(self.weights, part == number).apply(columns, len(self.broad)).T for number in range(3)]
        return torch.cat([torch.stack(sparse, dim=2), kernel @ self.broad], dim=2)


def fit(network: AdditiveNetwork, task: Task) -> list[Epoch]:
    """Fit each part on the training lines, and mix the parts as inner folds advise."""
    training, priors = task.screened.take(task.rows), prior_odds(network.blueprint)
    training = training._replace(screens=choose_panel(training.screens))
    network.fit_scaling(training.inputs)
    training = training._replace(inputs=network.activate_measured(training.inputs))
    kernel = (training.inputs * network.relevance) @ training.inputs.T

    scores, calls = [], []
    for fold in task.inner.unique():
        held_out = task.inner == fold
        parts = fit_parts(training.take(~held_out), kernel[~held_out][:, ~held_out], priors)
        scores.append(parts.scores(training.inputs[held_out], kernel[held_out][:, ~held_out]))
        calls.append(training.calls[held_out])
        if sum(map(len, calls)) >= ENOUGH_TO_CALIBRATE:
            break
    # The parts learn from graded labels, but what is shown is the chance that a line is called dependent.
    mix, bias = calibrate(torch.cat(scores, dim=1), torch.cat(calls).T)

    parts = fit_parts(training, kernel, priors)
    network.bias.copy_(bias)
    network.line_weight[:, task.rows] = (parts.broad @ mix[:, 3:, None])[..., 0]
    if network.precision.numel():
        network.precision[task.rows[:, None], task.rows] = ridge.Precision(kernel, OWN_PENALTY).matrix
    network.lineage_weight[:, task.rows] = parts.lineages.T
    scale = mix[:, :3].clamp(min=LEAST_MIX)[parts.weights.target, parts.part_of_weight(len(network.centre))]
    network.set_drivers(parts.causes, parts.weights._replace(value=parts.weights.value * scale))
    return []


def fit_parts(lines: Screened, kernel: Tensor, priors: Priors) -> Parts:
    """Genes and pathways first, beyond lineage and cell state; then lineages; then cell state for what is left."""
    activations, belongs = (table - table.mean(0) for table in (lines.inputs, lines.lineages))
    labels, missing = ridge.centre(lines.graded), lines.graded.isnan()
    features, targets = activations.shape[1], labels.shape[1]
    # Replicates would count the same evidence twice, so the searches see the first of each set.
    first = ~(lines.replicates[:, None] == lines.replicates).tril(-1).any(1)
    cell_state, lineages = kernel[first][:, first] / OWN_PENALTY, lines.lineages[first]
    members = priors.members.to(kernel.device)

    background = ridge.Precision(cell_state + LINEAGE_VARIANCE * lineages @ lineages.T, 1.0)
    causes, weights = _search(Evidence(activations[first], background, members), labels[first], missing[first], priors)
    number = torch.cat([torch.arange(features), features + belongs.shape[1] + priors.pathways]).to(kernel.device)
    causes, weights = (
        causes._replace(candidate=number[causes.candidate]),
        weights._replace(candidate=number[weights.candidate]),
    )
    rest = labels - weights.apply(activations, targets)

    if (is_common := lineages.sum(0) >= FEWEST_IN_LINEAGE).any():
        log_prior = (ANY_LINEAGE * is_common / is_common.sum()).log().expand(targets, -1)
        evidence = Evidence(belongs[first], ridge.Precision(cell_state, 1.0), members[:0])
        named, effects = Search(evidence, rest[first], missing[first], log_prior).run(MOST_LINEAGES)
        effects = where(effects, effects.slot != WEAK)
        rest -= effects.apply(belongs, targets)
        column = effects.column + features
        causes = join([causes, named._replace(slot=named.slot + MOST_DRIVERS, candidate=named.candidate + features)])
        weights = join([weights, effects._replace(slot=effects.slot + MOST_DRIVERS, candidate=column, column=column)])

    borrowed = map(ridge.Precision(kernel, BORROWED_PENALTY).solve, borrow(labels, lines.screens))
    broad = [ridge.Precision(kernel, OWN_PENALTY).solve(rest, missing), *borrowed]
    told = ridge.Precision(kernel, LINEAGE_PENALTY).solve(belongs)
    return Parts(causes, weights, told, torch.stack([part.T for part in broad], dim=2))


def _search(evidence: Evidence, labels: Tensor, missing: Tensor, priors: Priors) -> tuple[Causes, Weights]:
    """Search among the features and pathways, a few targets at a time."""
    all_causes, all_weights = [], []
    for start in range(0, labels.shape[1], TARGETS_AT_ONCE):
        some = slice(start, start + TARGETS_AT_ONCE)
        log_prior = priors.log_odds(some).to(labels.device)
        causes, weights = Search(evidence, labels[:, some], missing[:, some], log_prior).run(MOST_DRIVERS)
        all_causes.append(causes._replace(target=causes.target + start))
        all_weights.append(weights._replace(target=weights.target + start))
    return join(all_causes), join(all_weights)
