"""The paper's fully connected control: as many units a level as its network, and no biology."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm, linear, mish

from biovnn_core.architectures.base import Blueprint
from biovnn_core.architectures.paper.pairs import (
    AUXILIARY_WEIGHT,
    NORM_EPSILON,
    NORM_MOMENTUM,
    Batch,
    Learner,
    PairNetwork,
    dropout_factors,
)
from biovnn_core.architectures.paper.wiring import wire
from biovnn_core.common.settings import Settings

INPUT_DROPOUT = 0.1
PAIRS_AT_ONCE = 2048


class Level(nn.Module):
    """The parameters of one fully connected level, with its BatchNorm and its head."""

    running_mean: Tensor
    running_variance: Tensor

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        # NumPy's zeros cost nothing until they are written, and this matrix can hold tens of millions.
        self.weight = nn.Parameter(torch.from_numpy(np.zeros((width, inputs), np.float32)))
        self.bias, self.gain, self.shift, self.head = (nn.Parameter(torch.zeros(width)) for _ in range(4))
        self.head_bias = nn.Parameter(torch.zeros(()))
        self.register_buffer("running_mean", torch.zeros(width))
        self.register_buffer("running_variance", torch.ones(width))

    @torch.no_grad()
    def initialise(self, generator: torch.Generator) -> None:
        """Draw each weight as ``nn.Linear`` would, and reset BatchNorm."""
        width, inputs = self.weight.shape
        for part, fan_in in ((self.weight, inputs), (self.bias, inputs), (self.head, width), (self.head_bias, width)):
            part.uniform_(-(fan_in**-0.5), fan_in**-0.5, generator=generator)
        self.gain.fill_(1.0)
        self.shift.zero_()
        self.running_mean.zero_()
        self.running_variance.fill_(1.0)

    def activate(self, sums: Tensor, *, learning: bool) -> Tensor:
        """Mish and BatchNorm, on pairs × units."""
        statistics = self.running_mean, self.running_variance
        return batch_norm(mish(sums), *statistics, self.gain, self.shift, learning, NORM_MOMENTUM, NORM_EPSILON)

    def logit(self, outputs: Tensor) -> Tensor:
        """The head's output for each pair."""
        return outputs @ self.head + self.head_bias


class DenseNetwork(PairNetwork):
    """Linear → Mish → BatchNorm → Dropout for each level, on all expression and a deletion vector.

    Its units stand for no pathway, so it offers neither states nor contributions.
    """

    learning_rate = 3e-4
    least_epochs = 35

    def __init__(self, blueprint: Blueprint, settings: Settings) -> None:
        super().__init__(blueprint, settings)
        wiring = wire(blueprint, settings.width_rule)
        widths = np.bincount(wiring.levels[wiring.unit_pathway]).tolist()
        inputs = [len(blueprint.features) + len(blueprint.targets), *widths[:-1]]
        self.levels = [*map(Level, inputs, widths, strict=True)]
        for number, level in enumerate(self.levels):
            self.add_module(f"level{number}", level)

    def initialise(self, expression: Tensor, generator: torch.Generator) -> None:
        """Fit the scaling and draw the weights."""
        super().initialise(expression, generator)
        for level in self.levels:
            level.initialise(generator)

    def learner(self, expression: Tensor) -> Learner:
        """The function that learns from one batch of pairs of these lines."""
        scores = self.standardise(expression)

        @torch.enable_grad()
        def learn(batch: Batch, generator: torch.Generator) -> Tensor:
            inputs = scores[batch.lines]
            kept = torch.empty_like(inputs).uniform_(generator=generator).ge_(INPUT_DROPOUT)
            deletion = inputs.new_zeros(len(inputs), len(self.blueprint.targets))
            deletion.scatter_(1, batch.targets[:, None], 1.0)
            outputs = torch.cat([inputs.mul_(kept).div_(1 - INPUT_DROPOUT), deletion], dim=1)
            losses = []
            for level in self.levels:
                outputs = level.activate(linear(outputs, level.weight, level.bias), learning=True)
                outputs = outputs * dropout_factors((len(inputs), len(level.bias)), generator, inputs.device)
                losses.append(batch.loss(level.logit(outputs)))
            self.zero_grad()
            (losses[-1] + AUXILIARY_WEIGHT * sum(losses[:-1])).backward()
            return losses[-1].detach()

        return learn

    def logits(self, expression: Tensor) -> Tensor:
        """The last level's output before calibration, lines × targets."""
        return self._logits(expression, slice(None))

    def forward(self, expression: Tensor, target: int) -> Tensor:
        """One target's calibrated log-odds for each line."""
        slope, intercept = self.calibration
        return self._logits(expression, slice(target, target + 1))[:, 0] * slope + intercept

    @torch.no_grad()
    def _logits(self, expression: Tensor, targets: slice) -> Tensor:
        first, *later = self.levels
        # Without dropout, the first level's sums are a line's part plus a target's part.
        by_line = linear(self.standardise(expression), self.input_weights(), first.bias)
        by_target = first.weight[:, len(self.blueprint.features) :].T[targets].contiguous()
        logits = by_line.new_empty(len(by_line), len(by_target))
        for pairs in torch.arange(logits.numel(), device=logits.device).split(PAIRS_AT_ONCE):
            sums = by_line[pairs // len(by_target)] + by_target[pairs % len(by_target)]
            outputs = first.activate(sums, learning=False)
            for level in later:
                outputs = level.activate(linear(outputs, level.weight, level.bias), learning=False)
            logits.put_(pairs, self.levels[-1].logit(outputs))
        return logits

    def input_weights(self) -> Tensor:
        """The first level's weights on expression, units × features."""
        return self.levels[0].weight.detach()[:, : len(self.blueprint.features)]
