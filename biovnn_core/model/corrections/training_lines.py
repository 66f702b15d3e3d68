"""The training lines' expression, on the scales that the corrections work in."""

from functools import cached_property

import numpy as np
import pandas as pd
import torch

from biovnn_core.data.ranks import evenly, to_levels
from biovnn_core.numerics.subspace import leading_basis

MOST_LINES = 2000
EXPRESSED_LEVEL = 2.0


class TrainingLines:
    """Every line that a model has expression for, screened or not. No label is used.

    Parameters
    ----------
    percentiles
        Lines × genes.
    """

    def __init__(self, genes: list[str], percentiles: np.ndarray) -> None:
        self.genes = pd.Index(genes)
        self.percentiles = evenly(percentiles, MOST_LINES)
        self.levels = to_levels(self.percentiles)
        missing = np.isnan(self.levels)
        self.levels[missing] = 0
        self.mean = (self.levels.sum(axis=0) / (~missing).sum(axis=0).clip(min=1)).astype(np.float32)
        np.copyto(self.levels, self.mean, where=missing)
        self.deviation = self.levels.std(axis=0) + 1e-3

    def score(self, markers: list[str]) -> np.ndarray:
        """Each line's mean level of some genes; 0 where the model has none of them."""
        among = self.genes.isin(markers)
        return self.levels[:, among].sum(axis=1) / max(among.sum(), 1)

    def activate(self, levels: np.ndarray, columns: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Bounded z-scores with a training mean of zero, much as the default network sees genes."""
        return self._bounded(levels, columns) - self._centre[columns]

    def deactivate(self, activations: np.ndarray) -> np.ndarray:
        """The levels that have these activations."""
        return self.mean + 2 * self.deviation * np.arctanh((activations + self._centre).clip(-0.9999, 0.9999))

    def _bounded(self, levels: np.ndarray, columns: np.ndarray | slice) -> np.ndarray:
        return np.tanh((levels - self.mean[columns]) / (2 * self.deviation[columns]))

    @cached_property
    def _centre(self) -> np.ndarray:
        return self._bounded(self.levels, slice(None)).mean(axis=0)


def factors(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Centred rows as a few factors of unit variance: the loadings, columns × factors, and the variance left over."""
    count = max(min(count, len(rows) // 8, rows.shape[1] // 8), 1)
    table = torch.from_numpy(rows)
    loadings = (table.T @ leading_basis(table, count)).numpy() / len(rows) ** 0.5
    return loadings, np.maximum(np.square(rows).mean(axis=0) - np.square(loadings).sum(axis=1), 1e-4)
