"""The way from the demo to the paper's network."""

from biovnn_core.runs import background
from biovnn_core.runs.jobs import PAPER_DEMO, read_job
from biovnn_core.storage import store
from tests.page import show, words


def test_one_click_starts_the_papers_network(stocked):
    [button] = [button for button in show("home", model="additive").button if "on the demo" in button.label]
    try:
        app = button.click().run()
        assert read_job(PAPER_DEMO).settings.architecture == "paper"
        assert not [button for button in app.button if "on the demo" in button.label]
    finally:
        background.cancel(PAPER_DEMO)


def test_the_same_gene_is_seen_in_both_architectures(additive, paper):
    store.save(additive, "demo")
    store.save(paper, PAPER_DEMO)
    app = show("gene", gene="CDK4")
    for model, name in [(additive, "demo"), (paper, PAPER_DEMO), (additive, "demo")]:
        assert app.sidebar.selectbox[0].value == name
        verdict = words([*app.success, *app.info, *app.warning])
        assert "CDK4 is" in verdict
        assert f"AUROC {model.targets.at['CDK4', 'auroc']:.2f}" in verdict
        app.sidebar.button[0].click().run()
