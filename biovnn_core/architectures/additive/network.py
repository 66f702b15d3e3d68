"""The default architecture: a visible network whose log-odds are a sum over pathways."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag
from torch.utils.weak import WeakIdKeyDictionary

from biovnn_core.architectures.base import Blueprint, Network
from biovnn_core.common.settings import Settings

FOCUS_GENES = 24
FOCUS_LINKS = 128


@dataclass(frozen=True)
class Focus:
    """A few weighted genes and links for each target, a row each."""

    genes: Tensor
    gene_weights: Tensor
    links: Tensor
    link_weights: Tensor


@dataclass(frozen=True)
class Wiring:
    """Links from genes into the pathways that hold them directly, and edges up the hierarchy by level."""

    link_pathway: Tensor
    link_feature: Tensor
    levels: list[tuple[Tensor, Tensor, Tensor, Tensor]]


@lru_cache(maxsize=4)
def wire(blueprint: Blueprint) -> Wiring:
    """The wiring, which all folds share. A level is its parents, where their edges start, and those edges."""
    hierarchy = blueprint.hierarchy
    place, column = hierarchy.position, {gene: index for index, gene in enumerate(blueprint.genes)}
    links = sorted(
        (place[pathway], column[gene])
        for pathway, genes in hierarchy.direct_genes.items()
        for gene in genes
        if gene in column
    )
    edges = np.array([(hierarchy.level[up], place[up], place[down]) for up, down in hierarchy.relations])
    level, parent, child = torch.from_numpy(edges).T
    share = 1 / child.bincount()[child]
    levels = []
    for at in level == level.unique()[:, None]:
        parents, counts = parent[at].unique_consecutive(return_counts=True)
        levels.append((parents, counts.cumsum(0) - counts, child[at], share[at]))
    link_pathway, link_feature = torch.from_numpy(np.array(links).T.copy())
    return Wiring(link_pathway, link_feature, levels)


class AdditiveNetwork(Network):
    """Genes feed the pathways that hold them, and pathways feed their parents.

    With gene ``t`` knocked out, each pathway ``p`` has two units, for the links whose weights are positive and
    negative: the genes whose high, and whose low, expression goes with dependency::

        a[g]       = tanh(z-score(stretched percentile[g]) / 2) − its training mean
        unit[p, ±] = Σ weight±[t, p, g] · a[g]  +  Σ unit[child, ±] / (the child's number of parents)
        log-odds   = bias[t] + unit[root, +] + unit[root, −]

    A link's weight has a broad part, spread over all genes, and a focused part on a few genes and pathways.
    The broad part is a combination of the training lines' activations, so it is kept as one number a line.

    Parameters
    ----------
    anchors
        Percentiles of all screened lines. Those that this network was not fitted on have weight zero.
    """

    anchors: Tensor
    centre: Tensor
    relevance: Tensor
    focus_gene: Tensor
    focus_link: Tensor

    def __init__(self, blueprint: Blueprint, anchors: Tensor) -> None:
        super().__init__(blueprint)
        self.wiring = wire(blueprint)
        targets, features = len(blueprint.targets), len(blueprint.features)
        unit_pathway = torch.arange(len(blueprint.hierarchy)).repeat_interleave(2)
        self.register_buffer("anchors", anchors, persistent=False)
        self.register_buffer("unit_pathway", unit_pathway, persistent=False)
        self.register_buffer("link_pathway", self.wiring.link_pathway, persistent=False)
        self.register_buffer("link_feature", self.wiring.link_feature, persistent=False)
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("relevance", torch.zeros(features))
        self.register_buffer("focus_gene", torch.zeros(targets, FOCUS_GENES, dtype=torch.int32))
        self.register_buffer("focus_link", torch.zeros(targets, FOCUS_LINKS, dtype=torch.int32))
        self.bias = nn.Parameter(torch.zeros(targets))
        self.line_weight = nn.Parameter(torch.zeros(targets, len(anchors)))
        self.focus_gene_weight = nn.Parameter(torch.zeros(targets, FOCUS_GENES))
        self.focus_link_weight = nn.Parameter(torch.zeros(targets, FOCUS_LINKS))
        self.requires_grad_(False)
        self._by_gene_of = WeakIdKeyDictionary()
        self.register_load_state_dict_post_hook(lambda network, _: network._forget())

    @classmethod
    def build(cls, blueprint: Blueprint, settings: Settings, screened: Tensor) -> Network:
        return cls(blueprint, screened)

    def _forget(self) -> None:
        """Drop the activations that were kept, which hold only for one scaling."""
        vars(self).pop("_anchor_activations", None)
        self._by_gene_of.clear()

    def fit_scaling(self, expression: Tensor) -> None:
        self._forget()
        super().fit_scaling(_stretch(expression))
        self.centre.zero_()
        activations = self.activate(expression)
        self.centre = activations.sum(0) / (~expression.isnan()).sum(0).clamp(min=1)
        # A gene whose rank hardly moves is mostly noise, so the broad part leans on it less.
        self.relevance = self.scale * activations.any(0)
        self.relevance /= (self.relevance * activations.var(0)).sum().clamp(min=1e-12)

    def activate(self, expression: Tensor) -> Tensor:
        """The genes' activations. They are bounded, so that no outlier can take over a prediction."""
        scores = _stretch(expression).sub_(self.mean).div_(2 * self.scale)
        return scores.tanh_().sub_(self.centre).nan_to_num_()

    @cached_property
    def _anchor_activations(self) -> Tensor:
        return self.activate(self.anchors).mul_(self.relevance)

    def _by_gene(self, expression: Tensor) -> Tensor:
        """Activations as features × lines, kept while the caller keeps ``expression``: all targets share them."""
        if expression not in self._by_gene_of:
            self._by_gene_of[expression] = self.activate(expression).T.contiguous()
        return self._by_gene_of[expression]

    def link_weights(self, target: int) -> Tensor:
        """One target's weight on every link. A gene's own weight is shared equally among its links."""
        genes = self.line_weight[target] @ self._anchor_activations
        genes.index_add_(0, self.focus_gene[target], self.focus_gene_weight[target])
        links = (genes / self.link_feature.bincount())[self.link_feature]
        return links.index_add_(0, self.focus_link[target], self.focus_link_weight[target])

    def states(self, expression: Tensor, target: int) -> Tensor:
        weights = self.link_weights(target)
        unit, order = (2 * self.link_pathway + (weights < 0)).sort(stable=True)
        starts = torch.searchsorted(unit, torch.arange(len(self.unit_pathway), device=unit.device))
        units = embedding_bag(
            self.link_feature[order], self._by_gene(expression), starts, mode="sum", per_sample_weights=weights[order]
        )
        by_pathway = units.view(len(self.blueprint.hierarchy), -1)
        for level in self.wiring.levels:
            parents, starts, children, shares = (tensor.to(units.device) for tensor in level)
            by_pathway[parents] += embedding_bag(children, by_pathway, starts, mode="sum", per_sample_weights=shares)
        return units.T

    def forward(self, expression: Tensor, target: int) -> Tensor:
        """One target's log-odds, read from the root's two units."""
        return self.bias[target] + self.states(expression, target)[:, -2:].sum(1)

    def log_odds(self, expression: Tensor) -> Tensor:
        # The same sum as forward(), for all targets at once: every link reaches the root with total weight 1.
        activations = self.activate(expression)
        broad = torch.linalg.multi_dot([activations, self._anchor_activations.T, self.line_weight.T])
        focus = Focus(self.focus_gene, self.focus_gene_weight, self.focus_link, self.focus_link_weight)
        return self.bias + broad + self.focused(activations, focus)

    def focused(self, activations: Tensor, focus: Focus) -> Tensor:
        """The sums of the activations that a focus weights, lines × targets."""
        genes = torch.cat([focus.genes, self.link_feature[focus.links]], dim=1)
        weights = torch.cat([focus.gene_weights, focus.link_weights], dim=1)
        return embedding_bag(genes, activations.T.contiguous(), mode="sum", per_sample_weights=weights).T

    def baseline(self, target: int) -> float:
        return float(self.bias[target])

    def link_contributions(self, expression: Tensor, target: int) -> Tensor:
        return self._by_gene(expression)[self.link_feature].T * self.link_weights(target)

    def gene_contributions(self, expression: Tensor, target: int) -> Tensor:
        weights = torch.zeros_like(self.centre).index_add_(0, self.link_feature, self.link_weights(target))
        return self._by_gene(expression).T * weights


def _stretch(percentiles: Tensor) -> Tensor:
    """Percentiles in the shape of log expression: flat among the silent genes, and steep among the amplified."""
    return (1.003 - percentiles).log_().mul_(-0.25).addcmul_(percentiles, percentiles)
