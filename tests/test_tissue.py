"""Tissue, counts and other platforms, on simulated lines among which are blood cells and fibroblasts."""

import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import biovnn_core as biovnn
from biovnn_core.cli import app
from biovnn_core.data.outcomes import Outcome
from biovnn_core.explain.lines import ranked_dependencies
from biovnn_core.reference import markers
from biovnn_core.reference.lengths import gene_lengths
from biovnn_core.storage import store
from biovnn_core.views.readings import reading_notes

ALL = biovnn.Settings(targets="all", folds=2)
AS_GIVEN = {"tissue": False, "length_bias": False, "shrink": False}
NEW = slice(200, 260)


@pytest.fixture(scope="module")
def tpm(cohort):
    """In every ten lines, two are of blood, one is a fibroblast and one is mesenchymal. The last 60 stay unseen."""
    random, place = np.random.default_rng(0), np.arange(260) % 10
    blood, fibroblast = place < 2, place == 2
    levels = cohort.expression.copy()
    silent = levels.columns[::4]
    levels[silent] = (levels[silent] - levels[silent].mean()).clip(lower=0) / 4
    programmes = [
        (markers.ENDOTHELIAL, place < 0),
        (markers.IMMUNE[::2], blood),
        (markers.FIBROBLAST, fibroblast),
        (markers.ADHERENT, ~blood),
        (markers.EPITHELIAL, place > 3),
    ]
    added = {
        gene: np.where(on, random.normal(6, 1, 260), random.exponential(0.3, 260))
        for genes, on in programmes
        for gene in genes
    }
    levels = levels.drop(columns=[*added, *markers.IMMUNE], errors="ignore").join(pd.DataFrame(added, levels.index))
    levels = levels.copy()
    levels["ERBB2"] = random.normal(6, 2, 260).clip(0)
    levels["MOG"] = np.where(place == 9, 4.0, 0.0)
    return pd.DataFrame(2 ** levels.to_numpy() - 1, levels.index, levels.columns)


@pytest.fixture(scope="module")
def lines(cohort, tpm):
    """Blood lines need IRF4, those high in ERBB2 need it, and those low in ERBB2 need MOG and CDK4."""
    high, low = tpm["ERBB2"] > 2**7, tpm["ERBB2"] < 2**5
    calls = pd.DataFrame({"IRF4": np.arange(260) % 10 < 2, "ERBB2": high, "MOG": low, "CDK4": low})
    calls ^= np.random.default_rng(0).random(calls.shape) < 0.03
    outcome = Outcome(calls.iloc[:200].astype("float32"), "call")
    expression = np.log2(tpm.iloc[:200] + 1).astype("float32")
    return replace(cohort, expression=expression, dependency=outcome, lines=cohort.lines.iloc[:200], genotype={})


@pytest.fixture(scope="module")
def trained(lines):
    return biovnn.train(lines, ALL)


@pytest.fixture(scope="module")
def tumours(tpm):
    new = tpm.iloc[NEW]
    hosts = new[np.arange(60) % 10 > 3]
    share = np.random.default_rng(1).uniform(0.1, 0.35, (len(hosts), 2))
    return hosts * (1 - share.sum(1, keepdims=True)) + share @ new.iloc[[0, 2]].to_numpy()


def as_counts(tpm):
    return (tpm * gene_lengths().reindex(tpm.columns).fillna(2500) / 50).round()


def test_unseen_lines_of_every_kind_are_left_alone(trained, tpm):
    found = trained.read_samples(tpm.iloc[NEW]).findings
    assert not found[["length_slope", "tissue", "infiltrate", "unlike"]].any(axis=None)
    assert found["confidence"].min() > 0.95
    pd.testing.assert_frame_equal(trained.predict(tpm.head(200)), trained.predict(tpm.head(200), **AS_GIVEN))


def test_a_leukaemia_is_no_tissue_to_a_model_that_never_saw_one(lines, tpm, tumours):
    solid = lines.expression[np.arange(200) % 10 > 2]
    outcome = Outcome(lines.dependency.values.loc[solid.index], "call")
    model = biovnn.train(replace(lines, expression=solid, dependency=outcome, lines=lines.lines.loc[solid.index]), ALL)
    assert not model.read_samples(tpm.iloc[NEW]).findings["tissue"].any()
    assert model.read_samples(tumours).findings["tissue"].all()


