"""What every architecture offers, so that each analysis is written once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from biovnn_core.common.progress import Epoch
from biovnn_core.common.settings import Settings
from biovnn_core.data.features import EXPRESSION, Feature
from biovnn_core.numerics.ridge import rows_of
from biovnn_core.reference.hierarchy import Hierarchy

# The group of the features that no pathway holds.
OUTSIDE = "outside"
# A cause is of one of these kinds, or of a feature's.
PATHWAY, LINEAGE = "pathway", "lineage"
# The share of measured values that a predicted value's interval should hold.
INTERVAL = 0.8


@dataclass(frozen=True, eq=False)
class Blueprint:
    """The names that a network's axes stand for. Pathways may hold genes that are in neither list.

    ``target_genes`` has the genes behind each target, and ``lineages`` those of the screened lines.
    """

    hierarchy: Hierarchy
    features: list[Feature]
    targets: list[str]
    target_genes: list[frozenset[str]] = field(default_factory=list)
    lineages: list[str] = field(default_factory=list)

    @cached_property
    def genes(self) -> list[str]:
        """The gene of each feature."""
        return [feature.name for feature in self.features]

    @cached_property
    def labels(self) -> list[str]:
        """What tables call each feature."""
        return [feature.label for feature in self.features]

    @cached_property
    def expressed(self) -> int:
        """How many features are expression. They come first."""
        return sum(feature.kind == EXPRESSION for feature in self.features)


class Screened(NamedTuple):
    """The screened lines, a row each.

    Attributes
    ----------
    calls, graded, screens
        Their outcome on the targets (see ``Outcome``), and on all screened genes.
    lineages
        1 in the column of a line's lineage, if that is known.
    replicates
        A number that near-identical lines share.
    """

    inputs: Tensor
    calls: Tensor
    graded: Tensor
    screens: Tensor
    lineages: Tensor
    replicates: Tensor

    def take(self, kept: Tensor) -> Screened:
        """The marked lines."""
        return Screened(*(rows_of(tensor, kept) for tensor in self))

    def to(self, device: torch.device) -> Screened:
        """The same on a device."""
        return Screened(*(tensor.to(device) for tensor in self))


class Block(NamedTuple):
    """The columns of one screen, CRISPR or drugs, among the targets and among all that were screened."""

    targets: slice
    screens: slice
    is_continuous: bool


@dataclass(frozen=True, eq=False)
class Task:
    """What one network is fitted to.

    Attributes
    ----------
    rows, inner
        Positions of the lines to fit on, and each one's inner fold. No other line's inputs or labels may be used.
    checkpoint
        A file in which to keep unfinished work, or None.
    """

    screened: Screened
    blocks: list[Block]
    rows: Tensor
    inner: Tensor
    settings: Settings
    seed: int
    checkpoint: Path | None
    on_epoch: Callable[[Epoch], None]


Fit = Callable[[Any, Task], list[Epoch]]
"""Fits a network of its own architecture in place, and returns its epochs if it has any."""


class Cause(NamedTuple):
    """A feature, a pathway or a lineage, with the probability that it is the one behind a driver."""

    kind: str
    id: str
    probability: float


@dataclass(frozen=True, eq=False)
class Driver:
    """One independent term of a target's log-odds.

    Attributes
    ----------
    causes
        What the data cannot tell apart, likeliest first.
    carriers
        The first cause's weights by name: one for a feature or a lineage, and one for each gene of a pathway.
    feature_weights, link_weights
        The whole term's weights on the network's activations, by feature and by link.
    """

    causes: list[Cause]
    carriers: dict[str, float]
    feature_weights: Tensor
    link_weights: Tensor


class Contributions(NamedTuple):
    """Each feature's share of some lines' log-odds, as a weight for each feature times ``levels``, features × lines.

    A weight is positive where more of the feature raises the prediction, and 0 where it never reaches it.
    """

    weights: Tensor
    levels: Tensor


def moments(columns: Tensor) -> tuple[Tensor, Tensor]:
    """Each column's mean and deviation over the lines that have it. A constant one gets a deviation of 1."""
    mean = columns.nanmean(0).nan_to_num_()
    deviation = (columns - mean).square_().nanmean(0).sqrt_()
    return mean, torch.where(deviation > 1e-5, deviation, 1.0)


