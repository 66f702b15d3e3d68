"""Counts grow with a gene's length, and TPM does not.

Over the genes that cell lines express, weighted by how steady each is::

    level = a + b × training mean + slope × log2(length)

The slope is near 0 in the training unit, and near 0.7 in counts, CPM and their transforms. Counts of 3' ends have
none. It needs no knowledge of the unit, and no other sample.
"""

import numpy as np

from biovnn_core.data.ranks import evenly, percentiles
from biovnn_core.model.corrections.training_lines import EXPRESSED_LEVEL, TrainingLines
from biovnn_core.reference.lengths import gene_lengths

MOST_GENES, FEWEST_GENES = 3000, 30
# Library preparation gives cell lines in TPM slopes of their own. A bias lies beyond the training lines' slopes,
# taken to reach at least the first of each pair, and at most the second.
UPPER_LIMITS, LOWER_LIMITS = (0.3, 0.42), (0.5, 0.8)
STANDARD_ERRORS = 3
SLOPE_OF_COUNTS = 0.7
# Ranks and inexact lengths flatten the measured slope, so removing it takes a little more.
ATTENUATION = 0.83
# The isoform that a sample expresses may be longer or shorter than the embedded one. In a gene that hardly varies
# between lines, that error (in log2) would pass for a large change, so such a gene is drawn towards its mean.
LENGTH_ERROR = 0.4


class LengthBias:
    """Measures and removes a sample's trend with gene length, against the training lines."""

    def __init__(self, lines: TrainingLines) -> None:
        lengths = np.log2(gene_lengths().reindex(lines.genes).to_numpy(np.float32))
        self._columns = evenly(np.flatnonzero((lines.mean > EXPRESSED_LEVEL) & ~np.isnan(lengths)), MOST_GENES)
        self._lengths = np.nan_to_num(lengths - np.log2(gene_lengths().median()))
        variance, self._mean = lines.deviation**2, lines.mean
        self._reliability = np.where(lines.mean > EXPRESSED_LEVEL, variance / (variance + LENGTH_ERROR**2), 1)
        self._weights = 1 / np.sqrt(variance[self._columns] + 0.1)
        self._design = np.c_[np.ones(len(lengths)), lines.mean, self._lengths][self._columns] * self._weights[:, None]
        own = (lines.levels[:, self._columns] * self._weights) @ np.linalg.pinv(self._design)[2]
        self._limits = -np.clip(0.01 - own.min(), *LOWER_LIMITS), np.clip(own.max() + 0.01, *UPPER_LIMITS)

    def slope(self, levels: np.ndarray) -> float:
        """One sample's slope, or 0 if a training line could have it."""
        values = levels[self._columns] * self._weights
        measured = ~np.isnan(values)
        if measured.sum() < FEWEST_GENES:
            return 0.0
        design, values = self._design[measured], values[measured]
        inverse = np.linalg.pinv(design.T @ design)
        fitted = inverse @ (values @ design)
        slope, error = float(fitted[2]), (values - design @ fitted).std() * inverse[2, 2] ** 0.5
        if self._limits[0] <= slope <= self._limits[1] or abs(slope) < STANDARD_ERRORS * error:
            return 0.0
        return slope

    def remove(self, levels: np.ndarray, slope: float) -> np.ndarray:
        """One sample's levels without that slope."""
        measured = ~np.isnan(levels)
        divided = (np.exp2(levels) - 1) / np.exp2(slope / ATTENUATION * self._lengths)
        places = np.rint(percentiles(divided[None, measured])[0] * (measured.sum() - 1)).astype(np.intp)
        result = levels.copy()
        result[measured] = np.sort(levels[measured])[places]
        return self._mean + self._reliability * (result - self._mean)
