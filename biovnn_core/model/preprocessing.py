"""The step between reading samples and predicting them, which is stored with a model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from biovnn_core.data.expression import read_expression
from biovnn_core.data.features import EXPRESSION, KINDS, Feature, Measurements
from biovnn_core.data.matrices import ReadReport
from biovnn_core.data.ranks import reference_lines
from biovnn_core.io.sources import Source


@dataclass(frozen=True, eq=False)
class Samples:
    """New samples, as they were measured and as a model's networks take them.

    Attributes
    ----------
    annotations
        What their files said about them besides the measurements, as text.
    coverage
        The share of the model's genes that each has.
    """

    measurements: Measurements
    annotations: pd.DataFrame
    inputs: Tensor
    coverage: pd.Series
    reports: list[ReadReport]


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """Puts each sample, on its own, on the scale of some training lines (``reference``, lines × features)."""

    features: list[Feature]
    reference: np.ndarray
    ranks: bool

    @classmethod
    def fit(cls, features: list[Feature], training: Measurements, *, ranks: bool) -> "Preprocessing":
        """The step for networks that are trained on these measurements."""
        return cls(features, reference_lines(_side_by_side(features, training)).copy(), ranks)

    def training_inputs(self, training: Measurements) -> Tensor:
        """The training lines' own inputs. They define the training unit, so only ranking changes them."""
        values = _side_by_side(self.features, training)
        return self._scale(values) if self.ranks else torch.from_numpy(values)

    def read(self, *sources: Source | pd.DataFrame) -> Samples:
        """Read and check new samples in any unit."""
        read = read_expression(*sources)
        measurements, names = {EXPRESSION: read.values}, read.values.index
        values = _side_by_side(self.features, measurements)
        for kind, columns in self._columns.items():
            KINDS[kind].check(pd.DataFrame(values[:, columns], names, copy=False))
        coverage = pd.Series((~np.isnan(values[:, self._columns[EXPRESSION]])).mean(axis=1), names)
        return Samples(measurements, pd.DataFrame(index=names), self._scale(values), coverage, read.reports)

    def _scale(self, values: np.ndarray) -> Tensor:
        for kind, columns in self._columns.items():
            values[:, columns] = KINDS[kind].scale(values[:, columns], self.reference[:, columns], self.ranks)
        return torch.from_numpy(values)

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
