from dataclasses import replace

import pandas as pd
import pytest
import torch

from biovnn_core.common.errors import InputError
from biovnn_core.common.settings import Settings
from biovnn_core.data.outcomes import Outcome
from biovnn_core.explain import controls
from biovnn_core.explain.dense import gene_clusters, weight_distribution
from biovnn_core.training.pipeline import train


def test_a_later_release_is_scored_on_new_patients_alone(cohort):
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


def test_random_groups_lose_on_planted_pathways(additive, paper, cohort):
    random = replace(train(cohort, additive.manifest.settings.model_copy(update={"shuffle": 1.0})), name="random")
    controls.require_comparable(additive, [random])
    table = controls.compare_folds(pd.concat(map(controls.fold_scores, [additive, random])))
    assert table["per_gene_auroc"].is_monotonic_decreasing
    assert table.at["random", "per_gene_auroc_p"] < 0.1
    with pytest.raises(InputError, match="other lines, targets or folds"):
        controls.require_comparable(additive, [paper])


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
