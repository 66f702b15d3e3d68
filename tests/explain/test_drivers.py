"""Drivers on the simulated cohort, whose causes are known, and the parts of the model that find them."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import biovnn_core as biovnn
from biovnn_core.data.outcomes import Outcome
from biovnn_core.reference.hierarchy import Hierarchy
from biovnn_core.storage import store


def likely(model, gene):
    return biovnn.drivers(model, gene).query("probability >= 0.5")


def with_calls(cohort, **signals):
    """The cohort with only these targets, each dependent where its signal is in the top 35%."""
    table = pd.DataFrame(signals).loc[cohort.dependency.values.index]
    return replace(cohort, dependency=Outcome((table > table.quantile(0.65)).astype("float32"), "call"))


def test_planted_causes_are_named(additive, simulation):
    right = {}
    for gene, (mechanism, pathway) in simulation.truth[["mechanism", "pathway"]].iterrows():
        found = likely(additive, gene)
        named = {name for row in found.itertuples() for name in [row.id, *row.alternatives.split(";")]}
        right[gene] = {
            "pathway": pathway in named and len(found) == 1,
            "own expression": found[["kind", "id", "direction"]].to_numpy().tolist() == [["expression", gene, 1]],
            "lineage": set(found["kind"]) == {"lineage"},
        }.get(mechanism, found.empty)
    shares = pd.Series(right).groupby(simulation.truth["mechanism"]).mean()
    assert shares.min() >= 0.75, shares


def test_a_driver_says_what_it_adds_and_a_pathway_names_its_genes(additive, simulation):
    [row] = likely(additive, "ITGAV").itertuples()
    assert row.folds == 5
    assert row.auroc_gain > 0.1
    acting = set(additive.reactions.query("reaction_id == 'SIM-ITGAV'")["gene"])
    assert {gene[:-1] for gene in row.genes.split(";")} <= acting


def test_shuffled_labels_and_their_replicates_have_no_drivers(cohort):
    random, lines = np.random.default_rng(0), cohort.expression.index[:110]
    labels = pd.DataFrame(
        random.random((110, 150)) < random.uniform(0.06, 0.5, 150), lines, cohort.expression.columns[:150]
    )
    tables = [
        pd.concat([table, table.add_suffix("b", axis=0)]) for table in (cohort.expression.loc[lines], labels * 1.0)
    ]
    model = biovnn.train(
        biovnn.read_cohort(*tables, reference=cohort.reference), biovnn.Settings(targets="all", folds=1)
    )
    assert np.mean([len(likely(model, gene)) > 0 for gene in model.targets.index]) <= 0.05


def test_of_two_identical_columns_the_paralogue_leads_and_the_other_is_its_alternative(cohort):
    twin = next(gene for gene in cohort.expression if gene not in cohort.reference.hierarchy.genes["root"])
    same = cohort.expression["CDK6"]
    changed = with_calls(replace(cohort, expression=cohort.expression.assign(**{twin: same})), CDK4=-same)
    [row] = likely(biovnn.train(changed, biovnn.Settings(targets="all", folds=1)), "CDK4").itertuples()
    assert (row.id, row.direction) == ("CDK6", -1)
    assert row.probability > 0.98


@pytest.mark.parametrize(
    ("related", "sets"),
    [("SMARCA4", {}), ("ZYX", {"small": ["SMARCA2", "ZYX", "CDK4", "CDK6", "EGFR"]})],
    ids=["family", "neighbour"],
)
def test_what_is_known_of_a_target_decides_between_identical_columns(cohort, related, sets):
    same, hierarchy = cohort.expression["ITGAV"], cohort.reference.hierarchy
    expression = cohort.expression.drop(columns="ITGAV").copy().assign(**{related: same, "AAMP": same, "ZZZ3": same})
    genes = {key: held - {"SMARCA2", "ZYX"} for key, held in hierarchy.genes.items()}
    reference = replace(cohort.reference, hierarchy=Hierarchy.build(genes | sets, hierarchy.relations))
    changed = with_calls(replace(cohort, expression=expression, reference=reference), SMARCA2=same)
    [row] = likely(biovnn.train(changed, biovnn.Settings(targets="all", folds=1)), "SMARCA2").itertuples()
    assert (row.id, row.alternatives) == (related, "")


def test_co_dependent_genes_steady_a_noisy_target(cohort):
    random, expression = np.random.default_rng(0), cohort.expression
    state = (expression - expression.mean()) @ random.normal(size=expression.shape[1])
    genes = list(expression.columns[:40])
    screen = with_calls(cohort, **{gene: state / state.std() + random.normal(0, 1.2, len(state)) for gene in genes})
    alone = replace(screen, dependency=screen.dependency.take(targets=genes[:1]))
    together, apart = (
        np.mean(
            [biovnn.train(each, biovnn.Settings(targets=(genes[0],), seed=seed)).targets["auroc"] for seed in (0, 1)]
        )
        for each in (screen, alone)
    )
    assert together > apart + 0.02


def test_a_parent_is_a_cause_only_through_its_children(cohort):
    genes, random = list(cohort.expression.columns[:40]), np.random.default_rng(0)
    sets = {f"child {number}": genes[number::8] for number in range(8)} | {"parent": []}
    scores = cohort.expression[genes] / cohort.expression[genes].std()
    planted = with_calls(cohort, MYC=scores @ random.choice([-1, 1], 40))
    joined, apart = (
        biovnn.train(
            replace(planted, reference=replace(cohort.reference, hierarchy=Hierarchy.build(sets, relations))),
            biovnn.Settings(targets="all"),
        )
        for relations in ([("parent", child) for child in sets if child != "parent"], [])
    )
    assert list(likely(joined, "MYC")["id"]) == ["parent"]
    assert joined.targets.at["MYC", "auroc"] > apart.targets.at["MYC", "auroc"] + 0.03


def test_models_without_drivers_say_how_to_get_them(paper):
    with pytest.raises(biovnn.InputError, match="additive architecture"):
        biovnn.drivers(paper, "ITGAV")
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "format-1" / "additive", store.models_dir() / "old")
    old = biovnn.load(biovnn.save(biovnn.load("old"), "saved-again").name)
    with pytest.raises(biovnn.InputError, match="train it again"):
        biovnn.drivers(old, old.targets.index[0])
