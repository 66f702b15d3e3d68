from dataclasses import replace

import numpy as np
import pytest
import torch

from biovnn_core import views
from biovnn_core.architectures.additive.calibration import calibrate
from biovnn_core.common.errors import InputError
from biovnn_core.common.settings import Settings
from biovnn_core.data.outcomes import Outcome
from biovnn_core.evaluation.report import UNTESTED
from biovnn_core.model.dataset import SEEN
from biovnn_core.numerics import ridge
from biovnn_core.storage import store
from biovnn_core.training import fitting
from biovnn_core.training.pipeline import train


def with_labels(cohort, values):
    return replace(cohort, dependency=Outcome(values, "probability"))


def test_the_structure_earns_its_place_on_planted_pathways(additive, simulation):
    genes = additive.targets.join(simulation.truth)
    planted = genes.query("mechanism == 'pathway'")
    assert planted["auroc"].mean() > planted["ridge_auroc"].mean() + 0.08
    assert planted["beats_lineage"].all()
    assert not genes.query("mechanism == 'lineage'")["beats_lineage"].any()
    assert genes.query("mechanism in ['none', 'common essential']")["predictable"].sum() <= 1


def test_probabilities_are_calibrated(additive):
    points = additive.evaluation.curves.query("method == 'model' and curve == 'calibration'")
    assert len(points) == 10
    assert (points["x"] - points["y"]).abs().max() < 0.09


def test_a_fold_sees_neither_the_labels_nor_the_expression_of_its_held_out_lines(model, cohort):
    held_out = model.measured.values.index[model.folds == 0]
    labels, expression = cohort.dependency.values.copy(), cohort.expression.copy()
    labels.loc[held_out] = 1 - labels.loc[held_out]
    expression.loc[held_out[1:]] = expression.loc[held_out[1:]].to_numpy()[:, ::-1]
    again = train(replace(with_labels(cohort, labels), expression=expression), model.manifest.settings, device="cpu")
    np.testing.assert_allclose(again.predictions.loc[held_out[0]], model.predictions.loc[held_out[0]], atol=1e-6)
    assert not np.allclose(again.predictions.drop(held_out), model.predictions.drop(held_out), atol=1e-3)


def test_shuffled_labels_predict_nothing(cohort):
    values = cohort.dependency.values
    model = train(
        with_labels(cohort, values.sample(frac=1, random_state=0).set_axis(values.index)), Settings(targets="all")
    )
    np.testing.assert_allclose(model.evaluation.methods["per_gene_auroc"], 0.5, atol=0.035)
    assert not model.targets["predictable"].any()


def test_gaps_one_class_and_one_split(cohort):
    labels = cohort.dependency.values.assign(CDK4=0.0, CDK6=np.nan)
    labels.iloc[0, labels.columns.get_loc("CDK6")] = 1
    labels.iloc[::2, labels.columns.get_loc("ITGAV")] = np.nan
    gapped = cohort.expression.mask(np.random.default_rng(0).random(cohort.expression.shape) < 0.02)
    model = train(
        replace(with_labels(cohort, labels), expression=gapped), Settings(targets=("CDK4", "CDK6", "ITGAV"), folds=1)
    )
    assert np.isfinite(model.predictions).all(axis=None)
    assert model.predictions["CDK4"].max() < 0.02
    assert list(model.targets["verdict"][:2]) == [UNTESTED] * 2
    # Had the gaps been read as "not dependent", the mean would be half the true rate.
    assert model.predictions["ITGAV"].mean() == pytest.approx((labels["ITGAV"].dropna() >= 0.5).mean(), abs=0.07)
    assert (model.status == SEEN).sum() == pytest.approx(0.8 * len(labels), abs=3)


def test_a_target_with_two_dependent_lines_keeps_its_base_rate_and_changes_no_other(cohort):
    labels = cohort.dependency.values.assign(CDK4=0.0)
    labels.iloc[:2, labels.columns.get_loc("CDK4")] = 1
    both, alone = (
        train(with_labels(cohort, labels), Settings(targets=genes)) for genes in (("CDK4", "ITGAV"), ("ITGAV",))
    )
    np.testing.assert_allclose(both.predict(cohort.expression)["CDK4"], 2.5 / (len(labels) + 1), rtol=1e-4)
    np.testing.assert_allclose(both.predictions["ITGAV"], alone.predictions["ITGAV"], atol=1e-3)
    assert b"too few held-out lines" in views.reports.gene_report(both, "CDK4")


def test_with_fewer_anchors_than_lines_accuracy_holds_and_models_of_either_kind_open(
    genotyped, genotyped_simulation, monkeypatch
):
    store.save(genotyped, "exact")
    monkeypatch.setattr(ridge, "MOST_ANCHORS", 110)
    store.save(train(genotyped_simulation.cohort, genotyped.manifest.settings), "anchored")
    exact, anchored = store.load("exact"), store.load("anchored")
    assert anchored.refit.line_weight.shape[1] == 110
    np.testing.assert_allclose(anchored.evaluation.methods, exact.evaluation.methods, atol=0.02)
    samples = genotyped.expression.tail(20)
    np.testing.assert_allclose(exact.predict(samples), genotyped.predict(samples), atol=1e-6)
    assert (anchored.predict(samples) - exact.predict(samples)).abs().mean(axis=None) < 0.04


def test_folds_that_run_side_by_side_give_the_same_model(additive, cohort, monkeypatch):
    monkeypatch.setattr(fitting, "CORES", 1 if fitting.CORES > 1 else 3)
    again = train(cohort, additive.manifest.settings, device="cpu")
    np.testing.assert_allclose(again.predictions, additive.predictions, atol=2e-3)


def test_calibration_recovers_known_weights():
    generator = torch.Generator().manual_seed(0)
    scores = 0.2 * torch.randn(40, 2000, 2, generator=generator)
    truth = torch.tensor([4.0, 0.0])
    labels = torch.bernoulli((scores @ truth - 0.5).sigmoid(), generator=generator)
    weights, bias = calibrate(4 * scores, labels)
    weights *= 4
    torch.testing.assert_close(weights.mean(0), truth, atol=0.15, rtol=0)
    assert float(bias.mean()) == pytest.approx(-0.5, abs=0.03)


def test_an_unknown_device_is_refused(cohort):
    with pytest.raises(InputError, match="no device 'tpu'"):
        train(cohort, device="tpu")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_a_model_from_cuda_opens_on_the_cpu_and_agrees(model, cohort):
    store.save(train(cohort, model.manifest.settings, device="cuda"), "gpu")
    loaded = store.load("gpu")
    assert loaded.manifest.device == "cuda"
    # The paper's network draws other random numbers on a GPU, so only its mean difference can be small.
    tolerance = 0.005 if model.refit else 0.05
    assert (loaded.predict(cohort.expression) - model.predict(cohort.expression)).abs().mean(axis=None) < tolerance
