import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from biovnn_core.numerics import ridge


def exact(features, penalty):
    return ridge.Precision(features @ features.T, penalty)


@pytest.mark.parametrize("precision", [exact, ridge.LowRankPrecision])
def test_missing_labels_are_as_if_those_lines_were_absent(precision):
    random = np.random.default_rng(0)
    features, labels = torch.tensor(random.normal(size=(30, 50))), torch.tensor(random.normal(size=(30, 4)))
    missing = torch.tensor(random.random((30, 4)) < [0, 0.2, 0.2, 0.8])
    weights = features.T @ precision(features, 7.0).solve(labels + 99 * missing, missing)
    for target, kept in enumerate(~missing.T):
        expected = Ridge(7.0, fit_intercept=False).fit(features[kept].numpy(), labels[kept, target].numpy()).coef_
        np.testing.assert_allclose(weights[:, target], expected, atol=1e-9)


def test_anchors_that_span_the_features_lose_nothing():
    features, labels, effects = (
        torch.tensor(np.random.default_rng(width).normal(size=(60, width))) for width in (8, 3, 2)
    )
    found = []
    for count in (60, 20):
        is_anchor = ridge.choose_anchors(features, count)
        assert is_anchor.sum() == count
        kernel = ridge.Kernel(features @ features[is_anchor].T, is_anchor)
        whitened = kernel.precision(2.0, scale=0.4, effects=effects).whiten(labels)
        found.append([kernel.likeness @ kernel.on_anchors(kernel.precision(2.0).solve(labels)), whitened.T @ whitened])
    torch.testing.assert_close(*found, atol=2e-3, rtol=0)
