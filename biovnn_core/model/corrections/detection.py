"""Tell tissue from a cell line, and estimate how much of it is stroma and immune cells.

Markers alone cannot: a leukaemia has the immune ones, and a sarcoma the fibroblast ones. Only a mixture has the
markers of different kinds of cell *together*. So a logistic regression on the markers, and on the lesser of pairs of
their means, is fitted to tell simulated tumours from the training lines and from pure stand-ins. It is fitted on the
markers that the sample has, so that a missing one is never read as high or low.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy

from biovnn_core.data.ranks import evenly
from biovnn_core.model.corrections.mixtures import KINDS, Mixer
from biovnn_core.model.corrections.training_lines import EXPRESSED_LEVEL, TrainingLines
from biovnn_core.reference import markers

IMMUNE = [markers.LEUKOCYTE, markers.T_CELL, markers.B_CELL, markers.MYELOID]
STROMA = [markers.FIBROBLAST, markers.ENDOTHELIAL]
CANCER = [markers.EPITHELIAL, markers.ADHERENT]
GROUPS = [*IMMUNE, *STROMA, *CANCER]
MIXTURES, PURE_CELLS, SHARES = 2000, 40, (0.05, 0.75)
FEWEST_MARKERS, BACKGROUND_GENES = 8, 400
# Above this level a marker is plainly there, and more of it says nothing new.
PRESENT_LEVEL = 3.0
PENALTY, NEWTON_STEPS = 1.0, 9
# Tissue has higher log-odds than every training line, unless one of those is itself plainly a mixture.
MARGIN, CUT_LIMITS = 1.0, (-1.0, 3.0)
PLAIN_MARGIN = 0.3
# Fewer lines than this show less of what a line can look like, so the margin grows.
ENOUGH_LINES = 600


class _Fit(NamedTuple):
    """For one set of markers: the regression, its cut, a limit for ``_blood_and_solid``, the share's weights."""

    weights: np.ndarray
    cut: float
    blood_and_solid: float
    share_weights: np.ndarray


class Detector:
    """Reads the infiltrate off a sample's markers."""

    def __init__(self, lines: TrainingLines) -> None:
        groups = np.array([lines.genes.isin(group) for group in GROUPS])
        self._columns = np.flatnonzero(groups.any(axis=0))
        self._groups = groups[:, self._columns]
        # A gene that most of this cohort's lines express marks nothing in it.
        self._telling = (lines.genes.isin(markers.INFILTRATE) & (lines.mean < EXPRESSED_LEVEL))[self._columns]
        background = evenly(np.flatnonzero(~groups.any(axis=0)), BACKGROUND_GENES)
        mixer = Mixer(lines, np.r_[self._columns, background])
        _, self._shares, mixtures = mixer.tumours(MIXTURES, *SHARES)
        cells = np.vstack([mixer.cells(kind, PURE_CELLS) for kind in KINDS if kind.raised != markers.ENDOTHELIAL])
        self._lines = lines.levels[:, self._columns]
        usual = np.sort(lines.levels[:, background]).mean(axis=0)
        self._mixtures, self._cells = (_as_ranked(tpm, usual) for tpm in (mixtures, cells))
        self._fitted = lru_cache(maxsize=64)(self._fit)

    def examine(self, levels: np.ndarray) -> tuple[bool, float]:
        """Whether one sample is tissue, and the infiltrate's share if so. NaN if it has too few markers to tell."""
        levels = levels[self._columns]
        measured = ~np.isnan(levels)
        if (measured & self._telling).sum() < FEWEST_MARKERS:
            return False, np.nan
        fit, means = self._fitted(measured.tobytes()), self._means(levels[None], measured)
        # The plainest mixtures, such as tumours full of macrophages, may lie beyond all that was simulated.
        plain = _blood_and_solid(means)[0] > fit.blood_and_solid
        tissue = plain or self._design(levels[None], measured)[0] @ fit.weights > fit.cut
        return bool(tissue), float(np.clip(means[0] @ fit.share_weights, 0.05, 0.95))

    def _fit(self, pattern: bytes) -> _Fit:
        measured = np.frombuffer(pattern, bool)
        design = self._design(np.vstack([self._mixtures, self._lines, self._cells]), measured)
        weights = _logistic(design, np.arange(len(design)) < MIXTURES)
        margin = MARGIN * max(ENOUGH_LINES / len(self._lines), 1) ** 0.5
        return _Fit(
            weights,
            np.clip((self._design(self._lines, measured) @ weights).max() + margin, *CUT_LIMITS),
            max(_blood_and_solid(self._means(self._lines, measured)).max() + PLAIN_MARGIN, PRESENT_LEVEL),
            np.linalg.lstsq(self._means(self._mixtures, measured), self._shares)[0],
        )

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


def _blood_and_solid(means: np.ndarray) -> np.ndarray:
    """The lesser of the means of the leukocytes' markers and of attached cells'."""
    return np.minimum(means[:, GROUPS.index(markers.LEUKOCYTE)], means[:, GROUPS.index(markers.ADHERENT)])


def _as_ranked(tpm: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The markers' levels as ranking all genes would give them, told from the background genes in the last columns."""
    levels, backgrounds = np.split(np.log2(tpm + 1), [tpm.shape[1] - len(usual)], axis=1)
    if not len(usual):
        return levels
    return np.array([np.interp(row, ordered, usual) for row, ordered in zip(levels, np.sort(backgrounds), strict=True)])


def _logistic(design: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Penalised weights; the last column is the constant. Importing scikit-learn takes longer than this does."""
    penalty = np.r_[np.full(design.shape[1] - 1, PENALTY), 1e-3]
    weights = np.zeros(design.shape[1])
    for _ in range(NEWTON_STEPS):
        fitted = scipy.special.expit(design @ weights)
        scaled = design * np.sqrt(fitted * (1 - fitted))[:, None]
        weights += np.linalg.solve(scaled.T @ scaled + np.diag(penalty), (labels - fitted) @ design - penalty * weights)
    return weights
