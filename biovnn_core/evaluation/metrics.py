"""Accuracy of held-out predictions. ``labels`` are lines × targets: 1, 0, or NaN where missing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from biovnn_core.numerics.statistics import ranks

CURVE_POINTS = 200
CALIBRATION_BINS = 10
Z_95 = 1.96
CELLS_AT_ONCE = 2**21


@dataclass(frozen=True)
class GeneAuroc:
    """Each target's AUROC, each line's influence on it (DeLong), and its variance if predictions were noise."""

    value: np.ndarray
    influence: np.ndarray
    null_variance: np.ndarray

    @property
    def variance(self) -> np.ndarray:
        """The variance over samples of lines, for the networks as they were fitted."""
        return np.square(self.influence).sum(axis=0)


def gene_auroc(predicted: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> GeneAuroc:
    """Rank lines within each fold, and weight folds by their pairs of a dependent and a nondependent line.

    A constant prediction scores exactly 0.5. Joining folds before ranking would bias the score downwards.
    """
    won, rivals = np.zeros(labels.shape, np.float32), np.zeros(labels.shape, np.float32)
    null_variance = np.zeros(labels.shape[1])
    for fold in np.unique(folds):
        own = labels[folds == fold]
        cells = np.ix_(folds == fold, has_pairs := (own == 1).any(axis=0) & (own == 0).any(axis=0))
        scores, positive, negative = predicted[cells], own[:, has_pairs] == 1, own[:, has_pairs] == 0
        positives, negatives = positive.sum(axis=0), negative.sum(axis=0)
        overall, among_positive, among_negative = (
            ranks(np.where(kept, scores, np.inf)) for kept in (positive | negative, positive, negative)
        )
        won[cells] = positive * (overall - among_positive) + negative * (positives - overall + among_negative)
        rivals[cells] = positive * negatives + negative * positives
        null_variance[has_pairs] += positives * negatives * (positives + negatives + 1) / 12
    pairs = rivals.sum(axis=0, dtype=float) / 2
    pairs[pairs == 0] = np.nan
    value = won.sum(axis=0, dtype=float) / 2 / pairs
    return GeneAuroc(value, ((won - rivals * value) / pairs).astype(np.float32), null_variance / pairs**2)


def pearson(predicted: np.ndarray, measured: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each target's correlation within folds, so that a constant prediction scores 0."""
    tables = (pd.DataFrame(np.where(np.isnan(measured), np.nan, table), dtype=float) for table in (predicted, measured))
    first, second = ((table - table.groupby(folds).transform("mean")).fillna(0).to_numpy() for table in tables)
    size = np.linalg.norm(first, axis=0) * np.linalg.norm(second, axis=0)
    return (first * second).sum(axis=0) / size.clip(min=1e-6)


def gene_auprc(predicted: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each target's average precision over all held-out lines."""
    from scipy.stats import rankdata

    def of_targets(scores: np.ndarray, known: np.ndarray) -> np.ndarray:
        positive = known == 1
        # How many lines, and how many dependent ones, score at least as high as each line.
        above, found = (
            rankdata(np.where(kept, -scores, np.inf), "max", axis=0) for kept in (~np.isnan(known), positive)
        )
        return (positive * found / above).sum(axis=0) / np.where(positive.any(axis=0), positive.sum(axis=0), np.nan)

    parts = np.array_split(np.arange(labels.shape[1]), 1 + labels.size // CELLS_AT_ONCE)
    return np.concatenate([of_targets(predicted[:, some], labels[:, some]) for some in parts])


def interval(value: np.ndarray, variance: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A 95% interval for a score between 0 and 1, symmetric in log-odds. ``count`` is the rarer class's size."""
    # A perfect score on a few lines has no estimated variance, and yet is far from certain.
    margin = 0.5 / (count + 1)
    centre = np.clip(value, margin / 2, 1 - margin / 2)
    reach = Z_95 * np.sqrt(np.maximum(variance, margin**2 / 4)) / (centre * (1 - centre))
    low, high = (
        scipy.special.expit(scipy.special.logit(centre) - reach),
        scipy.special.expit(scipy.special.logit(centre) + reach),
    )
    return np.minimum(low, value), np.maximum(high, value)


def pooled(predicted: np.ndarray, labels: np.ndarray) -> tuple[dict[str, float], pd.DataFrame]:
    """AUROC, AUPRC and Brier score over all pairs, and the ROC, precision-recall and calibration curves."""
    known = ~np.isnan(labels)
    predicted, labels = predicted[known], labels[known]
    calibration, brier = _calibration(predicted, labels), float(np.square(predicted - labels).mean(dtype=float))
    fallout, recall, precision = _rates(predicted, labels)
    scores = {
        "pooled_auroc": float((steps := np.diff(fallout)) @ recall[1:] + steps @ recall[:-1]) / 2,
        "pooled_auprc": float(np.diff(recall) @ precision),
        "brier": brier,
    }
    shown = np.unique(np.searchsorted(recall + fallout, np.linspace(0, 2, CURVE_POINTS)).clip(max=len(precision)))
    curves = {
        "roc": pd.DataFrame({"x": fallout[shown], "y": recall[shown]}),
        "precision_recall": pd.DataFrame({"x": recall[shown[1:]], "y": precision[shown[1:] - 1]}),
        "calibration": calibration,
    }
    return scores, pd.concat([points.assign(curve=name) for name, points in curves.items()], ignore_index=True)


def _rates(predicted: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The false and the true positive rate from 0, and the precision, as the cut falls."""
    # Sorting each class apart is ten times quicker than scikit-learn's sorting of positions.
    classes, cuts = (np.sort(-predicted[labels == label]) for label in (0, 1)), np.unique(-predicted)
    cuts = np.insert(cuts, 0, -np.inf)
    false, true = (np.searchsorted(scores, cuts, "right") for scores in classes)
    with np.errstate(invalid="ignore"):
        return false / false[-1], true / true[-1], (true / (true + false))[1:]


def _calibration(predicted: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    bins = (predicted * CALIBRATION_BINS).astype(int).clip(max=CALIBRATION_BINS - 1)
    sums = pd.DataFrame({"x": np.bincount(bins, predicted), "y": np.bincount(bins, labels)})
    return sums.div(np.bincount(bins), axis="index").dropna()
