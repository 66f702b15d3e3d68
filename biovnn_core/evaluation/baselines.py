"""Simple predictors that a network has to beat. Each maps a split to predictions for its held-out lines."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from biovnn_core.numerics import ridge

# Multiples of the number of genes.
RIDGE_PENALTIES = (0.25, 0.5, 1, 2, 4, 8, 16, 64)
# A lineage's mean counts the overall mean as this many lines.
LINEAGE_SHRINKAGE = 3
FOREST_FEATURES = 1000
GENES_AT_ONCE = 1024


@dataclass(frozen=True)
class Split:
    """All lines' data, and which to fit on and which to predict.

    Attributes
    ----------
    expression
        Lines × all genes, as given.
    labels
        Lines × targets, the higher the more dependent.
    lineages
        A whole number for each line.
    own_column
        Each target's column in ``expression``, or -1.
    """

    expression: np.ndarray
    labels: Tensor
    lineages: Tensor
    own_column: Tensor
    training: Tensor
    held_out: Tensor

    @cached_property
    def rate(self) -> Tensor:
        """Each target's training mean."""
        labels = self.labels[self.training]
        return labels.nanmean(0).nan_to_num(float(labels.nanmean()))

    @cached_property
    def centred(self) -> Tensor:
        """Training labels less their mean."""
        return ridge.centre(self.labels[self.training])

    @cached_property
    def known(self) -> Tensor:
        """Which training labels exist."""
        return ~self.labels[self.training].isnan()

    def scores(self, genes: np.ndarray | slice) -> tuple[Tensor, Tensor]:
        """Some genes' z-scores in the training and the held-out lines, by the training lines' scale."""
        by_gene = self.expression.T[genes]
        training, held_out = (torch.from_numpy(by_gene.take(rows, 1)).T for rows in (self.training, self.held_out))
        mean = training.nanmean(0)
        training = training.sub_(mean).nan_to_num_()
        deviation = training.norm(dim=0) / len(training) ** 0.5
        deviation[deviation < 1e-5] = torch.inf
        return training.div_(deviation), held_out.sub_(mean).div_(deviation).nan_to_num_()


def gene_mean(split: Split) -> Tensor:
    """How often each gene is a dependency, with no regard to the line."""
    return split.rate.expand(len(split.held_out), -1)


def lineage_mean(split: Split) -> Tensor:
    """How often each gene is a dependency in the line's lineage."""
    member = torch.nn.functional.one_hot(split.lineages).float()
    fitted = member[split.training].T
    return split.rate + member[split.held_out] @ (
        fitted @ split.centred / (fitted @ split.known.float() + LINEAGE_SHRINKAGE)
    )


def own_expression(split: Split) -> Tensor:
    """A straight line through the gene's own expression; its mean where that was not measured."""
    training, held_out = (scores.mul_(split.own_column >= 0) for scores in split.scores(split.own_column.numpy()))
    slope = (training * split.centred).sum(0) / (training.square() * split.known).sum(0).clamp(min=1)
    return split.rate + held_out * slope


def tuned_ridge(split: Split) -> Tensor:
    """Ridge on all genes' z-scores, with the penalty that has the least leave-one-out error in training."""
    is_anchor, genes = ridge.choose_anchors(split.training), split.expression.shape[1]
    labels, known = (ridge.rows_of(table, is_anchor) for table in (split.centred, split.known))
    # The constant is an unpenalised intercept, without which leaving a line out would reveal its label.
    likeness, new_likeness = (torch.ones(len(rows), len(labels)) for rows in (split.training, split.held_out))
    for start in range(0, genes, GENES_AT_ONCE):
        training, held_out = split.scores(slice(start, start + GENES_AT_ONCE))
        anchors = ridge.rows_of(training, is_anchor)
        likeness.addmm_(training, anchors.T, alpha=1 / genes)
        new_likeness.addmm_(held_out, anchors.T, alpha=1 / genes)
    is_tuned = labels.any(0)
    labels, known = labels[:, is_tuned], known[:, is_tuned]

    def error(penalty: float) -> float:
        inverse = ridge.Precision(likeness[is_anchor], penalty).matrix
        return float((inverse / inverse.diagonal()[:, None] @ labels).mul_(known).norm())

    kernel = ridge.Kernel(likeness, is_anchor)
    weights = kernel.precision(min(RIDGE_PENALTIES, key=error)).solve(split.centred, ~split.known)
    return split.rate + new_likeness @ kernel.on_anchors(weights)


def forest(split: Split) -> Tensor:
    """DepMap's recipe: for each target, 100 trees of depth 8 on the 1,000 best-correlated genes."""
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.utils.parallel import Parallel, delayed

    training, held_out = split.scores(slice(None))
    best = (split.centred.T @ training).abs().topk(min(FOREST_FEATURES, training.shape[1]), dim=1).indices

    def grow(features: np.ndarray, labels: np.ndarray, new: np.ndarray) -> np.ndarray:
        if not len(labels):
            return np.zeros(len(new))
        trees = RandomForestRegressor(100, max_depth=8, min_samples_leaf=5, max_features="sqrt", random_state=0)
        return trees.fit(features, labels).predict(new)

    columns = Parallel(n_jobs=torch.get_num_threads())(
        delayed(grow)(training[:, genes][known].numpy(), labels[known].numpy(), held_out[:, genes].numpy())
        for genes, labels, known in zip(best, split.centred.T, split.known.T, strict=True)
    )
    return split.rate + torch.from_numpy(np.column_stack(columns)).float()


Baseline = Callable[[Split], Tensor]
ALWAYS: dict[str, Baseline] = {
    "gene_mean": gene_mean,
    "lineage_mean": lineage_mean,
    "own_expression": own_expression,
    "ridge": tuned_ridge,
}


def cross_validate(
    methods: dict[str, Baseline], expression: pd.DataFrame, labels: pd.DataFrame, lineages: pd.Series, folds: np.ndarray
) -> dict[str, np.ndarray]:
    """Each method's predictions for the lines that a fold holds out, which are those with a fold from 0 up."""
    data = (
        expression.to_numpy(np.float32),
        torch.from_numpy(np.array(labels, np.float32, order="C")),
        torch.tensor(pd.factorize(lineages, use_na_sentinel=False)[0]),
        torch.tensor(expression.columns.get_indexer(labels.columns)),
    )
    held_out = folds[folds >= 0]
    predicted = {name: np.zeros((len(held_out), labels.shape[1]), np.float32) for name in methods}
    for fold in np.unique(held_out):
        split = Split(*data, *(torch.from_numpy(np.flatnonzero(rows)) for rows in (folds != fold, folds == fold)))
        for name, method in methods.items():
            predicted[name][held_out == fold] = method(split).numpy()
    return predicted
