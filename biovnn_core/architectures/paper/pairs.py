"""What the paper's network and its dense control share: both learn from (line, knocked-out gene) pairs."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from biovnn_core.architectures.base import Blueprint, Network
from biovnn_core.common.settings import Settings

AUXILIARY_WEIGHT = 0.3
NORM_EPSILON = 1e-5
NORM_MOMENTUM = 0.1


class Batch(NamedTuple):
    """Pairs, as positions of their lines and targets, with their labels and class weights."""

    lines: Tensor
    targets: Tensor
    labels: Tensor
    weights: Tensor

    def take(self, positions: Tensor) -> Batch:
        """The pairs at these positions."""
        return Batch(*(column[positions] for column in self))

    def loss(self, logits: Tensor) -> Tensor:
        """The class-weighted cross-entropy of one logit for each pair, as a mean per pair."""
        return binary_cross_entropy_with_logits(logits, self.labels, self.weights)


Learner = Callable[[Batch, torch.Generator], Tensor]
"""Sets every parameter's gradient, moves BatchNorm's statistics and returns the last head's loss."""


class PairNetwork(Network):
    """A network that :func:`biovnn_core.architectures.paper.descent.fit_by_descent` can train.

    Attributes
    ----------
    calibration
        The slope and intercept that turn the class-weighted logit into log-odds.
    """

    learning_rate: ClassVar[float]
    least_epochs: ClassVar[int]
    calibration: Tensor

    def __init__(self, blueprint: Blueprint, settings: Settings) -> None:
        super().__init__(blueprint)
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]))

    @classmethod
    def build(cls, blueprint: Blueprint, settings: Settings, screened: Tensor) -> Network:
        return cls(blueprint, settings)

    def initialise(self, expression: Tensor, generator: torch.Generator) -> None:
        """Start afresh: fit what comes straight from the training lines, and draw the weights."""
        self.fit_scaling(expression)
        self.calibration = self.calibration.new_tensor([1.0, 0.0])

    def learner(self, expression: Tensor) -> Learner:
        """The function that learns from one batch of pairs of these lines."""
        raise NotImplementedError

    def logits(self, expression: Tensor) -> Tensor:
        """The last head's output before calibration, lines × targets."""
        raise NotImplementedError

    def input_weights(self) -> Tensor:
        """The first layer's weights on expression."""
        raise NotImplementedError

    def log_odds(self, expression: Tensor) -> Tensor:
        """Calibrated log-odds of dependency, lines × targets."""
        slope, intercept = self.calibration
        return self.logits(expression).mul_(slope).add_(intercept)


def dropout_factors(shape: tuple[int, int], generator: torch.Generator, device: torch.device) -> Tensor:
    """Dropout at one half as bytes that are 0 or 2, from one random bit each."""
    count = shape[0] * shape[1]
    words = torch.empty(-(-count // 64), dtype=torch.int64, device=device)
    words.random_(-(2**63), None, generator=generator)
    # Each shift brings another bit to the bottom of all eight bytes of a word.
    bits = (words >> torch.arange(8, device=device)[:, None]).bitwise_and_(0x0101010101010101)
    return bits.add_(bits).view(torch.uint8).flatten()[:count].view(shape)
