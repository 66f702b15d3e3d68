"""Pages import ``ui`` from beside the app, as they do under Streamlit."""

import pytest

from biovnn_core.common.paths import APP


@pytest.fixture(autouse=True)
def helpers_on_the_path(monkeypatch):
    monkeypatch.syspath_prepend(APP.parent)
