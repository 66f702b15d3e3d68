"""Planted mechanisms are found, and nothing is found where nothing was planted."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.decomposition import PCA

from biovnn_core.common.errors import InputError
from biovnn_core.common.settings import Settings
from biovnn_core.explain.held_out import held_out
from biovnn_core.explain.pathways import members
from biovnn_core.explain.ranking import rank_pathways
from biovnn_core.explain.separation import separation, separation_scan, specificity
from biovnn_core.explain.states import line_states, pathway_states, state_map
from biovnn_core.numerics.statistics import FDR
from biovnn_core.reference.hierarchy import ROOT
from biovnn_core.training.pipeline import train


def genes_with(simulation, *mechanisms):
    return simulation.truth.index[simulation.truth["mechanism"].isin(mechanisms)]


def test_planted_pathways_rank_first_and_separate_within_lineages(additive, simulation):
    places = []
    for gene, pathway in simulation.truth["pathway"].dropna().items():
        ranked = rank_pathways(additive, gene)
        places.append(ranked.index.get_loc(pathway))
        assert ranked.at[pathway, "q"] < 0.02
        assert ranked.at[pathway, "fold_agreement"] >= 0.8
        assert ranked.index[-1] == ROOT
        assert separation(additive, gene).at[pathway, "within_q"] < 0.01
    assert np.mean(np.array(places) < 5) >= 0.8


def test_a_lineage_effect_vanishes_within_lineages(additive, simulation):
    tests = [separation(additive, gene) for gene in genes_with(simulation, "lineage")]
    assert all(test.at[ROOT, "q"] < 1e-4 for test in tests)
    assert sum((test["within_q"] < FDR).sum() for test in tests) <= 1


def test_noise_gives_no_discoveries(model, simulation):
    genes = genes_with(simulation, "none", "common essential")
    found = [(analysis(model, gene)["q"] < FDR).any() for gene in genes for analysis in (rank_pathways, separation)]
    assert np.mean(found) <= 2 * FDR


def test_separation_on_one_split_is_the_papers_test(model):
    one = replace(model, networks=model.networks[:1])
    target, pathway = model.target_position("ITGAV"), model.hierarchy.pathways_of("ITGAV")[0]
    [fold] = held_out(one, target)
    network, inputs, dependent = fold.network, one.inputs[fold.rows], fold.dependent
    states = network.states(inputs, target)[:, network.unit_pathway == model.hierarchy.position[pathway]]
    scores = PCA(2).fit_transform(states.double().numpy())
    p = stats.mannwhitneyu(scores[dependent], scores[~dependent], use_continuity=False, method="asymptotic").pvalue
    assert separation(one, "ITGAV").at[pathway, "p"] == pytest.approx(stats.combine_pvalues(p).pvalue, rel=0.02)


def test_held_out_results_leave_out_the_lines_with_no_label(model):
    fold = next(
        fold for target in range(len(model.targets)) for fold in held_out(model, target) if not fold.labelled.all()
    )
    inputs, sets = model.inputs[fold.rows], members(model)
    weights, levels = fold.network.contributions(inputs, fold.target)
    plain = (levels.T * weights).numpy()
    np.testing.assert_allclose(fold.log_odds(), fold.network(inputs, fold.target), atol=1e-4)
    np.testing.assert_allclose(fold.sums(sets), plain @ sets.T, atol=1e-4)
    np.testing.assert_allclose(fold.covariance(fold.dependent), fold.dependent @ (plain - plain.mean(0)), atol=1e-4)
    np.testing.assert_allclose(np.abs(fold.sizes()), np.abs(plain).sum(0), atol=1e-4)


def test_aligned_folds_share_a_plot(additive, simulation):
    pathway = simulation.truth.at["ITGAV", "pathway"]
    table = pathway_states(additive, "ITGAV", pathway)
    assert set(table.index) == set(additive.measured.values["ITGAV"].dropna().index)
    folds = pd.Series(additive.folds, additive.measured.values.index)
    means = table.groupby([folds, "dependent"])["PC1"].mean().unstack()
    assert (means[True] > means[False]).all()


def test_a_line_has_one_state_in_every_view(model):
    pathways = model.hierarchy.pathways_of("ITGAV")
    heat = state_map(model, "ITGAV", pathways)
    line = heat.index[7]
    own = line_states(model, "ITGAV", model.profile(line)).iloc[:, 0]
    np.testing.assert_allclose(own[pathways], heat.loc[line, pathways].astype(float), atol=2e-3)
    alone = pathway_states(model, "ITGAV", pathways[0])
    assert alone.at[line, "PC1"] == pytest.approx(heat.at[line, pathways[0]], abs=1e-4)
    whole, some = separation(model, "ITGAV"), separation(model, "ITGAV", pathways=pathways[::-1])
    np.testing.assert_allclose(some["separation"], whole.loc[pathways[::-1], "separation"], rtol=0.01)


def test_the_mask_alone_passes_the_papers_test_but_not_ours():
    own = np.arange(300) < 20
    test = specificity(np.where(own, np.linspace(0.05, 0.95, 300), 1.0), own)
    assert test["paper_p"] < 1e-6
    assert test["p"] > 0.05


def test_the_scan_agrees_with_the_single_gene(model):
    tests, table = separation(model, "CDK4"), separation_scan(model)
    assert table.loc["CDK4", ["paper_p", "p"]].to_dict() == pytest.approx(
        specificity(tests["p"].to_numpy(), tests["own"].to_numpy())
    )


def test_seeds_agree_on_a_planted_pathway_and_not_on_noise(additive, cohort, simulation):
    seeds = [train(cohort, Settings(targets="all", seed=seed), device="cpu") for seed in (1, 2)]
    planted = rank_pathways(additive, "ITGAV", seeds=seeds)
    assert planted.at[simulation.truth.at["ITGAV", "pathway"], "seed_agreement"] == 1
    gene = genes_with(simulation, "none")[0]
    agreement = rank_pathways(additive, gene, seeds=seeds)["seed_agreement"]
    evidence = [rank_pathways(each, gene)["evidence"] for each in (additive, *seeds)]
    best = [set(each.index[each > each.iloc[len(agreement) // 20]]) for each in evidence]
    assert agreement.to_dict() == pytest.approx({key: np.mean([key in top for top in best]) for key in agreement.index})
    assert agreement.between(0.1, 0.9).any()


def test_results_are_kept_unchanged_and_go_with_their_model(additive):
    model = replace(additive)
    changed = rank_pathways(model, "ITGAV")
    changed["q"] = 0.0
    assert rank_pathways(model, "ITGAV")["q"].any()
    pathway_states(model, "ITGAV", ROOT)
    model = weakref.ref(model)
    gc.collect()
    assert model() is None


def test_a_dense_control_explains_nothing(dense):
    with pytest.raises(InputError, match="dense control"):
        separation(dense, "ITGAV")
