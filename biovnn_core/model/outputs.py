"""Predicted values of a continuous outcome, such as gene effect or a drug's AUC, with their intervals."""

import numpy as np
import torch
from torch import Tensor

from biovnn_core.architectures.base import Network


def predict_values(networks: list[Network], inputs: Tensor) -> np.ndarray:
    """The value, and the low and high ends of its interval, each as rows × targets; NaN for a target without values."""
    return torch.stack([network.values(network.log_odds(inputs)) for network in networks]).mean(0).numpy()


def line_values(networks: list[Network], final: list[Network], folds: np.ndarray, inputs: Tensor) -> np.ndarray:
    """:func:`predict_values` for a model's own lines. One that a fold held out gets that fold's prediction."""
    folds = np.pad(folds, (0, len(inputs) - len(folds)), constant_values=-1)
    values = np.empty((3, len(inputs), len(networks[0].blueprint.targets)), np.float32)
    for fold in np.unique(folds):
        values[:, folds == fold] = predict_values([networks[fold]] if fold >= 0 else final, inputs[folds == fold])
    return values
