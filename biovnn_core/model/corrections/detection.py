"""Tell tissue from a cell line, and estimate how much of it is stroma and immune cells.

Markers alone cannot: a leukaemia has the immune ones, and a sarcoma the fibroblast ones. Only a mixture has the
markers of different kinds of cell *together*. So a logistic regression on the markers, and on the lesser of pairs of
their means, is fitted to tell simulated tumours from the training lines and from pure stand-ins. It is fitted on the
markers that the sample has, so that a missing one is never read as high or low.
"""

from functools import lru_cache

import numpy as np
from scipy.special import expit

from biovnn_core.model.corrections.mixtures import KINDS, Mixer
from biovnn_core.model.corrections.training_lines import EXPRESSED_LEVEL, TrainingLines
from biovnn_core.reference import markers

IMMUNE = [markers.LEUKOCYTE, markers.T_CELL, markers.B_CELL, markers.MYELOID]
STROMA = [markers.FIBROBLAST, markers.ENDOTHELIAL]
CANCER = [markers.EPITHELIAL, markers.ADHERENT]
MIXTURES, PURE_CELLS, SHARES = 1200, 40, (0.1, 0.8)
FEWEST_MARKERS = 8
# Above this level a marker is plainly there, and more of it says nothing new.
PRESENT_LEVEL = 3.0
PENALTY, NEWTON_STEPS = 1.0, 9
# Tissue has higher log-odds than every training line, unless one of those is itself plainly a mixture.
MARGIN, CUT_LIMITS = 1.0, (-1.0, 3.0)


class Detector:
    """Reads the infiltrate off a sample's markers."""

    def __init__(self, lines: TrainingLines) -> None:
        groups = np.array([lines.genes.isin(group) for group in [*IMMUNE, *STROMA, *CANCER]])
        self._columns = np.flatnonzero(groups.any(axis=0))
        self._groups = groups[:, self._columns]
        # A gene that most of this cohort's lines express marks nothing in it.
        self._telling = (lines.genes.isin(markers.INFILTRATE) & (lines.mean < EXPRESSED_LEVEL))[self._columns]
        mixer = Mixer(lines, self._columns)
        _, self._shares, mixtures = mixer.tumours(MIXTURES, *SHARES)
        cells = np.vstack([mixer.cells(kind, PURE_CELLS) for kind in KINDS])
        self._lines = lines.levels[:, self._columns]
        self._mixtures, self._cells = np.log2(mixtures + 1), np.log2(cells + 1)
        self._fitted = lru_cache(maxsize=64)(self._fit)

    def examine(self, levels: np.ndarray) -> tuple[bool, float]:
        """Whether one sample is tissue, and the infiltrate's share if so. NaN if it has too few markers to tell."""
        levels = levels[self._columns]
        measured = ~np.isnan(levels)
        if (measured & self._telling).sum() < FEWEST_MARKERS:
            return False, np.nan
        weights, cut, share_weights = self._fitted(measured.tobytes())
        tissue = self._design(levels[None], measured)[0] @ weights > cut
        return bool(tissue), float(np.clip(self._means(levels[None], measured)[0] @ share_weights, 0.05, 0.95))

    def _fit(self, pattern: bytes) -> tuple[np.ndarray, float, np.ndarray]:
        measured = np.frombuffer(pattern, bool)
        design = self._design(np.vstack([self._mixtures, self._lines, self._cells]), measured)
        weights = _logistic(design, np.arange(len(design)) < MIXTURES)
        cut = np.clip((self._design(self._lines, measured) @ weights).max() + MARGIN, *CUT_LIMITS)
        return weights, cut, np.linalg.lstsq(self._means(self._mixtures, measured), self._shares)[0]

    def _means(self, levels: np.ndarray, measured: np.ndarray) -> np.ndarray:
        """Each group's mean level, then a constant."""
        groups = self._groups[:, measured]
        return np.c_[levels[:, measured] @ (groups.T / groups.sum(axis=1).clip(min=1)), np.ones(len(levels))]

    def _design(self, levels: np.ndarray, measured: np.ndarray) -> np.ndarray:
        means = self._means(levels, measured)
        immune, stroma, cancer, _ = np.split(means, np.cumsum([len(IMMUNE), len(STROMA), len(CANCER)]), axis=1)
        together = [
            np.minimum(one[:, :, None], other[:, None, :]).reshape(len(levels), -1)
            for one, other in [(immune, stroma), (immune, cancer), (stroma, cancer)]
        ]
        return np.hstack([np.minimum(levels[:, measured], PRESENT_LEVEL), *together, means])


def _logistic(design: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Penalised weights; the last column is the constant. Importing scikit-learn takes longer than this does."""
    penalty = np.r_[np.full(design.shape[1] - 1, PENALTY), 1e-3]
    weights = np.zeros(design.shape[1])
    for _ in range(NEWTON_STEPS):
        fitted = expit(design @ weights)
        scaled = design * np.sqrt(fitted * (1 - fitted))[:, None]
        weights += np.linalg.solve(scaled.T @ scaled + np.diag(penalty), (labels - fitted) @ design - penalty * weights)
    return weights
