"""Fit the additive network in closed form: no epochs, and no learning rate to tune."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from biovnn_core.architectures.additive.borrowing import borrow, choose_panel
from biovnn_core.architectures.additive.calibration import base_log_odds
from biovnn_core.architectures.additive.evidence import Evidence
from biovnn_core.architectures.additive.heads import Head, head_for_calls, head_for_values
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
# With fewer training lines in a class there is nothing to learn from, and a target keeps its base rate.
FEWEST_TO_FIT = 3
TARGETS_AT_ONCE = LINES_AT_ONCE = 512
LABELS_AT_ONCE = 2**21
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
        Targets × anchors × 3: each anchor's weight in the cell state, and in the two borrowed parts.
    """

    causes: Causes
    weights: Weights
    broad: Tensor

    def part_of_weight(self, features: int) -> Tensor:
        """For each weight: 0 in a gene or pathway driver, 1 in a weak effect, and 2 in a lineage."""
        return torch.where(self.weights.column >= features, 2, (self.weights.slot == WEAK).long())

    def scores(self, activations: Tensor, lineages: Tensor, likeness: Tensor) -> Tensor:
        """Targets × other lines × parts, from their activations, and their likeness to lineages and to the anchors."""
        columns, part = torch.cat([activations, lineages], dim=1), self.part_of_weight(activations.shape[1])
        sparse = [
            where(self.weights, part == number).apply(columns, len(self.broad)).T for number in range(SPARSE_PARTS)
        ]
        broad = (self.broad.mT.flatten(0, 1) @ likeness.T).unflatten(0, (len(self.broad), -1))
        return torch.cat([torch.stack(sparse, dim=1), broad], dim=1).mT


def fit(network: AdditiveNetwork, task: Task) -> list[Epoch]:
    """Fit the scaling on all training lines, and each screen's targets on the lines that it has."""
    is_training = torch.zeros_like(network.is_anchor).index_fill_(0, task.rows, True)
    training = task.screened.take(is_training)
    network.fit_scaling(training.inputs)
    activations, kernel = _activate(network, training.inputs, network.is_anchor[is_training])
    training = training._replace(inputs=activations)
    anchors = is_training[network.is_anchor].nonzero()[:, 0]
    network.lineage_weight[:, anchors] = _lineage_weights(training, kernel).T
    if network.precision.numel():
        network.precision[anchors[:, None], anchors] = kernel.take(kernel.is_anchor).precision(OWN_PENALTY).matrix
    found = [_fit_block(network, task, block, training, kernel, anchors) for block in task.blocks]
    if drivers := list(filter(None, found)):
        network.set_drivers(join([causes for causes, _ in drivers]), join([weights for _, weights in drivers]))
    return []


def _activate(network: AdditiveNetwork, inputs: Tensor, is_anchor: Tensor) -> tuple[Tensor, ridge.Kernel]:
    """Some lines' activations, in half precision since they are a fit's largest table, and their kernel."""
    genes = slice(0, network.blueprint.expressed)
    anchors = network.activate_measured(ridge.rows_of(inputs, is_anchor), genes).mul_(network.relevance[genes])
    activations, likeness = torch.empty_like(inputs, dtype=torch.float16), inputs.new_empty(len(inputs), len(anchors))
    for start in range(0, len(inputs), LINES_AT_ONCE):
        some = slice(start, start + LINES_AT_ONCE)
        activations[some] = exact = network.activate_measured(inputs[some])
        likeness[some] = exact[:, genes] @ anchors.T
    return activations, ridge.Kernel(likeness, is_anchor)


def _fit_block(
    network: AdditiveNetwork, task: Task, block: Block, lines: Screened, kernel: ridge.Kernel, anchors: Tensor
) -> tuple[Causes, Weights] | None:
    """Fit each part for one screen's targets, and mix the parts as inner folds advise."""
    calls = lines.calls[:, block.targets]
    network.bias[block.targets] = base_log_odds(calls.T)
    rarer = torch.minimum(calls.nansum(0), (1 - calls).nansum(0))
    targets = block.targets.start + ((rarer >= FEWEST_TO_FIT) | block.is_continuous).nonzero()[:, 0]
    if not len(targets):
        return None
    priors = prior_odds(network.blueprint).of(targets.cpu().numpy())
    is_screened = ~lines.screens[:, block.screens].isnan().all(1)
    columns = targets if len(targets) < calls.shape[1] else block.targets
    lines = lines._replace(
        calls=lines.calls[:, columns], graded=lines.graded[:, columns], screens=lines.screens[:, block.screens]
    ).take(is_screened)
    anchors, kernel = anchors[is_screened[kernel.is_anchor]], kernel.take(is_screened)
    lines = lines._replace(screens=choose_panel(lines.screens))

    head = _fit_head(lines, kernel, priors, task.inner[is_screened], is_continuous=block.is_continuous)
    parts = fit_parts(lines, kernel, priors)
    network.bias[targets], network.value_line[targets] = head.bias, head.value_line
    # Three digits are plenty, and halve what a model stores.
    on_anchors = (parts.broad @ head.mix[:, SPARSE_PARTS:, None])[..., 0]
    network.line_weight[targets[:, None], anchors] = on_anchors.half().float()
    causes, weights = parts.causes, parts.weights
    value = weights.value * head.mix[weights.target, parts.part_of_weight(len(network.centre))]
    return causes._replace(target=targets[causes.target]), weights._replace(target=targets[weights.target], value=value)


