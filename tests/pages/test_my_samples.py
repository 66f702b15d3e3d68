"""Genotype and the user's word on My samples."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biovnn_core.common.settings import Settings
from biovnn_core.storage import store
from biovnn_core.training.pipeline import train
from tests.page import show, words


def test_findings_can_be_overruled_and_genotype_added(cohort):
    calls = np.random.default_rng(0).random((260, 3)) < 0.3
    mutations = pd.DataFrame(calls, cohort.expression.index, ["KRAS", "TP53", "BRAF"], "float32")
    store.save(train(replace(cohort, genotype={"mutation": mutations}), Settings(targets="all", folds=2)), "typed")
    app = show("samples")

    def upload(box, name, table):
        app.file_uploader[box].set_value([(name, table.to_csv().encode(), "text/csv")]).run()
        assert not app.exception

    upload(0, "mine.csv", cohort.expression.tail(2))
    assert "resembles the training lines" in words(app.markdown)
    app.radio(key="overrule_tissue").set_value("Tissue").run()
    upload(1, "others.csv", mutations.head(9))
    assert "others.csv names none of the samples" in words(app.error)
    next(button for button in app.button if "others" in button.label).click().run()
    upload(1, "mutations.csv", mutations.tail(9))
    app.switch_page("../pages/targets.py").run().switch_page("../pages/samples.py").run()
    assert not app.error
    assert "mutations.csv covers 2 of the 2 samples" in words(app.caption)
    assert "As you asked" in words(app.caption)
    assert "is read as tissue" in words(app.markdown)
