"""Genotype from the download, from a release's folder and from the simulation."""

import pandas as pd
import pytest
from typer.testing import CliRunner

import biovnn_core as biovnn
from biovnn_core.cli import app
from biovnn_core.datasets.downloads import download_release


@pytest.fixture
def server(server, published_later):
    server.content = server.content | published_later
    return server


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert result.exit_code == 0, result.output


def test_copy_number_is_downloaded_only_on_request(server):
    files = download_release("24Q4")
    assert (len(files.mutations), files.traits.name, files.copy_number) == (2, "OmicsSignatures.csv", None)
    assert download_release("24Q4", copy_number=True).copy_number.is_file()
    with pytest.raises(biovnn.InputError, match="for 24Q4, and not for 19Q3"):
        download_release("19Q3", copy_number=True)


def test_training_goes_on_without_a_file_that_does_not_come(server):
    server.faults |= {"OmicsSignatures.csv": [404], "second/OmicsSignatures.csv": [404]}
    run("download", "24Q4", "--yes", "--copy-number")
    model = biovnn.load("depmap-24Q4")
    assert set(model.dataset.measurements) == {"expression", "mutation", "copy_number"}
    assert "Could not download OmicsSignatures.csv" in " ".join(model.manifest.report)


def test_the_download_takes_gene_effect_and_prism_on_request(server):
    assert download_release("24Q4").drugs is None
    run("download", "24Q4", "--yes", "--drugs")
    measured = biovnn.load("depmap-24Q4").measured
    assert (measured.kind, measured.genes_behind("palbociclib")) == ("effect", {"CDK4"})


def test_a_folder_gives_its_genotype_and_damage_is_no_activation(server, files, genotyped_simulation):
    folder = download_release("24Q4", copy_number=True).expression.parent
    run("train", "m", "--from", folder, "--reference", files / "reference", "--targets", "all", "--folds", 2)
    measured = biovnn.load("m").dataset.measurements
    assert set(measured) == {"expression", "mutation", "trait"}
    for kind, name in [("mutation", "KRAS"), ("mutation", "TP53"), ("trait", "MSI")]:
        assert measured[kind][name].sort_index().equals(genotyped_simulation.cohort.genotype[kind][name])


def test_simulated_genotype_changes_nothing_else(simulation, genotyped_simulation):
    plain, cohort = simulation.cohort, genotyped_simulation.cohort
    pd.testing.assert_frame_equal(cohort.expression, plain.expression)
    pd.testing.assert_frame_equal(cohort.dependency.values[plain.dependency.values.columns], plain.dependency.values)
    planted = genotyped_simulation.truth.dropna(subset="feature")
    assert set(planted["mechanism"]) == {"mutation", "copy_number", "trait"}
    for target, row in planted.iterrows():
        assert abs(cohort.dependency.values[target].corr(cohort.genotype[row["mechanism"]][row["feature"]])) > 0.6
