"""The one place that knows which class stands for each architecture."""

import numpy as np
from torch import Tensor

from biovnn_core.architectures.additive.network import AdditiveNetwork
from biovnn_core.architectures.base import Blueprint, Network
from biovnn_core.architectures.paper.dense import DenseNetwork
from biovnn_core.architectures.paper.network import PaperNetwork
from biovnn_core.common.settings import Settings
from biovnn_core.data.ranks import match_distribution


def build_network(blueprint: Blueprint, settings: Settings, screened: Tensor) -> Network:
    """An unfitted network. ``screened`` holds the inputs of all screened lines."""
    if settings.architecture == "additive":
        return AdditiveNetwork(blueprint, screened)
    return (PaperNetwork if settings.architecture == "paper" else DenseNetwork)(blueprint, settings)


def network_inputs(values: np.ndarray, training: np.ndarray, settings: Settings) -> np.ndarray:
    """Samples' features as the networks take them: by rank, so that the unit does not matter."""
    return match_distribution(values, training, as_percentiles=settings.architecture == "additive")
