"""Genotype on the pages that take it in and compare by it."""

from unittest.mock import MagicMock

import pytest

import biovnn_core as biovnn
from biovnn_core.runs import background
from biovnn_core.runs.jobs import read_job, run_job
from tests.page import show


@pytest.mark.parametrize(
    ("address", "target"),
    [
        ({"from": "lesion"}, "SMARCA2"),
        ({"from": "lesion", "lesion": "amplified", "altered": "mycn"}, "MYCN"),
        ({"from": "lesion", "lesion": "mutated", "against": "BRAF mutation=mutated"}, "KRAS"),
        ({"by": "MSI"}, "WRN"),
    ],
)
def test_a_lesion_leads_to_its_target(genotyped, address, target):
    biovnn.save(genotyped, "m")
    app = show("groups", **address)
    assert app.dataframe[0].value["gene"].iloc[0] == target
    assert any("Lineage is held equal" in caption.value for caption in app.caption)


def test_several_uploaded_files_of_mutations_reach_the_model(files, genotyped_simulation, monkeypatch):
    monkeypatch.setattr(background, "subprocess", MagicMock())  # The run is taken up below, in this process.
    mutations = genotyped_simulation.cohort.genotype["mutation"]
    app = show("training", data="upload")
    for role in ("expression", "dependency"):
        content = (files / f"{role}.csv").read_bytes()
        app.file_uploader(key=f"upload_{role}").set_value((f"{role}.csv", content, "text/csv"))
    parts = {"a.csv": mutations[["KRAS", "BRAF"]], "b.csv": mutations[["TP53", "RB1"]]}
    app.file_uploader(key="upload_mutations").set_value(
        [(name, part.to_csv().encode(), "text/csv") for name, part in parts.items()]
    )
    next(button for button in app.button if button.label == "Start training").click().run()
    job = read_job("my-model").model_copy(update={"reference": files / "reference"})
    model = run_job(job.model_copy(update={"replace": True}), awaited=True)
    assert list(model.dataset.measurements["mutation"]) == ["BRAF", "KRAS", "RB1", "TP53"]