def _fit_head(lines: Screened, kernel: ridge.Kernel, priors: Priors, inner: Tensor, *, is_continuous: bool) -> Head:
    """The mix of the parts that does best on lines which they were not fitted on."""
    scores, rows = [], []
    for fold in inner.unique():
        fitted, within = lines.take(inner != fold), kernel.take(inner != fold)
        held_out = (inner == fold) & ((inner == fold).cumsum(0) <= ENOUGH_TO_CALIBRATE)
        between = kernel.between(held_out, inner != fold)
        lineages = between @ _lineage_weights(fitted, within)
        scores.append(fit_parts(fitted, within, priors).scores(lines.inputs[held_out], lineages, between))
        rows.append(held_out.nonzero()[:, 0])
        if sum(map(len, rows)) >= ENOUGH_TO_CALIBRATE:
            break
    # The parts learn from graded labels, but the probability is that of a line being called dependent.
    calls, graded = (table[torch.cat(rows)].T for table in (lines.calls, lines.graded))
    if is_continuous:
        return head_for_values(torch.cat(scores, dim=1), graded, calls, SPARSE_PARTS)
    return head_for_calls(torch.cat(scores, dim=1), calls, SPARSE_PARTS)


def _lineage_weights(lines: Screened, kernel: ridge.Kernel) -> Tensor:
    """Anchors × lineages: each anchor's weight in telling a lineage from expression, as new samples need."""
    return kernel.on_anchors(kernel.precision(LINEAGE_PENALTY).solve(lines.lineages - lines.lineages.mean(0)))


def fit_parts(lines: Screened, kernel: ridge.Kernel, priors: Priors) -> Parts:
    """Genes and pathways first, beyond lineage and cell state; then lineages; then cell state for what is left."""
    labels, missing = ridge.centre(lines.graded), lines.graded.isnan()
    features, targets = lines.inputs.shape[1], labels.shape[1]
    # Replicates would count the same evidence twice, so the searches see the first of each set.
    order = lines.replicates.argsort(stable=True)
    first = torch.ones_like(kernel.is_anchor)
    first[order[1:]] = lines.replicates[order].diff() > 0
    of_first = partial(ridge.rows_of, kept=first)
    cell_state, lineages = partial(kernel.take(first).precision, 1.0, scale=1 / OWN_PENALTY), lines.lineages[first]
    members = priors.members.to(labels.device)

    evidence = Evidence(of_first(lines.inputs), cell_state(effects=LINEAGE_VARIANCE**0.5 * lineages), members)
    causes, weights = _search(evidence, of_first(labels), of_first(missing), priors.log_odds, MOST_DRIVERS)
    del evidence  # It is as large as the inputs.
    # Genotype counts only where it is named. Most of a genome would otherwise be a weak effect of some target.
    weights = where(weights, (weights.slot != WEAK) | (weights.column < priors.expressed))
    number = torch.arange(features, device=labels.device)
    number = torch.cat([number, features + lineages.shape[1] + priors.pathways.to(labels.device)])
    causes, weights = (
        causes._replace(candidate=number[causes.candidate]),
        weights._replace(candidate=number[weights.candidate]),
    )
    rest = labels - weights.apply_centred(lines.inputs, targets)

    if (is_common := lineages.sum(0) >= FEWEST_IN_LINEAGE).any():
        log_odds = (ANY_LINEAGE * is_common / is_common.sum()).log()[:, None]
        evidence = Evidence(lineages, cell_state(), members[:0])
        named, effects = _search(
            evidence, of_first(rest), of_first(missing), lambda some: log_odds.repeat(1, len(some)), MOST_LINEAGES
        )
        effects = where(effects, effects.slot != WEAK)
        rest -= effects.apply_centred(lines.lineages, targets)
        column = effects.column + features
        causes = join([causes, named._replace(slot=named.slot + MOST_DRIVERS, candidate=named.candidate + features)])
        weights = join([weights, effects._replace(slot=effects.slot + MOST_DRIVERS, candidate=column, column=column)])

    own = kernel.on_anchors(kernel.precision(OWN_PENALTY).solve(rest, missing))
    borrowed = map(kernel.on_anchors, map(kernel.precision(BORROWED_PENALTY).solve, borrow(labels, lines.screens)))
    return Parts(causes, weights, torch.stack([part.T for part in (own, *borrowed)], dim=1).mT)


def _search(
    evidence: Evidence, labels: Tensor, missing: Tensor, log_prior: Callable[[Tensor], Tensor], slots: int
) -> tuple[Causes, Weights]:
    """Search for the causes of a few targets at a time."""

    def run(some: Tensor) -> tuple[Causes, Weights]:
        causes, weights = Search(evidence, labels[:, some], missing[:, some], lambda rows: log_prior(some[rows])).run(
            slots
        )
        return causes._replace(target=some[causes.target]), weights._replace(target=some[weights.target])

    at_once = min(TARGETS_AT_ONCE, max(LABELS_AT_ONCE // len(labels), 1))
    found = [run(some) for some in torch.arange(labels.shape[1], device=labels.device).split(at_once)]
    return join([causes for causes, _ in found]), join([weights for _, weights in found])
