"""Deleting a model and training from uploads, in Chromium, on a store of their own."""

import os

import pytest
from playwright.sync_api import expect

from biovnn_core.runs import background
from biovnn_core.storage import store
from tests.driver import CHROMIUM, PATIENCE, Tab, chromium, server

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs Chromium")


@pytest.fixture
def own_tab(stocked):
    with server(stocked) as (address, _), chromium() as browser:
        tab = Tab(browser, address, height=800)
        yield tab
        tab.context.close()
    for run in background.runs():
        background.cancel(run.name)
    assert tab.faults == []


def test_a_second_click_on_the_spot_of_a_confirmation_deletes_nothing(own_tab):
    page = own_tab.page
    own_tab.open("models?model=additive&view=provenance")
    page.get_by_role("button", name="Delete this model").click()
    page.get_by_role("button", name="Delete additive for good").hover()
    own_tab.click("model=paper")
    expect(page.get_by_role("button", name="for good")).to_be_hidden()
    expect(page.get_by_text("Deleted the model additive")).to_be_in_viewport()
    page.mouse.down()
    page.mouse.up()
    own_tab.open("models?model=paper")
    assert store.names() == ["dense", "paper"]


def test_a_model_is_trained_from_uploads_in_plain_view(own_tab, files, stocked):
    page = own_tab.page
    own_tab.open("training?model=additive&data=upload")
    for role, file in {
        "expression": "expression.csv",
        "dependency": "dependency.csv",
        "samples": "samples.csv",
        "reference": "reference/ReactomePathways.gmt",
    }.items():
        page.locator(f".st-key-upload_{role} input[type=file]").set_input_files(files / file)
    page.get_by_role("spinbutton", name="Cut").fill("0.6")
    page.get_by_role("textbox", name="Model name").press("Enter")
    page.get_by_role("textbox", name="Model name").fill("mine")
    page.get_by_role("button", name="Start training").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_in_viewport(timeout=PATIENCE)
    expect(page.get_by_text("mine has finished training")).to_be_in_viewport(timeout=PATIENCE)
    expect(page.get_by_text("screened lines have expression")).to_be_visible()
    page.get_by_text("Train a new model").click()
    expect(page.get_by_role("textbox", name="Model name")).to_have_value("mine")
    expect(page.locator(".st-key-upload_samples")).to_contain_text("samples.csv")
    model = store.load("mine")
    assert model.measured.cut == 0.6
    assert {"expression.csv", "samples.csv", "ReactomePathways.gmt"} <= set(model.manifest.inputs)
    assert not list(stocked.rglob("expression.csv"))
    assert not store.exists("my-model") and not background.runs()


def test_an_exported_model_is_imported_and_a_failed_run_is_in_view(own_tab, tmp_path):
    page = own_tab.page
    own_tab.open("models?model=paper&view=provenance")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export this model").click()
    download.value.save_as(tmp_path / "theirs.biovnn")
    own_tab.press("Import a model", "data=import")
    page.locator("input[type=file]").set_input_files(tmp_path / "theirs.biovnn")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported the model theirs")).to_be_in_viewport(timeout=PATIENCE)
    assert store.identify("theirs") == store.identify("paper")

    own_tab.open("training?model=paper&data=files")
    page.get_by_role("textbox", name="Folder with a DepMap release").fill(str(tmp_path / "absent"))
    page.get_by_role("button", name="Start training").click()
    expect(page.get_by_text("The run failed")).to_be_in_viewport(timeout=PATIENCE)
