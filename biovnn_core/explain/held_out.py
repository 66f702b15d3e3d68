"""What each fold's network makes of the lines that it never saw."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
import torch
from torch import Tensor

from biovnn_core.architectures.base import Contributions, Network
from biovnn_core.explain.cache import cached_up_to
from biovnn_core.model.model import Model


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A fold's held-out lines that have a label for one target. Every result is for those lines alone.

    Attributes
    ----------
    inputs, labelled
        All of the fold's lines, so that targets share the network's work on them, and which have a label.
    rows, dependent
        The labelled lines' positions in the model, and their labels.
    """

    network: Network
    target: int
    inputs: Tensor
    labelled: np.ndarray
    rows: np.ndarray
    dependent: np.ndarray

    @property
    def has_both_classes(self) -> bool:
        """Whether its lines can be told apart at all."""
        return bool(self.dependent.any() and not self.dependent.all())

    def log_odds(self) -> Tensor:
        """The prediction."""
        return self.network(self.inputs, self.target)[self.labelled]

    def weighted_sum(self, feature_weights: Tensor) -> Tensor:
        """A driver's part of it."""
        return self.network.weighted_sum(self.inputs, feature_weights)[self.labelled]

    def states(self, units: Tensor) -> Tensor:
        """Lines × units."""
        states = self.network.states(self.inputs, self.target, units)
        return states if self.labelled.all() else torch.from_numpy(states.T.numpy().compress(self.labelled, axis=1)).T

    @cached_property
    def contributions(self) -> Contributions:
        """Those of all the fold's lines."""
        return self.network.contributions(self.inputs, self.target)

    def covariance(self, scores: np.ndarray) -> np.ndarray:
        """By feature, the sum over the lines of its contribution times a score less the mean score."""
        padded = np.zeros(len(self.labelled), np.float32)
        padded[self.labelled] = scores - scores.mean()
        weights, levels = self.contributions
        return (weights * (levels @ torch.from_numpy(padded))).numpy()

    def sums(self, sets: scipy.sparse.csr_array) -> np.ndarray:
        """Lines × sets: the summed contribution of the features that each row marks, among the first ones."""
        weights, levels = (each.numpy()[: sets.shape[1]] for each in self.contributions)
        weighted = scipy.sparse.csr_array((sets.data * weights[sets.indices], sets.indices, sets.indptr), sets.shape)
        return (weighted @ levels).T[self.labelled]

    def sizes(self) -> np.ndarray:
        """By feature, the sum of its absolute contributions, signed by the way that it moves the prediction."""
        weights, levels = self.contributions
        labelled = torch.from_numpy(self.labelled).float()
        return (weights * torch.cat([some.abs() @ labelled for some in levels.split(1024)])).numpy()


@cached_up_to(3)
def held_out(model: Model, target: int) -> list[HeldOut]:
    """The folds that hold out any line with a label for a target."""
    model.require_pathways()
    labels, folds = model.measured.calls.to_numpy()[:, target], []
    for fold, network in enumerate(model.networks):
        rows = np.flatnonzero(model.folds == fold)
        if (labelled := ~np.isnan(labels[rows])).any():
            dependent = labels[rows[labelled]] == 1
            folds.append(HeldOut(network, target, model.inputs_of(rows), labelled, rows[labelled], dependent))
    return folds
