"""A gene that is no target, the bench panel and what-ifs on their pages."""

from dataclasses import replace

import pytest

import biovnn_core as biovnn
from tests.page import show


@pytest.fixture(autouse=True)
def stored(genotyped):
    screen = genotyped.dataset.screen
    screen = replace(screen, values=screen.values.assign(TP53=screen.values["BRAF"] * 0.4))
    biovnn.save(replace(genotyped, dataset=replace(genotyped.dataset, screen=screen)), "m")


def test_a_gene_that_is_no_target_opens_and_other_pages_give_the_same_reason():
    app = show("gene", gene="p53")
    assert any("no line depends on TP53" in text.value for text in app.markdown)
    assert app.dataframe[1].value["gene"].iloc[0] == "BRAF"
    assert "no line depends on TP53" in show("hierarchy", gene="p53").warning[-1].value


def test_a_target_has_a_panel_and_codependent_genes():
    assert "mutated" in set(show("gene", gene="BRAF", view="next").dataframe[0].value["BRAF mutation"])
    assert show("gene", gene="BRAF", view="codependent").dataframe[0].value["gene"].iloc[0] == "TP53"


def test_a_loss_typed_on_a_line_s_page_moves_its_target(genotyped):
    line = (genotyped.dataset.measurements["mutation"]["SMARCA4"] == 0).idxmax()
    app = show("cell_line", line=line, what_if="yes")
    app.text_input(key="pick_lose").set_value("smarca4").run()
    assert app.dataframe[0].value["gene"].iloc[0] == "SMARCA2"
    assert any("rests on association" in caption.value for caption in app.caption)
