"""The default architecture: a few named drivers and the overall cell state, added up."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

from biovnn_core.architectures.additive.sparse import Causes, Weights, where
from biovnn_core.architectures.additive.wiring import Wiring, wire
from biovnn_core.architectures.base import LINEAGE, PATHWAY, Blueprint, Cause, Contributions, Driver, Network, moments
from biovnn_core.common.settings import Settings
from biovnn_core.numerics.ridge import choose_anchors, rows_of

LEAST_WIDTH = 0.5
FEATURES_AT_ONCE = 1024


def interval_width(widening: Tensor, rise: Tensor) -> Tensor:
    """An interval's width where the log-odds have risen so far, as a multiple of the average line's."""
    return (1 + widening * rise).clamp(min=LEAST_WIDTH)


def _stretch(inputs: Tensor, ranked: int) -> Tensor:
    """A copy in which the first columns, which are percentiles, have the shape of log expression.

    That is flat among the silent genes, and steep among the amplified.
    """
    stretched, shares = inputs.clone(memory_format=torch.contiguous_format), inputs[:, :ranked]
    stretched[:, :ranked].neg_().add_(1.003).log_().mul_(-0.25).addcmul_(shares, shares)
    return stretched


class AdditiveNetwork(Network):
    """With gene ``t`` knocked out::

        a[g]     = tanh(z-score(stretched percentile[g]) / 2) − its training mean
        log-odds = bias[t] + Σ drivers + cell state

    Each term is a weighted sum of ``a``. A gene or pathway driver weights a few genes. The cell state, and a
    sample's likeness to a lineage, weight all genes by a combination of the training lines, and are kept as one
    number a line. Effects too weak to be named count as cell state.

    Genotype is not ranked and has no part in the cell state. Where a sample lacks some, ridge regression on its
    expression stands in, so the sample is predicted as by a model that never had that genotype.

    A weight's column is a feature or, after those, a lineage. A candidate is a column or, after those, a pathway.

    Parameters
    ----------
    screened
        The inputs of all screened lines. The combinations are of the anchors among them, which in a cohort of up to
        1,500 lines are all. Those that this network was not fitted on have weight zero.
    """

    screened: Tensor
    centre: Tensor
    relevance: Tensor
    precision: Tensor
    value_line: Tensor

    def __init__(self, blueprint: Blueprint, screened: Tensor) -> None:
        super().__init__(blueprint)
        targets, features = len(blueprint.targets), len(blueprint.features)
        anchors = int(choose_anchors(screened).sum())
        self.register_buffer("screened", screened, persistent=False)
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("relevance", torch.zeros(features))
        lines = anchors if features > blueprint.expressed else 0
        self.register_buffer("precision", torch.zeros(lines, lines))
        # A continuous target's value is an intercept plus a rate times its log-odds. Then come its interval's two
        # offsets, and their widening.
        self.register_buffer("value_line", torch.full((targets, 5), torch.nan))
        self.bias = nn.Parameter(torch.zeros(targets))
        self.line_weight = nn.Parameter(torch.zeros(targets, anchors))
        self.lineage_weight = nn.Parameter(torch.zeros(len(blueprint.lineages), anchors))
        self.requires_grad_(False)
        none = torch.zeros(0, dtype=torch.int32)
        self.set_drivers(Causes(none, none, none, none.float()), Weights(none, none, none, none, none.float()))
        self._by_gene_of = WeakIdKeyDictionary()
        self.register_load_state_dict_pre_hook(AdditiveNetwork._before_loading)

    @classmethod
    def build(cls, blueprint: Blueprint, settings: Settings, screened: Tensor) -> Network:
        return cls(blueprint, screened)

    @cached_property
    def wiring(self) -> Wiring:
        """Only explanations need it."""
        return wire(self.blueprint)

    @cached_property
    def unit_pathway(self) -> Tensor:  # type: ignore[override]
        return self.wiring.unit_pathway

    @cached_property
    def link_pathway(self) -> Tensor:  # type: ignore[override]
        return self.wiring.link_pathway

    @cached_property
    def link_feature(self) -> Tensor:  # type: ignore[override]
        return self.wiring.link_feature

    def set_drivers(self, causes: Causes, weights: Weights) -> None:
        """Keep what a search found."""
        for prefix, table in [("cause", causes._asdict()), ("weight", weights._asdict())]:
            for name, values in table.items():
                self.register_buffer(f"{prefix}_{name}", values if values.is_floating_point() else values.int())

    @property
    def is_anchor(self) -> Tensor:
        """For each screened line, whether it is an anchor."""
        return choose_anchors(self.screened, self.line_weight.shape[1])

    @property
    def _causes(self) -> Causes:
        return Causes(*(self.get_buffer(f"cause_{name}") for name in Causes._fields))

    @property
    def _weights(self) -> Weights:
        return Weights(*(self.get_buffer(f"weight_{name}") for name in Weights._fields))

    def _before_loading(self, state: dict[str, Tensor], *_: Any) -> None:
        """Make room for other numbers of anchors and of drivers."""
        self.forget()
        for name in ("line_weight", "lineage_weight", "precision"):
            getattr(self, name).resize_(state[name].shape)
        self.set_drivers(
            Causes(*(state[f"cause_{name}"].to(self.bias.device, copy=True) for name in Causes._fields)),
            Weights(*(state[f"weight_{name}"].to(self.bias.device, copy=True) for name in Weights._fields)),
        )

    def forget(self) -> None:
        for name in ("_anchor_activations", "_anchor_genotype", "_through_anchors"):
            vars(self).pop(name, None)
        self._by_gene_of.clear()

    def fit_scaling(self, expression: Tensor) -> None:
        self.forget()
        variance = torch.empty_like(self.centre)
        for start in range(0, len(variance), FEATURES_AT_ONCE):
            some = slice(start, start + FEATURES_AT_ONCE)
            stretched = _stretch(expression[:, some], max(self.blueprint.expressed - start, 0))
            self.mean[some], self.scale[some] = moments(stretched)
            bounded = stretched.sub_(self.mean[some]).div_(2 * self.scale[some]).tanh_()
            self.centre[some] = bounded.nanmean(0).nan_to_num_()
            variance[some] = bounded.sub_(self.centre[some]).nan_to_num_().square_().sum(0) / (len(bounded) - 1)
        # A gene whose rank hardly moves is mostly noise, so the cell state leans on it less.
        self.relevance = self.scale * (variance > 0)
        self.relevance[self.blueprint.expressed :] = 0
        self.relevance /= (self.relevance * variance).sum().clamp(min=1e-12)

    def activate_measured(self, expression: Tensor, features: slice = slice(0, None)) -> Tensor:
        """The activations, 0 where not measured. They are bounded, so that no outlier can take over a prediction."""
        scores = _stretch(expression[:, features], max(self.blueprint.expressed - features.start, 0))
        scores.sub_(self.mean[features]).div_(2 * self.scale[features])
        return scores.tanh_().sub_(self.centre[features]).nan_to_num_()

    def activate(self, expression: Tensor) -> Tensor:
        activations, first = self.activate_measured(expression), self.blueprint.expressed
        is_absent = expression[:, first:].isnan()
        if (lacking := is_absent.any(1)).any():
            inferred = self._likeness(activations[lacking]) @ self.precision @ self._anchor_genotype
            activations[lacking, first:] += inferred.masked_fill_(~is_absent[lacking], 0)
        return activations

    def _likeness(self, activations: Tensor) -> Tensor:
        return activations[:, : self.blueprint.expressed] @ self._anchor_activations.T

    @cached_property
    def _anchor_activations(self) -> Tensor:
        genes = slice(0, self.blueprint.expressed)
        return self.activate_measured(rows_of(self.screened, self.is_anchor), genes).mul_(self.relevance[genes])

    @cached_property
    def _through_anchors(self) -> Callable[[bytes], Tensor]:
        """The genes' weights for the bytes of the anchors'. A page asks for the same ones many times."""
        activations = self._anchor_activations
        return lru_cache(32)(lambda weights: torch.tensor(np.frombuffer(weights, np.float32)) @ activations)

    @cached_property
    def _anchor_genotype(self) -> Tensor:
        return self.activate_measured(rows_of(self.screened, self.is_anchor), slice(self.blueprint.expressed, None))

    def _by_gene(self, expression: Tensor) -> Tensor:
        """Activations as features × lines, kept while the caller keeps ``expression``: all targets share them."""
        if expression not in self._by_gene_of:
            by_gene, first = expression.new_empty(expression.shape[::-1]), self.blueprint.expressed
            for start in range(0, len(by_gene), FEATURES_AT_ONCE):
                some = slice(start, start + FEATURES_AT_ONCE)
                by_gene[some] = self.activate_measured(expression, some).T
            lacking = expression[:, first:].isnan().any(1)
            by_gene[first:, lacking] = self.activate(expression[lacking])[:, first:].T
            self._by_gene_of[expression] = by_gene
        return self._by_gene_of[expression]

    def used_features(self) -> Tensor:
        used = torch.arange(len(self.centre) + len(self.lineage_weight)) < self.blueprint.expressed
        used[self._weights.column] = True
        return used[: len(self.centre)]

    def restricted(self, blueprint: Blueprint, screened: Tensor, kept: Tensor) -> Network:
        others = kept.new_ones(len(blueprint.lineages) + len(blueprint.hierarchy))
        state, number = self.state_dict(), torch.cat([kept, others]).cumsum(0) - 1
        state |= {name: state[name][kept] for name in ("mean", "scale", "centre", "relevance")}
        state |= {name: number[state[name]] for name in ("cause_candidate", "weight_candidate", "weight_column")}
        if len(blueprint.features) == blueprint.expressed:
            state["precision"] = torch.zeros(0, 0)
        network = AdditiveNetwork(blueprint, screened)
        network.load_state_dict(state)
        return network

    def parameter_count(self) -> int:
        return super().parameter_count() + len(self._weights.value)

    def log_odds(self, expression: Tensor) -> Tensor:
        activations = self.activate(expression)
        likeness = self._likeness(activations)
        columns = torch.cat([activations, likeness @ self.lineage_weight.T], dim=1)
        return self.bias + likeness @ self.line_weight.T + self._weights.apply(columns, len(self.bias))

    def values(self, log_odds: Tensor, targets: slice = slice(None)) -> Tensor:
        intercept, rate, below, above, widening = self.value_line[targets].T
        value, width = intercept + rate * log_odds, interval_width(widening, log_odds - self.bias[targets])
        return torch.stack([value, value + below * width, value + above * width])

    def forward(self, expression: Tensor, target: int) -> Tensor:
        return self.bias[target] + self.weighted_sum(expression, self._feature_weights(target))

    def weighted_sum(self, expression: Tensor, feature_weights: Tensor) -> Tensor:
        return feature_weights @ self._by_gene(expression)

    def baseline(self, target: int) -> float:
        return float(self.bias[target])

    def contributions(self, expression: Tensor, target: int) -> Contributions:
        return Contributions(self._feature_weights(target), self._by_gene(expression))

    def link_contributions(self, expression: Tensor, target: int) -> Tensor:
        return self._by_gene(expression)[self.link_feature].mul_(self._link_weights(target)[:, None]).T

    def states(self, expression: Tensor, target: int, units: Tensor | None = None) -> Tensor:
        """Each pathway's units: each of its own genes' contribution, its share of each child's sum, and its sum."""
        on_features = self.wiring.unit_weights(self._link_weights(target), units)
        return torch.from_numpy(on_features @ self._by_gene(expression).numpy()).T

    def drivers(self, target: int) -> list[Driver]:
        causes, own = where(self._causes, self._causes.target == target), self._own(target)
        drivers = []
        for slot in causes.slot.unique():
            found, weights = where(causes, causes.slot == slot), where(own, own.slot == slot)
            order = found.probability.argsort(descending=True, stable=True)
            lead = where(weights, weights.candidate == found.candidate[order[0]])
            on_features = self._on_features(weights)
            drivers.append(
                Driver(
                    [
                        Cause(*self._name(int(found.candidate[place])), float(found.probability[place]))
                        for place in order
                    ],
                    dict(
                        zip(
                            (self._name(column)[1] for column in lead.column.tolist()), lead.value.tolist(), strict=True
                        )
                    ),
                    on_features,
                    self._on_links(weights, on_features),
                )
            )
        return drivers

    def _name(self, candidate: int) -> tuple[str, str]:
        features, lineages = self.blueprint.features, self.blueprint.lineages
        if candidate < len(features):
            return features[candidate]
        if (lineage := candidate - len(features)) < len(lineages):
            return LINEAGE, lineages[lineage]
        return PATHWAY, self.blueprint.hierarchy.ids[lineage - len(lineages)]

    def _own(self, target: int) -> Weights:
        return where(self._weights, self._weights.target == target)

    def _feature_weights(self, target: int) -> Tensor:
        """One target's whole weight on every feature."""
        return self._on_features(self._own(target), self.line_weight[target])

    def _link_weights(self, target: int) -> Tensor:
        return self._on_links(self._own(target), self._feature_weights(target))

    def _on_features(self, weights: Weights, on_lines: Tensor | float = 0.0) -> Tensor:
        features = len(self.centre)
        columns = self.centre.new_zeros(features + len(self.lineage_weight)).index_add_(
            0, weights.column, weights.value
        )
        on_lines = on_lines + columns[features:] @ self.lineage_weight
        if on_lines.any():
            columns[: self.blueprint.expressed] += self._through_anchors(on_lines.numpy().tobytes())
        return columns[:features]

    def _on_links(self, weights: Weights, on_features: Tensor) -> Tensor:
        """Share each gene's weight equally among its links; what it has from a pathway, among those under that one."""
        features, columns = len(self.centre), len(self.centre) + len(self.lineage_weight)
        links, rest = on_features.new_zeros(len(self.link_feature)), on_features.clone()
        for candidate in weights.candidate[weights.candidate >= columns].unique().tolist():
            own = self._on_features(where(weights, weights.candidate == candidate))
            under = torch.from_numpy(self.wiring.links_under(candidate - columns))
            genes = self.link_feature[under]
            links[under] += (own / genes.bincount(minlength=features))[genes]
            rest -= own
        return links + (rest / self.link_feature.bincount(minlength=features))[self.link_feature]
