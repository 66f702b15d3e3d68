import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import special, stats

from biovnn_core.numerics.statistics import fisher_p, greater_p, held_out_p, q_values, rank_sum, ranks, z_scores

quick = settings(derandomize=True, database=None, max_examples=60, deadline=None)


@quick
@given(
    arrays(
        np.float32,
        array_shapes(min_dims=2, max_dims=2, max_side=12),
        elements=st.sampled_from([-1, 0, 0.5, 2, 3, np.inf]),
    )
)
def test_ranks_match_scipy(values):
    np.testing.assert_array_equal(ranks(values), stats.rankdata(values, axis=0))


@quick
@given(st.lists(st.floats(0, 1), max_size=30))
def test_q_values_match_scipy_and_skip_missing(p):
    q = q_values([np.nan, *p])
    assert np.isnan(q[0])
    np.testing.assert_allclose(q[1:], stats.false_discovery_control(p), atol=1e-12)


def test_rank_sum_is_mann_whitney():
    random = np.random.default_rng(0)
    values, group = random.integers(8, size=(40, 6)).astype(float), random.random(40) < 0.3
    p = 2 * special.ndtr(-abs(z_scores(*rank_sum(ranks(values), group))))
    expected = stats.mannwhitneyu(values[group], values[~group], use_continuity=False, method="asymptotic").pvalue
    np.testing.assert_allclose(p, expected, rtol=1e-4)


def test_a_group_is_greater_only_where_there_is_something_to_compare():
    values = np.arange(20.0)
    assert greater_p(values, values > 12) < 0.001 < 0.999 < greater_p(values, values < 7)
    assert greater_p(values, values < 0) == greater_p(np.ones(20), values < 7) == 1


def test_a_difference_between_strata_counts_for_nothing():
    random = np.random.default_rng(0)
    strata = np.repeat([0, 1], 100)
    values, group = (
        ranks(3 * strata[:, None] + random.normal(size=(200, 400))),
        random.random(200) < 0.2 + 0.6 * strata,
    )
    assert z_scores(*rank_sum(values, group)).mean() > 5
    within = z_scores(*rank_sum(values, group, strata))
    assert abs(within.mean()) < 0.15
    assert within.std() == pytest.approx(1, abs=0.12)


def test_cross_validated_statistics_need_the_doubled_variance():
    random = np.random.default_rng(0)
    features, folds = random.normal(size=(100, 300)), np.arange(100) % 5
    kernel = features @ features.T * (folds[:, None] != folds)
    sums = []
    for _ in range(1500):
        labels = random.random(100) < 0.5
        scores = ranks((kernel @ (labels - 0.5)).reshape(20, 5))
        sums.append(np.sum([rank_sum(scores[:, [fold]], labels[folds == fold]) for fold in range(5)], axis=0)[:, 0])
    statistic, variance = np.transpose(sums)
    assert (held_out_p(statistic, variance, folds=1) < 0.05).mean() > 0.09
    assert (held_out_p(statistic, variance, folds=5) < 0.05).mean() < 0.065


@quick
@given(st.lists(st.tuples(*[st.integers(0, 12) | st.integers(0, 400)] * 4), min_size=1, max_size=8))
def test_fisher_p_matches_scipy(tables):
    hits, misses, other_hits, other_misses = np.transpose(tables)
    expected = [stats.fisher_exact(np.reshape(table, (2, 2))).pvalue for table in tables]
    np.testing.assert_allclose(
        fisher_p(hits, hits + misses, other_hits, other_hits + other_misses), expected, rtol=1e-7
    )
