"""The step between reading samples and predicting them, which is stored with a model."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from biovnn_core.common.threads import CORES, share_out
from biovnn_core.data.expression import Expression
from biovnn_core.data.features import EXPRESSION, KINDS, Feature, Measurements
from biovnn_core.data.ranks import match_distribution, percentiles, reference_lines
from biovnn_core.data.read_reports import ReadReport
from biovnn_core.model.corrections.corrector import Corrector, Finding, Overrule

# More samples than this are worth sharing among the cores.
FEW_SAMPLES = 50


@dataclass(frozen=True, eq=False)
class Samples:
    """New samples, as they were measured and as a model's networks take them.

    Attributes
    ----------
    annotations
        What their files said about them besides the measurements, as text.
    coverage
        The share of the model's genes that each has.
    findings
        By sample, what was found and allowed for: ``length_slope``, ``tissue``, ``infiltrate``, ``confidence`` and
        ``unlike``. docs/tumours.md explains them.
    overrule
        What the user said in place of that.
    notes
        How their genotype was read.
    """

    measurements: Measurements
    annotations: pd.DataFrame
    inputs: Tensor
    coverage: pd.Series
    reports: list[ReadReport]
    findings: pd.DataFrame
    overrule: Overrule
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """Puts each sample, on its own, on the scale of some training lines (``reference``, lines × features)."""

    features: list[Feature]
    reference: np.ndarray
    ranks: bool

    @classmethod
    def fit(cls, features: list[Feature], training: Measurements, *, ranks: bool) -> Preprocessing:
        """The step for networks that are trained on these measurements."""
        lines = reference_lines(training[EXPRESSION].index.to_numpy())
        return cls(
            features, _side_by_side(features, {kind: table.reindex(lines) for kind, table in training.items()}), ranks
        )

    def training_inputs(self, training: Measurements) -> Tensor:
        """The training lines' own inputs. They define the training unit, so only ranking changes them."""
        values = _side_by_side(self.features, training)
        return self._scale(values) if self.ranks else torch.from_numpy(values)

    def corrector(self, inputs: Tensor) -> Corrector:
        """The corrections that go with these training lines' inputs."""
        values = inputs.numpy()[:, self._columns[EXPRESSION]]
        return Corrector(self.genes, values if self.ranks else percentiles(values))

    def prepare(self, read: Expression, genotype: Measurements, corrector: Corrector, overrule: Overrule) -> Samples:
        """Check new samples in any unit, scale them, and correct each for what is found in it."""
        measurements, names, genes = {EXPRESSION: read.values, **genotype}, read.values.index, self._columns[EXPRESSION]
        values = _side_by_side(self.features, measurements)
        for kind, columns in self._columns.items():
            KINDS[kind].check(pd.DataFrame(values[:, columns], names, copy=False))
        coverage = pd.Series((~np.isnan(values[:, genes])).mean(axis=1), names)
        reference = self.reference[:, genes]
        ranked = None if self.ranks else match_distribution(values[:, genes], reference, as_percentiles=True)
        inputs = self._scale(values)

        def correct(row: int) -> Finding:
            corrected, finding = corrector.correct(values[row, genes] if ranked is None else ranked[row], overrule)
            if finding.changes:
                values[row, genes] = corrected if self.ranks else np.interp(corrected, *self._quantiles)
            return finding

        # The first goes alone, so that whatever it has to fit for all of them can use every core.
        findings = [correct(0), *share_out(correct, range(1, len(values)), CORES if len(values) > FEW_SAMPLES else 1)]
        found = pd.DataFrame(findings, names, Finding._fields)
        return Samples(measurements, read.annotations, inputs, coverage, read.reports, found, overrule)

    @cached_property
    def genes(self) -> list[str]:
        """The genes whose expression is a feature. They are the first features."""
        return [name for _, name in self.features[self._columns[EXPRESSION]]]

    def _scale(self, values: np.ndarray) -> Tensor:
        for kind, columns in self._columns.items():
            values[:, columns] = KINDS[kind].scale(values[:, columns], self.reference[:, columns], self.ranks)
        return torch.from_numpy(values)

    @cached_property
    def _quantiles(self) -> tuple[np.ndarray, np.ndarray]:
        """Percentiles, and the expression that they stand for in the training unit."""
        shares = np.linspace(0, 1, len(self.genes))
        return shares, np.nanquantile(self.reference[:, self._columns[EXPRESSION]], shares)

    @cached_property
    def _columns(self) -> dict[str, slice]:
        return _columns(self.features)


def _columns(features: list[Feature]) -> dict[str, slice]:
    """Each kind's features stand together."""
    kinds = [feature.kind for feature in features]
    return {kind: slice(start := kinds.index(kind), start + kinds.count(kind)) for kind in dict.fromkeys(kinds)}


def _side_by_side(features: list[Feature], measurements: Measurements) -> np.ndarray:
    """Samples × features, with NaN for whatever was not measured."""
    samples = measurements[EXPRESSION].index
    values = np.full((len(samples), len(features)), np.nan, np.float32)
    for kind, columns in _columns(features).items():
        if kind in measurements:
            values[:, columns] = measurements[kind].reindex(samples, columns=[name for _, name in features[columns]])
    return values
