"""From the parts' scores on inner folds to log-odds and, for a continuous outcome, to a value with an interval."""

from typing import NamedTuple

import torch
from torch import Tensor

from biovnn_core.architectures.additive.calibration import calibrate, logistic_gain
from biovnn_core.architectures.additive.network import interval_width
from biovnn_core.architectures.base import INTERVAL

# A driver must count for something, or its stated direction would not be the one that predicts.
LEAST_WEIGHT = 0.1
# Log-odds for each standard deviation of a value if its noise is logistic, and the least that is allowed.
USUAL_SLOPE, LEAST_SLOPE = 1.8, 0.1
# A target's own widening counts as much as its screen's once its squared standard scores sum to this.
WIDENING_PRIOR = 10.0


class Head(NamedTuple):
    """For each target: the parts' weights in its log-odds, its bias, and its row of the network's ``value_line``."""

    mix: Tensor
    bias: Tensor
    value_line: Tensor


def head_for_calls(scores: Tensor, calls: Tensor, sparse: int) -> Head:
    """Mix targets × lines × parts by logistic regression. The first ``sparse`` parts keep their sign."""
    gain = logistic_gain(calls)[:, None]
    mix, bias = calibrate(scores * gain[..., None], calls)
    mix[:, :sparse].clamp_(min=LEAST_WEIGHT)
    return Head(mix * gain, bias, bias.new_full((len(bias), 5), torch.nan))


def head_for_values(scores: Tensor, graded: Tensor, calls: Tensor, sparse: int) -> Head:
    """Mix the parts by linear regression on the values, and make the log-odds a straight line through the result.

    One set of weights then explains both. ``graded`` is the negated value, since low values are the dependent ones.
    """
    mean = graded.nanmean(1, keepdim=True).nan_to_num()
    deviation = (graded - mean).square().nanmean(1, keepdim=True).sqrt().nan_to_num().clamp(min=1e-6)
    standard, scores = (graded - mean) / deviation, scores / deviation[..., None]
    mix, offset = calibrate(scores, standard, linear=True)
    mix[:, :sparse].clamp_(min=LEAST_WEIGHT)
    predicted = scores @ mix[..., None]
    slope, bias = calibrate(USUAL_SLOPE * predicted, calls)
    slope = (USUAL_SLOPE * slope).clamp(min=LEAST_SLOPE)

    errors = (predicted[..., 0] + offset[:, None] - standard) * deviation
    widening = _widening(predicted[..., 0], errors) / slope
    errors /= interval_width(widening, slope * predicted[..., 0])
    ends = errors.nanquantile(errors.new_tensor([1 - INTERVAL, 1 + INTERVAL]) / 2, dim=1).T
    rate = -deviation / slope
    intercept = -mean - deviation * offset[:, None] - rate * bias[:, None]
    return Head(mix * slope / deviation, bias, torch.cat([intercept, rate, ends, widening], dim=1))


def _widening(predicted: Tensor, errors: Tensor) -> Tensor:
    """How errors grow with the predicted effect: lines that respond differ far more than those that do not."""
    size = errors.abs() / errors.abs().nanmean(1, keepdim=True).clamp(min=1e-12) - 1
    products, squares = ((predicted * each).nansum(1, keepdim=True) for each in (size, predicted * ~size.isnan()))
    common = products.sum() / (squares.sum() + WIDENING_PRIOR)
    return (products + WIDENING_PRIOR * common) / (squares + WIDENING_PRIOR)
