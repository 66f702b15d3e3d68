"""The answer to "why", as a biologist reads it: sentences, waterfalls, states and plain tests of each feature."""

import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logit

import biovnn_core as biovnn
from biovnn_core import views
from biovnn_core.data.features import COPY_NUMBER, MUTATION, TRAIT
from biovnn_core.data.outcomes import Outcome
from biovnn_core.explain.random_sets import among_random_sets
from biovnn_core.explain.states import state_axes
from biovnn_core.explain.wording import accuracy_sentence
from biovnn_core.reference.hierarchy import ROOT, Hierarchy


@pytest.fixture(scope="module")
def typed(cohort):
    """A target for each kind of cause. The first 20 lines have no mutations measured."""
    random, lines, expression = np.random.default_rng(0), cohort.expression.index, cohort.expression
    mutations = pd.DataFrame(random.random((len(lines), 2)) < 0.3, lines, ["KRAS", "CDK4"])
    segment = pd.Series(0.3 - random.exponential(0.4, len(lines)), lines)
    traits = pd.DataFrame({"MSI": random.random(len(lines)) < 0.25}, lines)
    skin = cohort.lines["lineage"] == "Skin"
    signals = {
        "KRAS": mutations["KRAS"],
        "VPS4A": segment < -0.2,
        "WRN": traits["MSI"] ^ (np.arange(len(lines)) % 20 == 0),
        "CDK4": expression["CDK6"] < expression["CDK6"].quantile(0.3),
        "BRAF": skin | (random.random(len(lines)) < 0.05),
        "MYC": random.random(len(lines)) < 0.3,
    }
    genotype = {
        MUTATION: mutations[20:],
        COPY_NUMBER: pd.DataFrame({"SMAD4": segment, "VPS4B": segment}),
        TRAIT: traits,
    }
    calls = Outcome(pd.DataFrame(signals).loc[cohort.dependency.values.index].astype("float32"), "call")
    genotype = {kind: table.astype("float32") for kind, table in genotype.items()}
    return biovnn.train(replace(cohort, dependency=calls, genotype=genotype), biovnn.Settings(targets="all"))


@pytest.mark.parametrize(
    ("gene", "words", "plotted"),
    [
        ("CDK4", "Lines depend on CDK4 when CDK6 is low", "CDK6 expression"),
        ("KRAS", "Lines depend on KRAS when KRAS is mutated", "KRAS mutation"),
        ("VPS4A", "Lines depend on VPS4A when VPS4B has lost copies", "VPS4B copy number"),
        ("WRN", "Lines depend on WRN when MSI is present", "MSI"),
        ("BRAF", "like that of Skin lines. Nothing beyond lineage", "Skin lineage"),
    ],
)
def test_each_kind_of_driver_has_its_sentence_and_its_plot(typed, gene, words, plotted):
    assert words in biovnn.answer(typed, gene)
    assert views.drivers.plots(typed, gene)[0].title == f"{plotted} against {gene} dependency"
    assert words in biovnn.gene_report(typed, gene).decode()


def test_a_line_without_genotype_is_never_shown_as_wild_type(typed):
    unmeasured = typed.dataset.measurements[MUTATION].reindex(typed.lines.index)["KRAS"].isna()
    assert not unmeasured[views.genes.expression(typed, "KRAS", "kras  Mutation").table.index].any()
    explanation = biovnn.explain_prediction(typed, "KRAS", typed.profile(unmeasured.idxmax()))
    assert "KRAS mutation: not measured, inferred" in set(explanation.table()["name"])
    assert explanation.genes().at["KRAS mutation", "inferred"]
    mutant = typed.dataset.measurements[MUTATION]["KRAS"].idxmax()
    assert "KRAS is mutated" in set(biovnn.explain_prediction(typed, "KRAS", typed.profile(mutant)).table()["name"])


