"""Put any sample on a model's scale by rank, so that its unit does not matter."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

REFERENCE_LINES = 32
# The usual log2(TPM+1) at some percentiles of a human transcriptome.
_PERCENTILES, _LEVELS = (0, 0.2, 0.5, 0.9, 0.99, 1), (0, 0.3, 2.4, 5.8, 8.5, 13)


def percentiles(values: np.ndarray) -> np.ndarray:
    """The share of a row's other measured genes that lie below each gene. NaN stays NaN.

    Ties take their lowest rank, so an unexpressed gene is 0 however many others are unexpressed.
    """
    result = np.full(values.shape, np.nan, dtype=np.float32)
    for row, out in zip(values, result, strict=True):
        measured = np.count_nonzero(~np.isnan(row))
        order = np.argsort(np.where(np.isnan(row), np.inf, row))[:measured]  # A NaN would slow the sort.
        ordered = row[order]
        starts = np.r_[0, np.flatnonzero(ordered[1:] > ordered[:-1]) + 1]
        out[order] = (starts / max(measured - 1, 1)).astype(np.float32).repeat(np.diff(starts, append=measured))
    return result


def to_levels(shares: np.ndarray) -> np.ndarray:
    """Percentiles as a rough log2(TPM+1), which lets samples of any unit be mixed, or divided by length."""
    return _through(shares, _PERCENTILES, _LEVELS, np.maximum)


def from_levels(levels: np.ndarray) -> np.ndarray:
    """The inverse of :func:`to_levels`."""
    return _through(levels, _LEVELS, _PERCENTILES, np.minimum)


def _through(values: np.ndarray, x: Sequence[float], y: Sequence[float], outer: np.ufunc) -> np.ndarray:
    """``np.interp`` for a curve that bends one way, as the ``outer`` of its straight pieces: five times as quick."""
    values = np.clip(values, x[0], x[-1], dtype=np.float32)
    pieces = ((values - x[at]) * ((y[at + 1] - y[at]) / (x[at + 1] - x[at])) + y[at] for at in range(len(x) - 1))
    return reduce(outer, pieces)


def evenly(rows: np.ndarray, most: int) -> np.ndarray:
    """Evenly spaced rows, no more than ``most``."""
    return rows[:: max(math.ceil(len(rows) / most), 1)]


def reference_lines(training: np.ndarray) -> np.ndarray:
    """The rows that stand for the training distribution."""
    return evenly(training, REFERENCE_LINES)


def match_distribution(values: np.ndarray, training: np.ndarray, as_percentiles: bool) -> np.ndarray:
    """Map each row of ``values``, on its own, onto the distribution that its measured genes have in training.

    Comparing like with like matters: a panel of highly expressed genes must not be spread over the whole range.

    Parameters
    ----------
    values, training
        Samples × genes, the same genes in both, with NaN where one was not measured.
    as_percentiles
        Give percentiles among all genes, not values in the training unit. A complete sample then gets its own
        percentiles, and nothing of ``training`` is used.
    """
    result = percentiles(values)
    missing = np.isnan(result)
    rows = np.flatnonzero(missing.any(axis=1) | (not as_percentiles))
    if not rows.size:
        return result
    reference = reference_lines(training)
    reference = percentiles(reference) if as_percentiles else reference
    order = np.argsort(reference, axis=None)[: np.count_nonzero(~np.isnan(reference))]
    pooled, pooled_gene = reference.ravel()[order], order % reference.shape[1]
    curve, curve_missing = pooled, np.zeros(values.shape[1], dtype=bool)
    for row in rows:
        measured = ~missing[row]
        if not np.array_equal(missing[row], curve_missing):
            curve, curve_missing = pooled[measured[pooled_gene]], missing[row]
        if curve.size:
            result[row, measured] = curve[np.rint(result[row, measured] * (curve.size - 1)).astype(np.intp)]
    return result
