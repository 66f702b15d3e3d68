"""What networks predict: probabilities, and for a continuous outcome such as gene effect, values with intervals."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from biovnn_core.architectures.base import Network

SAMPLES_AT_ONCE = 1024


def mean_probability(networks: list[Network], inputs: Tensor) -> np.ndarray:
    """The probabilities that go with the networks' mean log-odds, rows × targets."""
    return torch.cat([_log_odds(networks, rows).sigmoid() for rows in inputs.split(SAMPLES_AT_ONCE)]).numpy()


def predict_values(networks: list[Network], inputs: Tensor) -> np.ndarray:
    """The value, and the low and high ends of its interval, each as rows × targets; NaN for a target without values."""
    return torch.cat(
        [_values(networks, _log_odds(networks, rows)) for rows in inputs.split(SAMPLES_AT_ONCE)], 1
    ).numpy()


def line_outputs(
    networks: list[Network], final: list[Network], folds: np.ndarray, inputs: Tensor, *, with_values: bool
) -> np.ndarray:
    """A model's own lines' probabilities and, if asked for, what :func:`predict_values` gives, along a first axis."""
    outputs = np.empty((4 if with_values else 1, len(inputs), len(networks[0].blueprint.targets)), np.float32)
    for speakers, rows in who_predicts(networks, final, folds, len(inputs)):
        log_odds = _log_odds(speakers, inputs[rows])
        outputs[0, rows] = log_odds.sigmoid()
        if with_values:
            outputs[1:, rows] = _values(speakers, log_odds)
    return outputs


def who_predicts(
    networks: list[Network], final: list[Network], folds: np.ndarray, lines: int
) -> Iterator[tuple[list[Network], np.ndarray]]:
    """A model's own lines, some at a time, with their networks: the fold that held them out, or else the final ones."""
    folds = np.pad(folds, (0, lines - len(folds)), constant_values=-1)
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        for start in range(0, len(rows), SAMPLES_AT_ONCE):
            yield [networks[fold]] if fold >= 0 else final, rows[start : start + SAMPLES_AT_ONCE]


def _log_odds(networks: list[Network], inputs: Tensor) -> Tensor:
    return torch.stack([network.log_odds(inputs) for network in networks]).mean(0)


def _values(networks: list[Network], log_odds: Tensor) -> Tensor:
    # Only an architecture that refits has values, so one network speaks.
    return networks[0].values(log_odds)