def test_a_driver_that_most_folds_missed_is_only_a_may(typed):
    networks = [copy.copy(network) for network in typed.networks]
    for network in networks[:3]:
        network.drivers = lambda target: []
    assert "Lines may depend on it when CDK6 is low" in biovnn.answer(replace(typed, networks=networks), "CDK4")


def test_noise_has_no_answer_and_no_pathway_passes(typed):
    assert "No driver of MYC dependency stands out" in biovnn.answer(typed, "MYC")
    assert views.pathways.ranking(typed, "MYC").caption.startswith("No pathway passes")
    assert views.reactions.candidates(typed, "MYC").table.empty


def test_the_verdict_is_graded_and_says_when_it_rests_on_one_lineage(typed):
    lines = biovnn.line_predictions(typed, "BRAF").query("measured == 1 and lineage != 'Skin'")
    assert "The accuracy rests on Skin" in accuracy_sentence(typed, "BRAF")
    assert f"{(lines['predicted'] >= 0.5).sum()} of {len(lines)} elsewhere" in accuracy_sentence(typed, "BRAF")
    assert "high accuracy" in accuracy_sentence(typed, "CDK4")
    assert "Within lineages" in accuracy_sentence(typed, "CDK4")
    assert "rests on" not in accuracy_sentence(typed, "CDK4")
    weak = replace(typed, evaluation=replace(typed.evaluation, genes=typed.evaluation.genes.assign(auroc=0.58)))
    assert "only weakly" in accuracy_sentence(weak, "CDK4")


def test_a_pathway_driver_is_plotted_by_held_out_scores(additive):
    [chart, *_] = views.drivers.plots(additive, "ITGAV")
    line = chart.table.index[0]
    steps = biovnn.explain_prediction(additive, "ITGAV", additive.profile(line)).open().parts
    assert chart.table.at[line, "score"] == pytest.approx(steps["contribution"].iloc[0], abs=1e-4)


def test_every_bar_opens_to_the_total_that_it_showed(model):
    line = model.lines.index[0]
    explanation = biovnn.explain_prediction(model, "ITGAV", model.profile(line))
    total = logit(float(model.predictions.at[line, "ITGAV"])) - explanation.baseline
    bars, opened = [((), total)], set()
    for path, shown in bars:
        steps = explanation.open(path).steps
        assert steps["contribution"].sum() == pytest.approx(shown, abs=1e-4)
        new = steps[steps["opens"] & ~steps.index.isin(opened)]
        opened.update(new.index)
        bars += [((*path, key), size) for key, size in new["contribution"].items()]
    assert "others" in opened
    assert any(len(model.hierarchy.parents.get(key, ())) > 1 for key in opened)
    with pytest.raises(biovnn.InputError, match="no part 'nonesuch'"):
        explanation.open(["nonesuch"])


def test_a_waterfall_names_the_drivers_before_the_cell_state(typed):
    line = typed.expression["CDK6"][: len(typed.folds)].idxmin()
    table = views.samples.why(typed, typed.profile(line), "CDK4").table
    assert list(table["name"].iloc[[0, 1, -1]]) == ["Baseline", "CDK6 is low", "Cell state"]
    genes = biovnn.explain_prediction(typed, "CDK4", typed.profile(line)).genes()
    assert genes.at["CDK6", "driver"] == "CDK6 is low"


def test_pathways_with_one_cause_share_a_bar_that_names_its_genes(additive):
    chart = views.pathways.ranking(additive, "ITGAV")
    bars, labels, best = chart.figure.data[0], chart.figure.data[-1], chart.table.iloc[0]
    folded = chart.table.query("same_cause_as == @best.name and q < 0.1")
    assert len(folded)
    assert not set(folded.index) & set(bars.customdata)
    assert labels.text[0] == f" {best['leading_genes'].replace(';', ', ')} (+{len(folded)})"


