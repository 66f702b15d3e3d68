"""Fit the additive network in closed form: no epochs, and no learning rate to tune."""

from dataclasses import dataclass

import torch
from torch import Tensor

from biovnn_core.architectures.additive.borrowing import borrow, choose_panel
from biovnn_core.architectures.additive.evidence import Evidence
from biovnn_core.architectures.additive.heads import head_for_calls, head_for_values
from biovnn_core.architectures.additive.network import AdditiveNetwork
from biovnn_core.architectures.additive.priors import ANY_LINEAGE, Priors, prior_odds
from biovnn_core.architectures.additive.search import Search
from biovnn_core.architectures.additive.sparse import WEAK, Causes, Weights, join, where
from biovnn_core.architectures.base import Block, Screened, Task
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
# Gene and pathway drivers, weak effects, and lineages. The parts after these are kept by line.
SPARSE_PARTS = 3


@dataclass(frozen=True)
class Parts:
    """A fit on some lines, in units of the labels and before its parts are mixed.

    Attributes
    ----------
    causes, weights
        Numbered as in the network.
    broad
        Targets × lines × 3: each line's weight in the cell state, and in the two borrowed parts.
    """

    causes: Causes
    weights: Weights
    broad: Tensor

    def part_of_weight(self, features: int) -> Tensor:
        """For each weight: 0 in a gene or pathway driver, 1 in a weak effect, and 2 in a lineage."""
        return torch.where(self.weights.column >= features, 2, (self.weights.slot == WEAK).long())

    def scores(self, activations: Tensor, lineages: Tensor, kernel: Tensor) -> Tensor:
        """Targets × other lines × parts, from their activations, likeness to lineages, and kernel with these lines."""
        columns, part = torch.cat([activations, lineages], dim=1), self.part_of_weight(activations.shape[1])
        sparse = [
            where(self.weights, part == number).apply(columns, len(self.broad)).T for number in range(SPARSE_PARTS)
        ]
        return torch.cat([torch.stack(sparse, dim=2), kernel @ self.broad], dim=2)


def fit(network: AdditiveNetwork, task: Task) -> list[Epoch]:
    """Fit the scaling on all training lines, and each screen's targets on the lines that it has."""
    training = task.screened.take(task.rows)
    network.fit_scaling(training.inputs)
    training = training._replace(inputs=network.activate_measured(training.inputs))
    kernel = (training.inputs * network.relevance) @ training.inputs.T
    network.lineage_weight[:, task.rows] = _lineage_weights(training, kernel).T
    if network.precision.numel():
        network.precision[task.rows[:, None], task.rows] = ridge.Precision(kernel, OWN_PENALTY).matrix
    found = [_fit_block(network, task, block, training, kernel) for block in task.blocks]
    network.set_drivers(join([causes for causes, _ in found]), join([weights for _, weights in found]))
    return []


def _fit_block(
    network: AdditiveNetwork, task: Task, block: Block, lines: Screened, kernel: Tensor
) -> tuple[Causes, Weights]:
    """Fit each part for one screen's targets, and mix the parts as inner folds advise."""
    targets, priors = block.targets, prior_odds(network.blueprint).of(block.targets)
    lines = lines._replace(
        calls=lines.calls[:, targets], graded=lines.graded[:, targets], screens=lines.screens[:, block.screens]
    )
    is_screened = ~lines.screens.isnan().all(1)
    if not is_screened.all():
        lines, kernel = lines.take(is_screened), kernel[is_screened][:, is_screened]
    lines, inner = lines._replace(screens=choose_panel(lines.screens)), task.inner[is_screened]

    scores, rows = [], []
    for fold in inner.unique():
        held_out, fitted = inner == fold, lines.take(inner != fold)
        within, between = kernel[~held_out][:, ~held_out], kernel[held_out][:, ~held_out]
        lineages = between @ _lineage_weights(fitted, within)
        scores.append(fit_parts(fitted, within, priors).scores(lines.inputs[held_out], lineages, between))
        rows.append(held_out.nonzero()[:, 0])
        if sum(map(len, rows)) >= ENOUGH_TO_CALIBRATE:
            break
    # The parts learn from graded labels, but the probability is that of a line being called dependent.
    calls, graded = (table[torch.cat(rows)].T for table in (lines.calls, lines.graded))
    if block.is_continuous:
        head = head_for_values(torch.cat(scores, dim=1), graded, calls, SPARSE_PARTS)
    else:
        head = head_for_calls(torch.cat(scores, dim=1), calls, SPARSE_PARTS)

    parts = fit_parts(lines, kernel, priors)
    network.bias[targets], network.value_line[targets] = head.bias, head.value_line
    network.line_weight[targets, task.rows[is_screened]] = (parts.broad @ head.mix[:, SPARSE_PARTS:, None])[..., 0]
    causes, weights = parts.causes, parts.weights
    value = weights.value * head.mix[weights.target, parts.part_of_weight(len(network.centre))]
    return causes._replace(target=causes.target + targets.start), weights._replace(
        target=weights.target + targets.start, value=value
    )


def _lineage_weights(lines: Screened, kernel: Tensor) -> Tensor:
    """Lines × lineages: each line's weight in telling a lineage from expression, as new samples need."""
    return ridge.Precision(kernel, LINEAGE_PENALTY).solve(lines.lineages - lines.lineages.mean(0))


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
    number = torch.arange(features, device=kernel.device)
    number = torch.cat([number, features + belongs.shape[1] + priors.pathways.to(kernel.device)])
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
    return Parts(causes, weights, torch.stack([part.T for part in broad], dim=2))


def _search(evidence: Evidence, labels: Tensor, missing: Tensor, priors: Priors) -> tuple[Causes, Weights]:
    """Search among the features and pathways, a few targets at a time."""
    all_causes, all_weights = [], []
    for start in range(0, labels.shape[1], TARGETS_AT_ONCE):
        some = slice(start, start + TARGETS_AT_ONCE)
        log_prior = priors.of(some).log_odds().to(labels.device)
        causes, weights = Search(evidence, labels[:, some], missing[:, some], log_prior).run(MOST_DRIVERS)
        all_causes.append(causes._replace(target=causes.target + start))
        all_weights.append(weights._replace(target=weights.target + start))
    return join(all_causes), join(all_weights)
