"""The pages on a simulated drug screen, beside knock-outs and alone."""

from dataclasses import replace

import numpy as np
import pytest

from biovnn_core.common.settings import Settings
from biovnn_core.datasets.demo_drugs import add_drugs
from biovnn_core.model.gene_drugs import DRUG_NOTICE
from biovnn_core.storage import store
from biovnn_core.training.pipeline import train
from tests import page as pages

DRUG = "Simulated CDK4 inhibitor"


def show(page, **address):
    app = pages.show(page, **address)
    assert not app.error, (page, address)
    return app


@pytest.mark.parametrize("alone", [False, True])
def test_a_drug_opens_on_every_page(cohort, alone):
    cohort, drugs = add_drugs(cohort, np.random.default_rng(0))
    if alone:
        cohort = replace(cohort, dependency=cohort.dependency.take(targets=list(drugs.index)))
    store.save(train(cohort, Settings(folds=3)), "m")
    views = ["why", "predictions", "pathways", "biomarkers", "next", "drugs"]
    for page, view in [*(("gene", {"view": view}) for view in views), ("reactions", {}), ("cell_line", {})]:
        captions = [caption.value for caption in show(page, gene=DRUG.lower(), **view).caption]
        assert DRUG_NOTICE in captions
    assert set(show("targets", list="drugs").dataframe[0].value["gene"]) == set(drugs.index)
    assert {"value", "low", "high"} <= set(show("cell_line", list="drugs").dataframe[0].value)
    assert "80% intervals hold" in " ".join(caption.value for caption in show("models").caption)
    if not alone:
        assert show("gene", gene="CDK4", view="drugs").dataframe[0].value["drug"][0] == DRUG
