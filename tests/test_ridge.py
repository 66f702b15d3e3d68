import numpy as np
import torch
from sklearn.linear_model import Ridge

from biovnn_core.numerics import ridge


def test_missing_labels_are_as_if_those_lines_were_absent():
    random = np.random.default_rng(0)
    features, labels = torch.tensor(random.normal(size=(30, 50))), torch.tensor(random.normal(size=(30, 4)))
    missing = torch.tensor(random.random((30, 4)) < [0, 0.2, 0.2, 0.8])
    weights = features.T @ ridge.Precision(features @ features.T, 7.0).solve(labels + 99 * missing, missing)
    for target, kept in enumerate(~missing.T):
        expected = Ridge(7.0, fit_intercept=False).fit(features[kept].numpy(), labels[kept, target].numpy()).coef_
        np.testing.assert_allclose(weights[:, target], expected, atol=1e-9)
