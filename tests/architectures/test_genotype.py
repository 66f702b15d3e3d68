"""Genotype as optional inputs of the default network, on simulated lines whose causes are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

import biovnn_core as biovnn
from biovnn_core.data.features import COPY_NUMBER, MUTATION, TRAIT
from biovnn_core.data.outcomes import Outcome

ALL = biovnn.Settings(targets="all")


@pytest.fixture(scope="module")
def planted(cohort):
    """KRAS follows its mutation, which expression betrays a little; VPS4A a segment's loss; and WRN follows MSI."""
    random, lines, genes = np.random.default_rng(0), cohort.expression.index, list(cohort.expression.columns[:300])
    state = cohort.expression[genes[:60]].mean(axis=1)
    mutations = pd.DataFrame(random.random((len(lines), 300)) < 0.05, lines, genes)
    mutations["KRAS"] = state + random.normal(0, 0.5 * state.std(), len(lines)) > state.quantile(0.65)
    copies = pd.DataFrame(random.normal(0, 0.3, (len(lines), 300)), lines, genes)
    segment = random.normal(0, 0.4, len(lines))
    copies = copies.assign(SMAD4=segment, VPS4B=segment, MYC=(own := random.normal(0, 0.4, len(lines))), PVT1=own)
    traits = pd.DataFrame({"MSI": random.random(len(lines)) < 0.2, "Ploidy": random.normal(3, 0.5, len(lines))}, lines)
    signals = {"KRAS": mutations["KRAS"], "VPS4A": segment < -0.2, "WRN": traits["MSI"], "CDK4": own > 0.2}
    calls = pd.DataFrame(signals).iloc[:221] ^ (random.random((221, 4)) < 0.05)
    genotype = {MUTATION: mutations.iloc[20:], COPY_NUMBER: copies, TRAIT: traits.iloc[::2]}
    genotype = {kind: table.astype("float32") for kind, table in genotype.items()}
    return replace(cohort, dependency=Outcome(calls.astype("float32"), "call"), genotype=genotype)


@pytest.fixture(scope="module")
def typed(planted):
    return biovnn.train(planted, ALL)


def test_each_kind_competes_as_a_driver_and_a_segment_names_its_genes(typed):
    first = {gene: biovnn.drivers(typed, gene).iloc[0] for gene in typed.targets.index}
    assert first["KRAS"][["kind", "id", "name", "direction"]].tolist() == [MUTATION, "KRAS", "KRAS mutation", 1]
    assert first["WRN"][["kind", "id", "direction"]].tolist() == [TRAIT, "MSI", 1]
    assert first["VPS4A"][["kind", "id", "direction"]].tolist() == [COPY_NUMBER, "VPS4B", -1]
    assert {first["CDK4"]["id"], first["CDK4"]["alternatives"]} == {"MYC", "PVT1"}
    assert typed.targets.at["VPS4A", "ridge_auroc"] > 0.6


def test_only_the_genotype_that_is_used_stays_a_feature_and_all_of_it_is_stored(typed, planted):
    assert len(typed.blueprint.features) - typed.blueprint.expressed < 100
    loaded = biovnn.load(biovnn.save(typed, "m").name)
    assert loaded.dataset.measurements[COPY_NUMBER].shape == planted.genotype[COPY_NUMBER].shape
    assert loaded.dataset.measurements[MUTATION].iloc[:20].isna().all(axis=None)
    torch.testing.assert_close(loaded.refit.log_odds(loaded.inputs), typed.refit.log_odds(typed.inputs))
    line = typed.lines.index[0]
    explained = biovnn.explain_prediction(loaded, "KRAS", loaded.profile(line)).log_odds
    assert 1 / (1 + np.exp(-explained)) == pytest.approx(typed.predictions.at[line, "KRAS"], abs=1e-4)


def test_a_sample_without_genotype_is_not_wild_type_and_is_predicted_as_by_expression_alone(typed, planted):
    new = planted.expression.iloc[221:]
    mutant = planted.genotype[MUTATION].loc[new.index, "KRAS"]
    withheld = typed.predict(new)["KRAS"]
    alone = biovnn.train(replace(planted, genotype={}), ALL).predict(new)["KRAS"]
    assert roc_auc_score(mutant, withheld) > max(0.75, roc_auc_score(mutant, alone) - 0.03)
    assert withheld.mean() > 2 * typed.predictions.loc[new.index, "KRAS"][mutant == 0].mean()


def test_the_papers_network_keeps_to_expression(planted):
    model = biovnn.train(planted, biovnn.Settings(architecture="paper", targets=("CDK4",), folds=1, max_epochs=1))
    assert model.blueprint.expressed == len(model.blueprint.features)
    assert MUTATION in model.dataset.measurements
