"""The package as it is installed: outside the checkout, and used from any folder."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from tests.driver import CHROMIUM, Tab, chromium, server

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    [wheel] = folder.glob("*.whl")
    assert {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == {
        "biovnn_core"
    }
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--target", folder / "site", wheel],
        check=True,
    )
    return folder / "site"


def test_train_predict_and_app_work_from_the_wheel(installed, files, tmp_path, monkeypatch, cache):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(installed))
    where = subprocess.check_output(
        [sys.executable, "-c", "from biovnn_core.common.paths import APP; print(APP)"], text=True
    )
    assert where.startswith(str(installed))
    biovnn = installed / "bin" / "biovnn"
    subprocess.run([biovnn, "train", "m", "--from", files, "--folds", "1"], check=True)
    subprocess.run([biovnn, "predict", "m", files / "expression.csv", "--out", "p.csv"], check=True)
    assert pd.read_csv("p.csv")["ITGAV"].between(0, 1).all()

    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("needs Chromium")
    with server(cache, [biovnn, "app"]) as (address, _), chromium() as browser:
        tab = Tab(browser, address)
        tab.open("hierarchy")
        assert "on the whole hierarchy" in tab.text
        assert tab.faults == []
