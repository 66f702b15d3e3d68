"""How far a sample lies from the training lines. Neither measure is moved by replicates among those."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from biovnn_core.data.ranks import evenly
from biovnn_core.model.corrections.training_lines import TrainingLines, factors

MOST_GENES, FACTORS, COMPARED_LINES = 2000, 30, 100
# Any human cell, on any platform, correlates with some line at over this share of what two lines typically do.
FOREIGN_SHARE = 0.5
NOISE_MARGIN = 1.1


class _Limits(NamedTuple):
    """Over some genes: lines and the least correlation with them; the factors and the most that they leave."""

    lines: np.ndarray
    correlation: float
    basis: np.ndarray
    unexplained: float


class Distance:
    """Compares a sample with the training lines, over the genes that it has."""

    def __init__(self, lines: TrainingLines) -> None:
        self._lines, self._columns = lines, evenly(np.arange(len(lines.genes)), MOST_GENES)
        self._levels = evenly(lines.levels, COMPARED_LINES)[:, self._columns]
        self._activations = lines.activate(lines.levels[:, self._columns], self._columns)
        self._loadings = factors(self._activations, FACTORS)[0]
        self._limits = lru_cache(maxsize=8)(self._limits_over)

    def is_foreign(self, levels: np.ndarray) -> bool:
        """Whether one sample lacks even the order of high and low genes that all cells share."""
        levels = levels[self._columns]
        measured = ~np.isnan(levels)
        limits = self._limits(measured.tobytes())
        return bool((limits.lines @ _unit(levels[measured])).max() < limits.correlation)

    def noise(self, levels: np.ndarray) -> float:
        """The variance that no cell state explains in one sample, as a multiple of the most in a training line."""
        levels = levels[self._columns]
        measured = ~np.isnan(levels)
        limits, activations = self._limits(measured.tobytes()), self._lines.activate(levels, self._columns)
        return float(_unexplained(activations[None, measured], limits.basis)[0] / limits.unexplained)

    def _limits_over(self, pattern: bytes) -> _Limits:
        measured = np.frombuffer(pattern, bool)
        lines, basis = _unit(self._levels[:, measured]), np.linalg.qr(self._loadings[measured]).Q
        most = NOISE_MARGIN * _unexplained(self._activations[:, measured], basis).max()
        return _Limits(lines, FOREIGN_SHARE * np.median(lines @ lines.T), basis, max(most, 1e-6))


def _unit(rows: np.ndarray) -> np.ndarray:
    """Centred and scaled, so that products are correlations."""
    rows = rows - rows.mean(axis=-1, keepdims=True)
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9)


def _unexplained(activations: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return np.square(activations).sum(axis=1) - np.square(activations @ basis).sum(axis=1)
