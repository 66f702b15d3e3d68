"""BioVNN as Lin & Lichtarge (2021) built it: a small layer for each pathway, wired like the hierarchy."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from biovnn_core.architectures.base import Blueprint
from biovnn_core.architectures.paper.blocks import Layout, lay_out
from biovnn_core.architectures.paper.inference import Inference
from biovnn_core.architectures.paper.learning import Backpropagation, Statistics
from biovnn_core.architectures.paper.mask import expression_mask
from biovnn_core.architectures.paper.pairs import Batch, Learner, PairNetwork, dropout_factors
from biovnn_core.architectures.paper.wiring import wire
from biovnn_core.common.settings import Settings

LINES_AT_ONCE = 512


class PaperNetwork(PairNetwork):
    """Linear → Mish → BatchNorm → Dropout for each pathway, on masked expression and a deletion vector.

    Attributes
    ----------
    weights
        All parameters in one vector, which ``wiring.split`` names.
    mask
        The features that each target lets through, targets × features.
    """

    learning_rate = 1e-3
    least_epochs = 1
    mask: Tensor
    running_mean: Tensor
    running_variance: Tensor

    def __init__(self, blueprint: Blueprint, settings: Settings) -> None:
        super().__init__(blueprint, settings)
        self.mask_rule = settings.mask_rule
        self.wiring = wiring = wire(blueprint, settings.width_rule)
        self.weights = nn.Parameter(torch.zeros(sum(wiring.part_sizes)))
        self.register_buffer("running_mean", torch.zeros(len(wiring.unit_pathway)))
        self.register_buffer("running_variance", torch.ones(len(wiring.unit_pathway)))
        self.register_buffer("mask", torch.zeros(len(blueprint.targets), len(blueprint.features), dtype=torch.bool))
        for name in ("unit_pathway", "link_pathway", "link_feature"):
            self.register_buffer(name, torch.from_numpy(getattr(wiring, name)), persistent=False)

    @property
    def layout(self) -> Layout:
        """The blocks in which the network is computed on its present device."""
        return lay_out(self.wiring, self.weights.device)

    def initialise(self, expression: Tensor, generator: torch.Generator) -> None:
        """Fit the scaling and the mask, and draw each weight as ``nn.Linear`` would."""
        super().initialise(expression, generator)
        self.mask.copy_(expression_mask(self.blueprint, self.wiring, expression, self.mask_rule))
        self.running_mean.zero_()
        self.running_variance.fill_(1.0)
        device = self.weights.device
        widths = torch.as_tensor(self.wiring.widths, device=device)
        fan_in = torch.as_tensor(self.wiring.fan_in, device=device)
        parts = self.wiring.split(self.weights.detach().uniform_(-1, 1, generator=generator))
        parts.linear.div_(fan_in.sqrt().repeat_interleave(widths * fan_in))
        parts.bias.div_(fan_in.clamp(min=1).sqrt()[self.unit_pathway])
        parts.gain.fill_(1.0)
        parts.shift.zero_()
        parts.head.div_(widths.sqrt()[self.unit_pathway])
        parts.head_bias.div_(widths.sqrt())

    def learner(self, expression: Tensor) -> Learner:
        """The function that learns from one batch of pairs of these lines."""
        backpropagate = Backpropagation(self.wiring, self.layout, self.standardise(expression), self.mask)

        def learn(batch: Batch, generator: torch.Generator) -> Tensor:
            dropout = dropout_factors((self.layout.slot_count, len(batch.lines)), generator, self.mask.device)
            running = Statistics(self.running_mean, self.running_variance)
            loss, self.weights.grad = backpropagate(self.weights, running, batch, dropout)
            return loss

        return learn

    @torch.no_grad()
    def logits(self, expression: Tensor) -> Tensor:
        """The root's output before calibration, lines × targets."""
        return self._inference().logits(self.standardise(expression))

    def forward(self, expression: Tensor, target: int) -> Tensor:
        """One target's calibrated log-odds for each line."""
        slope, intercept = self.calibration
        return self._by_lines(self._inference().logit, expression, target).mul_(slope).add_(intercept)

    def states(self, expression: Tensor, target: int, units: Tensor | None = None) -> Tensor:
        """Every unit after Mish and before BatchNorm with one gene knocked out, lines × units."""
        states = self._by_lines(self._inference().states, expression, target)
        return states if units is None else states.T[units].T

    def baseline(self, target: int) -> float:
        """The log-odds of a line with no gene measured, from which contributions are counted."""
        return float(self(self.mean[None], target))

    def link_contributions(self, expression: Tensor, target: int) -> Tensor:
        """Each (leaf, feature) link's share of the log-odds by DeepLIFT's rescale rule, lines × links."""
        return self._by_lines(self._inference().contributions, expression, target).mul_(self.calibration[0])

    def input_weights(self) -> Tensor:
        """Every weight from an expression column into a leaf's unit, as one vector."""
        positions, _ = self.wiring.expression_weights()
        return self.weights.detach()[positions]

    def link_weights(self) -> Tensor:
        """For each link, the summed absolute weight from the gene's expression into the leaf's units."""
        positions, links = self.wiring.expression_weights()
        sizes = self.weights.detach()[positions].abs()
        return sizes.new_zeros(len(self.link_feature)).index_add_(0, torch.as_tensor(links, device=sizes.device), sizes)

    def _inference(self) -> Inference:
        running = Statistics(self.running_mean, self.running_variance)
        return Inference(self.wiring, self.layout, self.weights, running, self.mask)

    @torch.no_grad()
    def _by_lines(self, compute: Callable[[Tensor, int], Tensor], expression: Tensor, target: int) -> Tensor:
        """Join results that have a column for each line, and turn them to have a row for each."""
        parts = [compute(self.standardise(lines), target) for lines in expression.split(LINES_AT_ONCE)]
        return (torch.cat(parts, dim=-1) if len(parts) > 1 else parts[0]).t()
