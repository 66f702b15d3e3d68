import numpy as np
import pytest
from scipy.special import logit

from biovnn_core.explain.contributions import explain_prediction
from biovnn_core.explain.features import expression_against_dependency, feature_importance
from biovnn_core.explain.lines import lines_to_test, ranked_dependencies
from biovnn_core.explain.neighbours import nearest_lines, resemblance
from biovnn_core.reference.hierarchy import ROOT


@pytest.mark.parametrize("row", [0, 1, -1])
def test_contributions_sum_to_the_prediction_that_is_shown(model, row):
    line = model.lines.index[row]
    explanation = explain_prediction(model, "ITGAV", model.profile(line))
    shown = logit(float(model.predictions.at[line, "ITGAV"]))
    for total in (
        explanation.log_odds,
        explanation.table()["contribution"].sum(),
        explanation.genes()["contribution"].sum(),
    ):
        assert total == pytest.approx(shown, abs=1e-4)
    assert explanation.baseline + explanation.pathways.at[ROOT, "total"] == pytest.approx(shown, abs=1e-4)


def test_a_new_sample_is_explained_like_a_line(model, cohort):
    samples = model.read_samples(cohort.expression.head(2))
    name = cohort.expression.index[1]
    explanation = explain_prediction(model, "CDK4", model.profile(name, samples))
    assert explanation.log_odds == pytest.approx(logit(float(model.predict(samples).at[name, "CDK4"])), abs=1e-4)


def test_a_planted_biomarker_comes_first(additive, simulation):
    gene = simulation.truth.query("mechanism == 'own expression'").index[0]
    assert feature_importance(additive, gene).iloc[0].name == gene
    assert feature_importance(additive, gene).at[gene, "direction"] == 1
    table = expression_against_dependency(additive, gene, gene.lower())
    assert table["expression"].corr(table["measured"]) > 0.7


def test_common_essentials_are_flagged_and_do_not_lead(additive, simulation):
    ranked = ranked_dependencies(additive, additive.profile(additive.lines.index[-1]))
    essentials = set(simulation.truth.query("mechanism == 'common essential'").index)
    assert set(ranked.index[ranked["common_essential"]]) == essentials
    assert ranked.index[0] not in essentials
    assert ranked.at["ITGAV", "druggable"]


def test_lines_to_test_are_those_without_a_label(model):
    gene = model.measured.values.isna().sum().idxmax()
    table = lines_to_test(model, gene)
    assert set(table.index) == set(model.lines.index) - set(model.measured.values[gene].dropna().index)
    assert table["predicted"].is_monotonic_decreasing
    assert (table["spread"] > 0).all()


def test_a_line_is_nearest_to_itself_and_a_scrambled_one_is_unlike_training(model, cohort):
    table = cohort.expression.head(2).copy()
    table.iloc[1] = np.random.default_rng(0).permutation(table.iloc[1])
    samples = model.read_samples(table)
    assert list(resemblance(model, samples)["unlike"]) == [False, True]
    nearest = nearest_lines(model, model.profile(table.index[0], samples), ["ITGAV"])
    assert nearest.index[0] == table.index[0]
    assert nearest["ITGAV"].iloc[0] == model.measured.values["ITGAV"].iloc[0]