def test_only_the_planted_pathway_beats_random_genes(additive, simulation):
    planted, hierarchy = simulation.truth.at["ITGAV", "pathway"], additive.hierarchy
    assert views.pathways.states(additive, "ITGAV", planted).caption.startswith("Better than")
    apart = [key for key in hierarchy.ids if not hierarchy.genes[key] & hierarchy.genes[planted]][::4]
    standings = filter(None, (among_random_sets(additive, "ITGAV", key) for key in apart))
    assert np.mean([standing.whole.stands_out for standing in standings]) < 0.15
    assert among_random_sets(additive, "ITGAV", ROOT) is None
    acting = set(additive.reactions.query("reaction_id == 'SIM-ITGAV'")["gene"])
    first, second = state_axes(additive, "ITGAV", planted)
    assert set(first.features) <= acting
    assert 0 < second.share < first.share < 1 - second.share


def test_a_state_of_one_dimension_gets_two_density_curves(cohort):
    idle = ["SMARCA2", "KRAS", "WRN", "VPS4A", "PAX8"]
    expression = cohort.expression.drop(columns=idle, errors="ignore")
    sets = {
        "alone": ["CDK6", *idle],
        "rest": expression.columns[:80],
    }
    reference = replace(cohort.reference, hierarchy=Hierarchy.build(sets))
    low = cohort.expression["CDK6"].loc[cohort.dependency.values.index].rank(pct=True) < 0.3
    calls = Outcome(pd.DataFrame(dict.fromkeys(idle, low)).astype("float32"), "call")
    model = biovnn.train(
        replace(cohort, expression=expression, reference=reference, dependency=calls),
        biovnn.Settings(targets="all", folds=2),
    )
    chart = views.pathways.states(model, "SMARCA2", "alone")
    assert [trace.name for trace in chart.figure.data[:2]] == ["Nondependent: density", "Dependent: density"]
    assert chart.figure.layout.xaxis.title.text == "PC1 (100% of variance): −CDK6"
    assert "only through CDK6" in chart.caption


def test_a_pathway_that_only_mirrors_a_driver_mutation_does_not_pass(cohort, simulation):
    genes = cohort.expression.columns.intersection(
        list(cohort.reference.hierarchy.genes[simulation.truth.at["ITGAV", "pathway"]])
    )
    level = cohort.expression[genes].sum(axis=1)
    mutated = (level > level.median()).to_frame("KRAS").astype("float32")
    calls = mutated.loc[cohort.dependency.values.index]
    calls = calls.mask(np.random.default_rng(0).random(calls.shape) < 0.1, 1 - calls)
    typed = replace(cohort, dependency=Outcome(calls, "call"), genotype={MUTATION: mutated})
    with_it, without = (
        biovnn.train(each, biovnn.Settings(targets="all")) for each in (typed, replace(typed, genotype={}))
    )
    assert biovnn.rank_pathways(without, "KRAS")["q"].min() < 0.05
    assert biovnn.rank_pathways(with_it, "KRAS")["q"].min() > 0.1


def test_features_alone_agree_with_scipy_and_a_lineage_marker_fails_within_lineages(typed):
    tests, calls = biovnn.feature_tests(typed, "BRAF"), typed.measured.calls["BRAF"]
    marker = tests.iloc[0]
    values = typed.expression[marker.name][calls.index]
    test = stats.mannwhitneyu(values[calls == 1], values[calls == 0], use_continuity=False)
    assert marker["auroc"] == pytest.approx(test.statistic / calls.sum() / (1 - calls).sum())
    assert marker["p"] == pytest.approx(test.pvalue, rel=0.01)
    assert marker["effect"] == pytest.approx(values.groupby(calls).mean().diff().iloc[1] / values.std(), abs=1e-4)
    assert marker["q"] < 1e-3 < 0.1 < marker["within_q"]
    mutation = biovnn.feature_tests(typed, "KRAS").loc["KRAS mutation"]
    assert (mutation["auroc"], mutation["within_auroc"]) == (1, 1)
    assert mutation["lines"] == typed.dataset.measurements[MUTATION]["KRAS"].reindex(calls.index).count()
    assert mutation["within_q"] < 1e-10
