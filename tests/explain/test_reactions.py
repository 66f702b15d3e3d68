from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import biovnn_core as biovnn
from biovnn_core.common.errors import InputError
from biovnn_core.explain import reactions
from biovnn_core.numerics.statistics import FDR


def test_planted_partners_stand_out(additive, simulation):
    table = reactions.reaction_scan(additive).set_index(["gene", "pathway_id"])
    planted = list(simulation.truth["pathway"].dropna().items())
    assert (table.loc[planted, "q"] < FDR).mean() >= 0.75


def test_a_model_that_cannot_predict_discovers_no_partners(additive):
    genes = additive.evaluation.genes.assign(p=0.5)
    table = reactions.reaction_scan(replace(additive, evaluation=replace(additive.evaluation, genes=genes)))
    assert table["paper_q"].min() < FDR < table["q"].min()


def test_roles_and_no_candidate_without_evidence(model, simulation):
    measure = "attribution" if model.refit else "weight"
    table = reactions.pathway_importance(model, "ITGAV", simulation.truth.at["ITGAV", "pathway"], measure=measure)
    drivers = set(model.reactions.query("reaction_id == 'SIM-ITGAV'")["gene"]) - {"ITGAV"}
    assert drivers <= set(table.index[table["role"] == reactions.PARTNER])
    assert table.loc[list(drivers), "reactions"].str.contains("Simulated reaction of ITGAV").all()
    assert reactions.candidate_partners(model, "ITGAV", measure=measure).empty


def test_a_driver_that_shares_no_known_reaction_is_a_candidate(additive):
    table = reactions.pathway_importance(additive, "ITGAV")
    assert reactions.overall_test(additive, "ITGAV")["q"] < FDR
    hidden = table.query("driver != '' and role == @reactions.PARTNER").index[0]
    forgetful = replace(additive, reactions=additive.reactions[additive.reactions["gene"] != hidden])
    candidates = reactions.candidate_partners(forgetful, "ITGAV")
    assert list(candidates.index) == [hidden]
    assert candidates.at[hidden, "evidence"].startswith("Carries")


def test_missing_reactions_and_a_measure_of_the_other_architecture_are_explained(additive):
    with pytest.raises(InputError, match="NCBI2ReactomeReactions"):
        reactions.partner_tests(replace(additive, reactions=additive.reactions.head(0)), "ITGAV")
    with pytest.raises(InputError, match="only in the paper's"):
        reactions.partner_tests(additive, "ITGAV", measure="weight")


def test_genes_outside_the_pathways_share_no_pathway(cohort):
    gene = "PAX8"
    expression = cohort.expression.assign(**{gene: cohort.expression["ITGAV"]})
    labels = cohort.dependency.values.rename(columns={"ITGAV": gene})
    model = biovnn.train(
        biovnn.read_cohort(expression, labels, reference=cohort.reference), biovnn.Settings(targets="all", folds=2)
    )
    assert model.hierarchy.names[model.hierarchy.pathways_of(gene)[0]] == "Genes outside the pathways"
    assert not biovnn.rank_pathways(model, gene)["own"].any()
    for analysis in (reactions.candidate_partners, reactions.partner_tests):
        assert analysis(model, gene).empty


def test_genes_with_only_idle_genotype_are_not_counted_as_unimportant(genotyped_simulation):
    cohort = genotyped_simulation.cohort
    unmeasured = sorted(cohort.reference.hierarchy.genes["root"] - set(cohort.expression))[:400]
    calls = np.random.default_rng(0).random((len(cohort.expression), len(unmeasured))) < 0.2
    mutations = pd.DataFrame(calls, cohort.expression.index, unmeasured).astype("float32")
    mutations[unmeasured[0]] = cohort.dependency.calls["KRAS"]
    model = biovnn.train(replace(cohort, genotype={"mutation": mutations}), biovnn.Settings(targets="all", folds=2))
    kept = set(model.blueprint.genes) & set(unmeasured)
    pathway = max(model.hierarchy.ids[:-1], key=lambda key: len(model.hierarchy.genes[key] & kept))
    assert model.hierarchy.genes[pathway] & kept
    assert kept.isdisjoint(reactions.pathway_importance(model, "ITGAV", pathway).index)
