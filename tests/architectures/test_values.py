"""Continuous outcomes and drugs in the default network, on simulated lines whose causes are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import biovnn_core as biovnn
from biovnn_core.architectures.additive import fitting
from biovnn_core.data.outcomes import Outcome, drug_outcome
from biovnn_core.model.outputs import line_outputs


def z_score(values):
    return (values - values.mean()) / values.std()


@pytest.fixture(scope="module")
def both(cohort):
    """Gene effect in the first 150 lines, and drugs with gaps of their own in the last 200."""
    random, expression = np.random.default_rng(0), cohort.expression
    genes = list(expression.columns[:12])
    noise = random.normal(size=(260, 24))
    effect = (-0.4 - 0.2 * z_score(expression[genes]) + 0.2 * noise[:, :12]).iloc[:150]
    effect[genes[0]] -= 2
    auc = (0.8 + 0.1 * z_score(expression[genes]) + 0.05 * noise[:, 12:]).iloc[60:].add_prefix("Anti-")
    auc = auc.mask(random.random(auc.shape) < np.linspace(0, 0.5, 12))
    drugs = drug_outcome(auc.astype("float32"), "AUC", {f"Anti-{gene}": frozenset([gene]) for gene in genes})
    outcome = Outcome(effect.astype("float32"), "effect").joined(drugs)
    return biovnn.load(biovnn.save(biovnn.train(replace(cohort, dependency=outcome)), "both").name)


@pytest.fixture(scope="module", autouse=True)
def store_for_the_module(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BIOVNN_CACHE", str(tmp_path_factory.mktemp("values")))
        yield


def test_values_are_predicted_in_their_own_unit_with_intervals_that_cover(both):
    _, value, low, high = line_outputs(both.networks, both.final, both.folds, both.inputs, with_values=True)
    measured = both.measured.values
    assert len(both.targets) == 24
    assert ((measured - value).mean().abs() < 0.03).all()
    assert ((measured - value).std() < 0.9 * measured.std()).all()
    covered = ((measured >= low) & (measured <= high)).sum() / measured.count()
    assert covered.mean() == pytest.approx(0.8, abs=0.04)
    np.testing.assert_allclose(both.targets["interval_coverage"], covered)
    np.testing.assert_allclose(
        both.targets["pearson_r"], measured.corrwith(pd.DataFrame(value, measured.index, measured.columns)), atol=0.05
    )
    methods = both.evaluation.methods
    assert (
        methods.loc["model", ["pearson_r", "drug_pearson_r"]]
        > methods.loc["ridge", ["pearson_r", "drug_pearson_r"]] + 0.1
    ).all()


def test_probabilities_follow_the_values_and_a_gene_that_every_line_needs_is_still_ranked(both):
    calls, predicted = both.measured.calls, both.predictions
    assert ((calls - predicted).mean().abs() < 0.06).all()
    essential = both.targets.iloc[0]
    assert essential["dependent_share"] == 1
    assert essential["pearson_r"] > 0.5
    assert essential["pearson_q"] < 0.001


def test_a_drug_has_drivers_and_calls_like_a_gene(both):
    for drug, known in both.measured.drugs.items():
        [row] = biovnn.drivers(both, drug).query("probability >= 0.5").head(1).itertuples()
        assert ({row.id}, row.direction) == (known.genes, -1)
        values = both.measured.values[drug].dropna()
        assert (both.measured.calls[drug].dropna() == (values <= values.mean() - values.std())).all()
        assert "Measured AUC (sensitive at 0." in both.measured.label_of(drug)


def test_the_papers_network_refuses_drugs(both, cohort):
    with pytest.raises(biovnn.InputError, match="cannot take drugs"):
        biovnn.train(replace(cohort, dependency=both.dataset.screen), biovnn.Settings(architecture="paper"))


def test_fitting_makes_no_tensor_on_the_default_device(both, cohort, monkeypatch):
    """On a GPU such a tensor would be left on the CPU. Here the data stay on the CPU, and the default moves away."""
    fit = fitting.fit

    def fit_with_another_default(network, task):
        with torch.device("meta"):
            return fit(network, task)

    genotype = {"mutation": (cohort.expression.iloc[:200, :20] > 6).astype("float32")}
    typed, settings = replace(cohort, dependency=both.dataset.screen, genotype=genotype), biovnn.Settings(folds=1)
    expected = biovnn.train(typed, settings).predictions
    monkeypatch.setattr(fitting, "fit", fit_with_another_default)
    pd.testing.assert_frame_equal(biovnn.train(typed, settings).predictions, expected)


def test_intervals_widen_where_lines_respond(cohort):
    marker = z_score(cohort.expression.iloc[:, :20])
    noise = np.random.default_rng(0).normal(size=marker.shape)
    auc = (0.8 - 0.1 * marker + 0.04 * np.exp(marker / 2) * noise).add_prefix("Drug ").astype("float32")
    model = biovnn.train(replace(cohort, dependency=drug_outcome(auc, "AUC", {})), biovnn.Settings(folds=3))
    _, value, low, high = line_outputs(model.networks, model.final, model.folds, model.inputs, with_values=True)
    covered = model.measured.values.ge(low) & model.measured.values.le(high)
    responding = value < np.quantile(value, 0.2, axis=0)
    assert covered.to_numpy()[responding].mean() == pytest.approx(0.8, abs=0.07)
