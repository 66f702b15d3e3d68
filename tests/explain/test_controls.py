from dataclasses import replace

import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

from biovnn_core.common.errors import InputError
from biovnn_core.common.settings import Settings
from biovnn_core.data.outcomes import Outcome
from biovnn_core.datasets.demo import simulate
from biovnn_core.explain import controls
from biovnn_core.explain.dense import gene_clusters, weight_distribution
from biovnn_core.training.pipeline import train
from tests.conftest import small_reference


def test_a_later_release_is_scored_on_new_patients_alone(cohort, additive):
    labels = cohort.dependency.values
    model = train(replace(cohort, dependency=Outcome(labels.iloc[:141], "probability")), Settings(folds=2))
    assert cohort.lines["patient"].iloc[140] == cohort.lines["patient"].iloc[141]
    evaluation, folds = controls.later_release(model, 2**cohort.expression, labels)
    assert (evaluation.genes["dependent"] + evaluation.genes["nondependent"]).max() == len(labels) - 142
    scores = evaluation.methods["per_gene_auroc"]
    assert scores["model"] > scores["ridge"] > scores["gene_mean"] == 0.5
    assert (folds["per_gene_auroc"] > 0.6).all()
    with pytest.raises(InputError, match="0 lines that are new"):
        controls.later_release(model, cohort.expression, labels.iloc[:141])
    with pytest.raises(InputError, match="other screened lines"):
        controls.shared_calls(model, [additive])


def test_random_groups_lose_on_planted_pathways(additive, paper, cohort):
    random = replace(train(cohort, additive.manifest.settings.model_copy(update={"shuffle": 1.0})), name="random")
    table = controls.compare_folds(pd.concat(map(controls.fold_scores, [additive, random])))
    assert table["per_gene_auroc"].is_monotonic_decreasing
    assert table.at["random", "per_gene_auroc_p"] < 0.1
    assert "different folds" in " ".join(controls.caveats([additive, paper], controls.shared_calls(additive, [paper])))
    with pytest.raises(InputError, match="held out other lines"):
        controls.shared_calls(additive, [train(cohort, Settings(targets=("ITGAV", "CDK4"), folds=1))])


def test_dense_weights_that_follow_a_pathway_are_recognised(dense, paper, cohort):
    assert dense.manifest.parameters > 5 * paper.manifest.parameters
    assert gene_clusters(dense)["significant"].sum() <= 1
    taught = train(cohort, dense.manifest.settings.model_copy(update={"folds": 1}), device="cpu")
    pathway = dense.hierarchy.pathways_of("ITGAV")[0]
    members = torch.tensor([gene in dense.hierarchy.genes[pathway] for gene in dense.blueprint.genes])
    taught.networks[0].input_weights()[:, members] = 1.0
    assert gene_clusters(taught).iloc[0]["significant"]
    table = weight_distribution(replace(dense, name="dense"), paper)
    assert table.groupby("model")["density"].max().idxmax() == "dense"


def test_architectures_are_compared_on_the_targets_that_they_share(paper, cohort):
    genes = list(paper.targets.query("scored").index[:3])
    narrow = replace(train(cohort, Settings(targets=tuple(genes), folds=2)), name="narrow")
    calls = controls.shared_calls(paper, [narrow])
    assert set(calls) == set(genes)
    folds = pd.concat(controls.fold_scores(each, calls) for each in (paper, narrow))
    lines = calls.index[paper.folds == 0]
    expected = [roc_auc_score(calls.loc[lines, gene], paper.predictions.loc[lines, gene]) for gene in genes]
    assert folds["per_gene_auroc"].iloc[0] == pytest.approx(sum(expected) / 3)
    assert "3 targets that they share" in " ".join(controls.caveats([paper, narrow], calls))
    assert controls.compare_folds(folds)["parameters"].isna().tolist() == [False, True]


def test_one_split_has_no_p_and_a_cap_is_not_convergence(paper, dense):
    folds = pd.concat(map(controls.fold_scores, [paper, replace(dense, name="dense")]))
    table = controls.compare_folds(folds)
    assert table.at["dense", "capped"] == 2
    assert table["epochs_p"].isna().all()
    assert controls.compare_folds(folds[folds["fold"] == 1]).filter(like="_p").isna().all(axis=None)


def test_drugs_are_not_pooled_with_genes():
    both = simulate(lines=120, genes=300, targets=8, reference=small_reference(), drugs=True).cohort
    model = train(both, Settings(targets="all", folds=1), device="cpu")
    scores = ["pooled_auroc", "per_gene_auroc", "drug_auroc"]
    expected = model.evaluation.methods.loc["model", scores].tolist()
    assert controls.fold_scores(model).loc[0, scores].tolist() == pytest.approx(expected)


def test_only_the_pairs_that_both_call_alike_are_scored(additive, cohort):
    labels = cohort.dependency.values.copy()
    labels.loc[labels.index[0], "ITGAV"] = float(labels["ITGAV"].iloc[0] < 0.5)
    # The lines of another screen do not keep two models apart.
    labels.loc[cohort.expression.index.difference(labels.index)[0], "CDK6"] = 1.0
    other = train(replace(cohort, dependency=Outcome(labels, "probability")), Settings(targets=("ITGAV", "CDK4")))
    calls = controls.shared_calls(additive, [other])
    assert pd.isna(calls.at[labels.index[0], "ITGAV"])
    assert "differ for 1 of" in " ".join(controls.caveats([additive, other], calls))
    assert controls.fold_scores(other, calls)["per_gene_auroc"].notna().all()
