"""Which inputs each pathway of the paper's network reads, and where its parameters are kept."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from biovnn_core.architectures.base import Blueprint
from biovnn_core.common.settings import PaperRule

LEAST_WIDTH = 10

Positions = NDArray[np.int64]


class Parts(NamedTuple):
    """Views of the flat parameter vector, in the order in which it holds them.

    Attributes
    ----------
    linear
        Each pathway's units × inputs matrix in turn. A leaf's inputs are its features and then its
        targets' deletion columns; a parent's are its children's units.
    bias, gain, shift, head
        For each unit: its bias, BatchNorm's two parameters, and its weight in its pathway's head.
    head_bias
        One for each pathway.
    """

    linear: Tensor
    bias: Tensor
    gain: Tensor
    shift: Tensor
    head: Tensor
    head_bias: Tensor


class Wiring:
    """The shape of the paper's network. Lists and arrays follow the hierarchy's order.

    Attributes
    ----------
    features, targets
        The positions of each pathway's genes on these axes. Only leaves read them.
    widths, fan_in
        How many units and inputs each pathway has.
    first_unit, first_weight, first_link
        Where each pathway's stretch starts, followed by the total.
    """

    def __init__(self, blueprint: Blueprint, width_rule: PaperRule) -> None:
        hierarchy = blueprint.hierarchy
        self.target_count = len(blueprint.targets)
        self.levels = np.array([hierarchy.level[pathway] for pathway in hierarchy.ids])
        self.children = [
            [hierarchy.position[child] for child in hierarchy.children[pathway]] for pathway in hierarchy.ids
        ]
        members = [hierarchy.genes[pathway] for pathway in hierarchy.ids]
        self.features = _positions(members, blueprint.genes)
        self.targets = _positions(members, blueprint.targets)

        leaf = self.levels == 0
        columns = _lengths(self.features) + _lengths(self.targets)
        if width_rule == "code":
            widths = np.where(leaf, columns, _lengths(self.children)) // 5
        else:
            modelled = frozenset(blueprint.genes).union(blueprint.targets)
            widths = np.array([-(-3 * len(genes & modelled) // 10) for genes in members])
        self.widths = np.maximum(widths, LEAST_WIDTH)
        self.fan_in = np.where(leaf, columns, [self.widths[children].sum() for children in self.children])

        links = _lengths(self.features) * leaf
        self.first_unit = _starts(self.widths)
        self.first_weight = _starts(np.multiply(self.widths, self.fan_in, dtype=np.int64))
        self.first_link = _starts(links)
        self.unit_pathway = np.repeat(np.arange(len(hierarchy)), self.widths)
        self.link_pathway = np.repeat(np.arange(len(hierarchy)), links)
        self.link_feature = np.concatenate([self.features[pathway] for pathway in np.flatnonzero(leaf)])
        self.part_sizes = [int(self.first_weight[-1]), *[len(self.unit_pathway)] * 4, len(hierarchy)]

    def split(self, parameters: Tensor) -> Parts:
        """Name the stretches of a parameter vector, or of its gradient."""
        return Parts(*parameters.split(self.part_sizes))

    def units(self, pathway: int) -> Positions:
        """The positions of a pathway's units."""
        return np.arange(self.first_unit[pathway], self.first_unit[pathway + 1])

    def matrix(self, pathway: int) -> Positions:
        """The positions of a pathway's weights in the parameter vector, units × inputs."""
        positions = np.arange(self.first_weight[pathway], self.first_weight[pathway + 1])
        return positions.reshape(self.widths[pathway], self.fan_in[pathway])

    def expression_weights(self) -> tuple[Positions, Positions]:
        """The position of every weight that reads expression, and the link that it belongs to."""
        weights, links = [], []
        for leaf in np.flatnonzero(self.levels == 0).tolist():
            weights.append(self.matrix(leaf)[:, : len(self.features[leaf])].ravel())
            links.append(np.tile(np.arange(*self.first_link[leaf : leaf + 2]), self.widths[leaf]))
        return np.concatenate(weights), np.concatenate(links)


@lru_cache(maxsize=8)
def wire(blueprint: Blueprint, width_rule: PaperRule) -> Wiring:
    """The wiring of a blueprint, which its folds share."""
    return Wiring(blueprint, width_rule)


def _positions(members: list[frozenset[str]], axis: list[str]) -> list[Positions]:
    position = {gene: index for index, gene in enumerate(axis)}
    present = frozenset(axis)
    return [np.array(sorted(position[gene] for gene in genes & present), np.int64) for genes in members]


def _lengths(groups: list[Positions] | list[list[int]]) -> Positions:
    return np.array([len(group) for group in groups])


def _starts(lengths: Positions) -> Positions:
    return np.concatenate([[0], lengths.cumsum()])
