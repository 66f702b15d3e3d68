import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import rankdata

from biovnn_core.data.ranks import match_distribution, percentiles


@settings(derandomize=True, database=None, deadline=None)
@given(arrays(np.float32, (3, 9), elements=st.sampled_from([0, 1, 2.5, 7, np.nan])))
def test_percentiles_are_lowest_ranks_among_the_measured(values):
    measured = (~np.isnan(values)).sum(axis=1, keepdims=True)
    expected = (rankdata(values, "min", axis=1, nan_policy="omit") - 1) / (measured - 1).clip(min=1)
    np.testing.assert_allclose(percentiles(values), expected, atol=1e-6)


def test_a_sample_in_another_unit_gets_the_training_values_back():
    line = np.random.default_rng(0).gamma(2, size=200).astype(np.float32)
    training = np.tile(line, (50, 1))
    sample = np.where(line > 1, 2**line, np.nan)[None]
    np.testing.assert_allclose(
        match_distribution(sample, training, as_percentiles=False)[0], np.where(line > 1, line, np.nan)
    )
