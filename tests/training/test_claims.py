"""Training claims nothing that its input cannot support, and says how it read that input."""

import json
import shutil
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import biovnn_core as biovnn
from biovnn_core.storage import store

ALL = biovnn.Settings(targets="all")
QUICK = biovnn.Settings(targets=("ITGAV",), folds=1)
RELEASED = Path(__file__).parents[1] / "fixtures" / "format-1"
CORE = ["RPL3", "RPL5", "RPS6", "RPS8", "PSMA1", "PSMB3", "POLR2A", "POLR2B"]


@pytest.fixture
def read(cohort):
    """The simulated cohort through the readers, with some of its tables changed."""

    def read(expression=cohort.expression, dependency=cohort.dependency.values, samples=cohort.lines, **options):
        return biovnn.read_cohort(expression, dependency, samples=samples, reference=cohort.reference, **options)

    return read


def report(model):
    return " ".join(model.manifest.report)


@pytest.mark.parametrize(
    "samples",
    [lambda lines: None, lambda lines: lines.head(5), lambda lines: lines.assign(lineage=lines.index)],
    ids=["no metadata", "five lines", "a lineage for each line"],
)
def test_without_lineages_no_gene_is_compared_with_lineage(read, cohort, samples):
    model = biovnn.train(read(samples=samples(cohort.lines)), ALL)
    assert model.targets["predictable"].sum() > 8
    assert not model.targets["beats_lineage"].any()
    assert model.targets["lineage_mean_auroc"].isna().all()
    assert not model.targets["verdict"].str.contains("than lineage").any()
    assert "lineage_mean" not in model.evaluation.methods.index


def test_lines_without_a_lineage_do_not_handicap_the_lineage_baseline(read, cohort, simulation):
    model = biovnn.train(read(samples=cohort.lines.iloc[:130]), ALL)
    follows_lineage = model.targets.join(simulation.truth).query("mechanism == 'lineage'")
    assert (follows_lineage["lineage_mean_auroc"] > follows_lineage["auroc"] - 0.06).all()
    assert not follows_lineage["beats_lineage"].any()


def test_a_later_release_needs_its_own_metadata_for_lineages_and_patients(read, cohort):
    old, labels = cohort.expression.index[:141], cohort.dependency.values
    model = biovnn.train(read(cohort.expression.loc[old], labels.loc[old], cohort.lines.loc[old]), ALL)
    blind, _ = biovnn.later_release(model, cohort.expression, labels)
    assert blind.genes["predictable"].any()
    assert not blind.genes["beats_lineage"].any()

    told, _ = biovnn.later_release(model, cohort.expression, labels, samples=cohort.lines)
    assert told.genes["beats_lineage"].any()
    assert cohort.lines["patient"].iloc[140] == cohort.lines["patient"].iloc[141]
    assert (told.genes["dependent"] + told.genes["nondependent"]).max() == len(labels) - 142

    renamed = [table.rename(index=lambda line: f"new {line}") for table in (cohort.expression, labels)]
    again, _ = biovnn.later_release(model, *renamed)
    assert (again.genes["dependent"] + again.genes["nondependent"]).max() == len(labels) - 141


@pytest.mark.parametrize(("copies", "noise"), [(2, 0), (2, 0.5), (4, 0.3)])
def test_replicates_share_a_fold(read, cohort, copies, noise):
    random = np.random.default_rng(0)
    expression = cohort.expression.head(100)
    labels = cohort.dependency.values.sample(100, random_state=0).set_axis(expression.index)
    expression, labels = (
        pd.concat(table.add_suffix(f"-{copy}", axis=0) for copy in range(copies)) for table in (expression, labels)
    )
    model = biovnn.train(read(expression + random.normal(0, noise, expression.shape), labels, None), ALL)
    assert model.evaluation.methods.at["model", "per_gene_auroc"] < 0.56
    assert model.targets["predictable"].sum() <= 1
    assert "100 sets of lines have near-identical expression" in report(model)


def test_distinct_lines_are_not_called_replicates(additive):
    assert "near-identical" not in report(additive)


@pytest.mark.parametrize("form", [lambda p: p, lambda p: (p >= 0.5) * 1.0, lambda p: 3 - 2 * p])
def test_the_screen_is_refused_as_expression(read, cohort, form):
    with pytest.raises(biovnn.InputError, match="is not expression"):
        read(form(cohort.dependency.values))


def test_calls_are_refused_as_expression_of_new_samples(additive, cohort):
    with pytest.raises(biovnn.InputError, match="is not expression"):
        additive.predict((cohort.expression.head(2) > 5) * 1.0)


def test_labels_that_are_upside_down_are_refused(read, cohort):
    labels = cohort.dependency.values.assign(**dict.fromkeys(CORE, 0.98))
    assert set(CORE) < set(read(dependency=labels).dependency.values)
    with pytest.raises(biovnn.InputError, match=r"upside down.*POLR2A"):
        read(dependency=1 - labels)


def test_druggable_targets_need_dgidb(cohort):
    without = replace(cohort, reference=replace(cohort.reference, druggable=None))
    with pytest.raises(biovnn.InputError, match="DGIdb"):
        biovnn.train(without, biovnn.Settings(targets="druggable"))


