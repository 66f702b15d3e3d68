"""The training lines' expression, on the scales that the corrections work in."""

from functools import cached_property, reduce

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
        # All is done a row at a time, which fits in the processor's cache and is three times as quick.
        self.levels = np.empty(self.percentiles.shape, np.float32)
        total, count = np.zeros((2, len(genes)), np.float32)
        for row, shares in zip(self.levels, self.percentiles, strict=True):
            row[:] = to_levels(shares)
            total += np.fmax(row, 0)
            count += ~np.isnan(row)
        self.mean, squares = total / count.clip(min=1), np.zeros_like(total)
        for row in self.levels:
            np.copyto(row, self.mean, where=np.isnan(row))
            squares += np.square(row - self.mean)
        self.deviation = np.sqrt(squares / len(self.levels)) + 1e-3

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
        return reduce(np.add, (self._bounded(row, slice(None)) for row in self.levels)) / len(self.levels)


def factors(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Centred rows as a few factors of unit variance: the loadings, columns × factors, and the variance left over."""
    count = max(min(count, len(rows) // 8, rows.shape[1] // 8), 1)
    table = torch.from_numpy(rows)
    loadings = (table.T @ leading_basis(table, count)).numpy() / len(rows) ** 0.5
    return loadings, np.maximum(np.square(rows).mean(axis=0) - np.square(loadings).sum(axis=1), 1e-4)
