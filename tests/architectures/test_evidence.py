"""Bayes factors and weights against densities written out in full, and the search on labels with known causes."""

import numpy as np
import pytest
import torch
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

from biovnn_core.architectures.additive import evidence, sets
from biovnn_core.architectures.additive.evidence import COLUMN_VARIANCES, Evidence
from biovnn_core.architectures.additive.search import Search
from biovnn_core.architectures.additive.sets import SET_VARIANCES, WIDTHS
from biovnn_core.numerics.ridge import Precision

LINES, COLUMNS = 200, 400
SETS = [range(0, 5), range(5, 17), range(17, 45), range(5, 45), range(45, 53)]


def problem(seed=0):
    random = np.random.default_rng(seed)
    columns = random.normal(size=(LINES, COLUMNS)) * random.uniform(0.3, 1, COLUMNS)
    columns[:, 101] = columns[:, 100]
    columns -= columns.mean(0)
    members = torch.tensor([[*held, *[-1] * (WIDTHS[-1] - len(held))] for held in SETS])
    kernel = columns @ columns.T / COLUMNS
    found = Evidence(torch.tensor(columns).float(), Precision(torch.tensor(kernel).float(), 1.0), members)
    return found, columns / columns.std(0), kernel + np.eye(LINES), random


def slow(labels, scaled, background, variances):
    """The log Bayes factor and the weights, with the overall variance at its best value under each hypothesis."""

    def log_likelihood(covariance):
        return multivariate_normal(cov=covariance * (labels @ np.linalg.solve(covariance, labels) / LINES)).logpdf(
            labels
        )

    covariances = [background + variance * scaled @ scaled.T for variance in variances]
    factors = np.array([log_likelihood(covariance) for covariance in covariances]) - log_likelihood(background)
    weights = [
        v * scaled.T @ np.linalg.solve(covariance, labels) for v, covariance in zip(variances, covariances, strict=True)
    ]
    return logsumexp(factors) - np.log(len(factors)), softmax(factors) @ weights


@pytest.mark.parametrize("candidate", [60, COLUMNS, COLUMNS + 1, COLUMNS + 3])
def test_factors_and_weights_match_the_densities(candidate, monkeypatch):
    monkeypatch.setattr(evidence, "_allow_for_skewness", lambda z, _: z.square())
    monkeypatch.setattr(sets, "NOTABLE", -100)
    found, scaled, background, random = problem()
    labels = 0.4 * scaled[:, 60] + 0.15 * scaled[:, 5:17].sum(1) + 3 * random.normal(size=LINES) / 2
    given = torch.tensor(labels).float()[:, None]
    weighing = found.weigh(given, given.isnan(), torch.zeros(COLUMNS + len(SETS), 1))
    [[row, place]] = (weighing.shortlist == candidate).nonzero()
    held = [candidate] if candidate < COLUMNS else list(SETS[candidate - COLUMNS])
    variances = COLUMN_VARIANCES if candidate < COLUMNS else np.array(SET_VARIANCES) / len(held)
    factor, weights = slow(labels, scaled[:, held], background, variances)
    assert float(weighing.log_factors[row, place]) == pytest.approx(factor, abs=0.01)
    torch.testing.assert_close(found.log_factors(weighing, weighing.shortlist), weighing.log_factors, atol=1e-3, rtol=0)
    _, columns, values = found.weights(weighing, row[None], place[None])
    assert columns.tolist() == held
    np.testing.assert_allclose(values * found.deviation[columns], weights, atol=1e-4)


def causes(signal, *, missing=0.0, noise=1.0):
    """The sets of candidates that a search names for each slot, with their probabilities."""
    found, scaled, _, random = problem()
    labels = torch.tensor(signal(scaled) + noise * random.normal(size=LINES)).float()[:, None]
    gaps = torch.tensor(random.random((LINES, 1)) < missing)
    prior = torch.full((COLUMNS + len(SETS), 1), -7.0)
    table, _ = Search(found, (labels - labels.mean()).masked_fill(gaps, 0), gaps, lambda some: prior[:, some]).run(5)
    return {
        frozenset(table.candidate[table.slot == slot].tolist()): float(table.probability[table.slot == slot].sum())
        for slot in table.slot.unique()
    }


@pytest.mark.parametrize(
    ("signal", "expected"),
    [
        (lambda x: 0 * x[:, 0], []),
        (lambda x: x[:, 70] - x[:, 80], [{70}, {80}]),
        (lambda x: x[:, 100], [{100, 101}]),
        (lambda x: x[:, 70] + 0.35 * x[:, 5:17].sum(1), [{70}, {COLUMNS + 1}]),
        (lambda x: 0.35 * x[:, 5:45] @ np.resize([1, -1], 40), [{COLUMNS + 3}]),
        (lambda x: 0.8 * (x[:, 0] + x[:, 1]), [{0}, {1}]),
    ],
    ids=["nothing", "two genes", "identical columns", "gene and leaf", "parent", "two genes of a small set"],
)
@pytest.mark.parametrize("missing", [0, 0.15])
def test_the_causes_are_named_and_nothing_else(signal, expected, missing):
    found = causes(signal, missing=missing)
    assert {named for named, probability in found.items() if probability > 0.5} == set(map(frozenset, expected))


def test_a_perfect_predictor_is_the_one_cause():
    assert set(causes(lambda x: x[:, 100], noise=0)) == {frozenset({100, 101})}


def test_two_dependent_lines_in_a_group_of_three_are_not_overwhelming():
    columns, labels = torch.zeros(400, 1), torch.zeros(400, 1)
    columns[:3], labels[1:9] = 1, 1
    found = Evidence(columns - columns.mean(), Precision(torch.zeros(400, 400), 1.0), torch.zeros(0, WIDTHS[-1]).long())
    weighing = found.weigh(labels - labels.mean(), labels.isnan(), torch.zeros(1, 1))
    # Fisher's exact p is 0.001, where a normal approximation would give a log factor of 30.
    assert 1 < float(weighing.log_factors) < 5