class Network(nn.Module):
    """One fold's predictor.

    Every method takes ``expression`` as lines × features, unscaled, with NaN where a gene was not
    measured, and ``target`` as a position in the blueprint's targets. A line's result never depends on the
    other lines in the call. Do not change a tensor after passing it, since work on it may be kept.
    All that was learnt is in ``state_dict()``; the wiring is rebuilt from the
    blueprint.

    Attributes
    ----------
    unit_pathway
        For each hidden unit, the position of its pathway in the hierarchy. Sorted.
    link_pathway, link_feature
        For each link from a gene's expression into a pathway, the positions of both ends.
    """

    mean: Tensor
    scale: Tensor
    unit_pathway: Tensor
    link_pathway: Tensor
    link_feature: Tensor

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.blueprint = blueprint
        self.register_buffer("mean", torch.zeros(len(blueprint.features)))
        self.register_buffer("scale", torch.ones(len(blueprint.features)))

    @classmethod
    def build(cls, blueprint: Blueprint, settings: Settings, screened: Tensor) -> Network:
        """An unfitted network. ``screened`` holds the inputs of all screened lines."""
        raise NotImplementedError

    def fit_scaling(self, expression: Tensor) -> None:
        """Take each gene's mean and deviation from the training lines."""
        self.mean, self.scale = moments(expression)

    def standardise(self, expression: Tensor) -> Tensor:
        """Z-scores, with an unmeasured gene at its training mean."""
        return ((expression - self.mean) / self.scale).nan_to_num_()

    def forget(self) -> None:
        """Drop any work that was kept on inputs."""

    def used_features(self) -> Tensor:
        """Whether each feature can move a prediction."""
        return torch.ones(len(self.mean), dtype=torch.bool)

    def restricted(self, blueprint: Blueprint, screened: Tensor, kept: Tensor) -> Network:
        """The same network on a blueprint of only the ``kept`` features, which include all that it uses."""
        raise NotImplementedError

    def parameter_count(self) -> int:
        """How many numbers were learnt."""
        return sum(parameter.numel() for parameter in self.parameters())

    def log_odds(self, expression: Tensor) -> Tensor:
        """Calibrated log-odds of dependency, lines × targets."""
        raise NotImplementedError

    def forward(self, expression: Tensor, target: int) -> Tensor:
        """One target's column of :meth:`log_odds`."""
        return self.log_odds(expression)[:, target]

    def states(self, expression: Tensor, target: int, units: Tensor | None = None) -> Tensor:
        """The values of some hidden units, by default all, with one gene knocked out, lines × units."""
        raise NotImplementedError

    def values(self, log_odds: Tensor, targets: slice = slice(None)) -> Tensor:
        """The value that goes with lines × targets of log-odds, then both ends of its interval; NaN if it has none."""
        return log_odds.new_full((3, *log_odds.shape), torch.nan)

    def drivers(self, target: int) -> list[Driver]:
        """The named terms of a target's log-odds, if the architecture has any."""
        return []

    def weighted_sum(self, expression: Tensor, feature_weights: Tensor) -> Tensor:
        """A driver's log-odds for each line."""
        raise NotImplementedError

    def activate(self, expression: Tensor) -> Tensor:
        """Lines × features, as a driver's weights take them."""
        raise NotImplementedError

    def baseline(self, target: int) -> float:
        """The log-odds of a line with no gene measured, from which contributions are counted."""
        raise NotImplementedError

    def link_contributions(self, expression: Tensor, target: int) -> Tensor:
        """Each link's share of the log-odds, lines × links. With the baseline, they sum to the log-odds."""
        raise NotImplementedError

    def contributions(self, expression: Tensor, target: int) -> Contributions:
        """Link contributions summed by feature."""
        links = self.link_contributions(expression, target).T
        shares = links.new_zeros(expression.shape[::-1]).index_add_(0, self.link_feature, links)
        trend = (expression - self.mean).nan_to_num_().T.mul_(shares - shares.mean(1, keepdim=True)).sum(1)
        weights = torch.where(trend < 0, -1.0, 1.0) * shares.any(1)
        return Contributions(weights, shares.mul_(weights[:, None]))
