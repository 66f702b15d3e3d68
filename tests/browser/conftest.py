"""One browser and one server for the tests that change no model. A script error or an outside request fails a test."""

import os
import shutil

import pytest
from playwright.sync_api import expect

from tests.driver import CHROMIUM, PATIENCE, Tab, chromium, server

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("needs Chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def served(shelf, tmp_path_factory):
    folder = shutil.copytree(shelf, tmp_path_factory.mktemp("served") / "cache")
    with server(folder) as (address, process):
        yield address, folder, process


@pytest.fixture(scope="module")
def window(browser, served):
    return Tab(browser, served[0])


@pytest.fixture
def tab(window):
    window.faults.clear()
    window.start()
    yield window
    assert window.faults == []