def test_the_infiltrate_is_found_and_no_longer_passes_for_the_cancer(trained, tpm, tumours):
    samples = trained.read_samples(tumours)
    assert samples.findings["tissue"].all()
    assert not samples.findings["unlike"].any()
    assert samples.findings["infiltrate"].corr(tumours["PTPRC"]) > 0.3
    pure, corrected, given = (
        trained.predict(tpm.loc[tumours.index]),
        *(trained.predict(samples, **options) for options in ({}, AS_GIVEN)),
    )
    assert (corrected - pure)["IRF4"].abs().mean() < (given - pure)["IRF4"].abs().mean() / 4
    assert roc_auc_score(tpm.loc[tumours.index, "ERBB2"] > 2**7, corrected["ERBB2"]) > 0.95


def test_counts_give_what_tpm_gives(trained, tpm):
    new = tpm.iloc[NEW]
    wanted = trained.read_samples(new).inputs
    corrected, given = (trained.read_samples(as_counts(new), **options) for options in ({}, AS_GIVEN))
    assert (corrected.findings["length_slope"] > 0.3).all()
    assert (corrected.inputs - wanted).abs().mean() < (given.inputs - wanted).abs().mean() / 2


def test_a_tumour_is_predicted_the_same_alone_in_logarithms_and_after_saving(trained, tumours):
    counts = as_counts(tumours)
    counts.iloc[3, ::3] = np.nan
    together, loaded = trained.predict(counts), store.load(store.save(trained, "m").name)
    for name in counts.index[2:5]:
        alone = np.log2(counts.loc[[name]].dropna(axis="columns") + 1)
        np.testing.assert_allclose(loaded.predict(alone), together.loc[[name]], atol=1e-5)


def test_a_tumour_s_explanation_sums_to_its_prediction(trained, tumours):
    samples, name = trained.read_samples(as_counts(tumours)), tumours.index[0]
    explanation = biovnn.explain_prediction(trained, "ERBB2", trained.profile(name, samples))
    assert explanation.log_odds == pytest.approx(logit(float(trained.predict(samples).at[name, "ERBB2"])), abs=1e-4)


def test_the_paper_s_network_gets_the_cancer_cells_in_its_own_unit(lines, tpm, tumours):
    model = biovnn.train(lines, ALL.model_copy(update={"architecture": "paper", "max_epochs": 1}))
    pure = model.read_samples(tpm.loc[tumours.index]).inputs
    # This small network takes only three immune genes, too few to be sure of every tumour.
    assert model.read_samples(tumours).findings["tissue"].mean() > 0.5
    corrected, given = (model.read_samples(tumours, **options).inputs for options in ({"tissue": True}, AS_GIVEN))
    immune = np.isin(model.blueprint.genes, markers.IMMUNE)
    assert (corrected - pure)[:, immune].abs().mean() < (given - pure)[:, immune].abs().mean() / 3
    assert (corrected - pure).square().mean() < (given - pure).square().mean()


def test_without_markers_it_says_that_it_cannot_tell(trained, tumours):
    samples = trained.read_samples(tumours.drop(columns=markers.INFILTRATE, errors="ignore"))
    assert samples.findings["infiltrate"].isna().all()
    assert "too few marker genes" in reading_notes(trained, samples)[-2]


def test_another_platform_is_less_confident_and_noise_is_foreign(trained, tpm):
    random, levels = np.random.default_rng(0), np.log2(tpm.iloc[NEW] + 1)
    other = trained.read_samples(levels + random.normal(0, 1, levels.shape[1]))
    assert (other.findings["confidence"] < 1).mean() > 0.9
    assert not other.findings["unlike"].any()
    assert (trained.predict(other).std() < trained.predict(other, shrink=False).std()).all()
    noise = trained.read_samples(pd.DataFrame(random.random(levels.shape), levels.index, levels.columns))
    assert noise.findings["unlike"].all()
    assert not noise.findings["tissue"].any()
    assert trained.predict(noise).std().max() < 0.01


