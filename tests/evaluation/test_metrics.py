import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from biovnn_core.evaluation.metrics import gene_auprc, gene_auroc, interval, pooled
from biovnn_core.evaluation.report import UNTESTED, evaluate

FOLDS = np.arange(120) % 3


@pytest.fixture
def data():
    random = np.random.default_rng(0)
    labels = (random.random((120, 5)) < 0.3).astype(float)
    predicted = (0.2 * labels + 0.8 * random.random(labels.shape)).round(1)
    return predicted, np.where(random.random(labels.shape) < 0.1, np.nan, labels)


def test_gene_auroc_weights_folds_by_their_pairs(data):
    predicted, labels = data
    for gene, found in enumerate(gene_auroc(predicted, labels, FOLDS).value):
        rows = [(fold == FOLDS) & ~np.isnan(labels[:, gene]) for fold in range(3)]
        scores = [metrics.roc_auc_score(labels[kept, gene], predicted[kept, gene]) for kept in rows]
        pairs = [labels[kept, gene].sum() * (1 - labels[kept, gene]).sum() for kept in rows]
        assert found == pytest.approx(np.average(scores, weights=pairs))
    assert (gene_auroc(np.broadcast_to(FOLDS[:, None], labels.shape), labels, FOLDS).value == 0.5).all()


def test_auprc_and_pooled_scores_match_scikit_learn(data):
    predicted, labels = data
    known = ~np.isnan(labels)
    expected = [
        metrics.average_precision_score(y[kept], x[kept])
        for x, y, kept in zip(predicted.T, labels.T, known.T, strict=True)
    ]
    np.testing.assert_allclose(gene_auprc(predicted, labels), expected, rtol=1e-5)
    functions = {
        "pooled_auroc": metrics.roc_auc_score,
        "pooled_auprc": metrics.average_precision_score,
        "brier": metrics.brier_score_loss,
    }
    assert pooled(predicted, labels)[0] == pytest.approx(
        {name: score(labels[known], predicted[known]) for name, score in functions.items()}
    )


def test_intervals_cover_the_true_auroc():
    random = np.random.default_rng(0)
    labels = (random.random((120, 1500)) < 0.3).astype(float)
    auroc = gene_auroc(labels + random.normal(size=labels.shape), labels, FOLDS)
    low, high = interval(auroc.value, auroc.variance, labels.sum(axis=0))
    assert ((low < 0.7602) & (high > 0.7602)).mean() == pytest.approx(0.95, abs=0.02)


def test_a_gene_with_one_class_gets_no_verdict_and_a_small_cohort_says_so(data):
    predicted, labels = data
    labels[:, 0] = 0
    table = pd.DataFrame(labels[:60])
    evaluation = evaluate(
        {"model": predicted[:60], "lineage_mean": predicted[60:]}, table, FOLDS[:60], table, np.ones(60, bool)
    )
    assert evaluation.genes["verdict"].iloc[0] == UNTESTED
    assert "too small" in evaluation.scope