def test_the_report_tells_what_was_matched_and_lost_and_stays_with_the_model(read, cohort):
    labels = cohort.dependency.values.assign(NOSUCHGENE=0.5)
    labels.index = [*labels.index[:50].str.replace("-", "."), *("X" + labels.index[50:80]), *labels.index[80:]]
    biovnn.save(biovnn.train(read(dependency=labels, samples=cohort.lines.iloc[10:]), QUICK), "m")
    model = biovnn.load("m")
    assert len(model.folds) == len(labels) - 30
    for words in (
        "191 of the 221 screened lines have expression",
        "XSIM-00051",
        "SIM.00001 → SIM-00001",
        "NOSUCHGENE",
        "probability of dependency (dependent at 0.5 or above)",
        "lineage of 181 of the 191",
    ):
        assert words in report(model)


@pytest.mark.parametrize(("scale", "cut"), [(lambda p: p, 0.8), (lambda p: 0.2 - 1.5 * p, -1.0)])
def test_the_user_sets_the_cut(read, cohort, scale, cut):
    values = cohort.dependency.values
    biovnn.save(biovnn.train(read(dependency=scale(values), cut=cut), QUICK), "m")
    model = biovnn.load("m")
    assert model.targets.at["ITGAV", "dependent_share"] == pytest.approx((values["ITGAV"].dropna() >= 0.8).mean())
    assert f"dependent at {cut:g}" in report(model)
    with pytest.raises(biovnn.InputError, match="cut"):
        read(dependency=scale(values), cut=-cut)


def test_the_papers_network_learns_from_calls(read, cohort):
    settings = biovnn.Settings(architecture="paper", targets="all", folds=1, max_epochs=1)
    values = cohort.dependency.values
    calls = (values >= 0.5).astype(float).where(values.notna())
    graded, called = (biovnn.train(read(dependency=table), settings) for table in (values, calls))
    pd.testing.assert_frame_equal(graded.predictions, called.predictions)


def test_the_papers_network_takes_the_ten_thousand_most_variable_genes():
    cohort = biovnn.simulate(lines=30, genes=14_000, targets=3).cohort
    model = biovnn.train(cohort, biovnn.Settings(architecture="paper", targets="all", folds=1, max_epochs=1))
    deviation = cohort.expression.head(len(model.folds)).std()
    deviation = deviation[deviation.index.isin(cohort.reference.hierarchy.genes["root"])]
    assert len(deviation) > 10_500
    assert set(model.blueprint.genes) == set(deviation.nlargest(10_000).index)


@pytest.mark.parametrize("name", ["additive", "paper"])
@pytest.mark.parametrize("released", [False, True])
def test_a_manifest_with_fewer_folds_is_refused(stocked, name, released):
    folder = store.models_dir() / name
    if released:
        shutil.rmtree(folder)
        shutil.copytree(RELEASED / name, folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["settings"]["folds"] -= 1
    (folder / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(biovnn.InputError, match=r"damaged.*manifest"):
        biovnn.load(name)


def test_a_released_model_without_lineages_loses_its_claims_about_them():
    folder = shutil.copytree(RELEASED / "additive", store.models_dir() / "old")
    before = biovnn.load("old").targets
    pd.read_parquet(folder / "lines.parquet").assign(lineage=None).to_parquet(folder / "lines.parquet")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["checksums"]["lines.parquet"] = zlib.crc32((folder / "lines.parquet").read_bytes())
    (folder / "manifest.json").write_text(json.dumps(manifest))
    after = biovnn.load("old").targets
    assert before["lineage_mean_auroc"].notna().any()
    assert after["lineage_mean_auroc"].isna().all()
    pd.testing.assert_series_equal(after["auroc"], before["auroc"])


def test_a_manifest_that_hides_simulated_data_is_refused(stocked):
    path = store.models_dir() / "additive" / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"simulated": False}))
    with pytest.raises(biovnn.InputError, match=r"damaged.*manifest"):
        biovnn.load("additive")


@pytest.mark.parametrize("architecture", ["additive", "paper"])
def test_cut_checkpoints_are_fitted_again(cohort, tmp_path, architecture):
    settings = biovnn.Settings(architecture=architecture, targets=("ITGAV",), folds=2, max_epochs=2)
    whole = biovnn.train(cohort, settings, checkpoints=tmp_path)
    for path in tmp_path.glob("*/*.safetensors"):
        path.write_bytes(path.read_bytes()[:-100])
    notes = []
    resumed = biovnn.train(cohort, settings, checkpoints=tmp_path, progress=lambda update: notes.extend(update.notes))
    pd.testing.assert_frame_equal(resumed.predictions, whole.predictions)
    assert any("damaged" in note for note in notes)


def test_a_network_that_loads_another_state_predicts_as_that_one(additive):
    first, second = biovnn.load(biovnn.save(additive, "m").name).networks[:2]
    inputs = additive.inputs[:5]
    first.log_odds(inputs), first.contributions(inputs, 0)
    first.load_state_dict(second.state_dict())
    torch.testing.assert_close(first.log_odds(inputs), second.log_odds(inputs))
    torch.testing.assert_close(first.contributions(inputs, 0), second.contributions(inputs, 0))