def test_replicates_in_training_do_not_make_a_new_line_foreign(lines, tpm):
    def twice(table):
        return pd.concat([table, table.rename(index="{}b".format)])

    outcome = Outcome(twice(lines.dependency.values), "call")
    doubled = replace(lines, expression=twice(lines.expression), dependency=outcome, lines=twice(lines.lines))
    model = biovnn.train(doubled, ALL)
    assert not biovnn.resemblance(model, model.read_samples(tpm.iloc[NEW]))["unlike"].any()


def test_a_silent_target_does_not_lead(trained, tpm):
    sample = tpm.iloc[[205]].assign(ERBB2=4.0, CDK4=100.0)
    for level, caveat in [(0.0, "Not expressed"), (20.0, "")]:
        samples = trained.read_samples(sample.assign(MOG=level))
        ranked = ranked_dependencies(trained, trained.profile(sample.index[0], samples))
        assert ranked.at["MOG", "excess"] > 0.3
        assert ranked.at["MOG", "caveat"] == caveat
        assert ("MOG" in ranked.index[:2]) == (not caveat)


def test_a_target_that_rests_on_the_infiltrate_does_not_lead(trained, tpm):
    sample = (0.92 * tpm.iloc[[200]] + 0.08 * tpm.iloc[205]).assign(IRF4=100.0)
    samples = trained.read_samples(sample, tissue=True)
    # As if the infiltrate had got past its removal.
    samples = replace(samples, inputs=trained.read_samples(sample, **AS_GIVEN).inputs)
    ranked = ranked_dependencies(trained, trained.profile(sample.index[0], samples))
    assert ranked["excess"].idxmax() == "IRF4" != ranked.index[0]
    assert ranked.at["IRF4", "caveat"] == "Rests on the infiltrate"


def run(line):
    return CliRunner().invoke(app, shlex.split(line))


def test_commands_say_what_was_found_and_can_be_overruled(trained, tumours, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store.save(trained, "m")
    as_counts(tumours).T.to_csv("t.csv")
    said = run("predict m t.csv --out p.csv --findings f.csv").stderr
    assert "36 read as tissue; 36 corrected for gene length" in said
    assert pd.read_csv("f.csv")["tissue"].all()
    assert "is read as tissue" in run(f"rank m --file t.csv --sample {tumours.index[0]}").stderr
    assert "As you asked" in run("predict m t.csv --no-tissue --no-length-bias --no-shrink --out q.csv").stderr
    np.testing.assert_allclose(pd.read_csv("q.csv", index_col=0), trained.predict("t.csv", **AS_GIVEN), atol=1e-3)
    assert "--file" in run("rank m --sample SIM-00001 --tissue").exception.args[0]


def test_genotype_of_new_samples_counts_or_is_refused(trained, lines, tpm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    mutations = pd.DataFrame(random.random((260, 3)) < 0.3, tpm.index, ["KRAS", "TP53", "BRAF"]).astype("float32")
    needs_kras = (mutations["KRAS"] == 1) ^ (random.random(260) < 0.05)
    outcome = Outcome(lines.dependency.values.assign(KRAS=needs_kras.astype("float32")), "call")
    model = biovnn.train(replace(lines, dependency=outcome, genotype={"mutation": mutations.head(200)}), ALL)
    store.save(model, "typed")
    new = tpm.iloc[NEW]
    new.to_csv("new.csv")
    mutations.iloc[190:250].to_csv("mutations.csv")
    assert "covers 50 of the 60" in run("predict typed new.csv --mutations mutations.csv --out p.csv").stderr
    typed, plain = pd.read_csv("p.csv", index_col=0)["KRAS"], model.predict(new)["KRAS"]
    assert roc_auc_score(mutations["KRAS"].iloc[200:250], typed.head(50)) == 1
    np.testing.assert_allclose(typed.tail(10), plain.tail(10), atol=1e-3)
    assert "None was given" in run("predict typed new.csv --out p.csv").stderr
    with pytest.raises(biovnn.InputError, match="trained without mutation data"):
        trained.predict(new, mutations=mutations)


def test_a_file_s_annotations_stay_with_its_samples(trained, tumours):
    samples = trained.read_samples(tumours.head(4).assign(subtype=["basal", "luminal"] * 2))
    assert samples.annotations["subtype"].tolist() == ["basal", "luminal"] * 2
