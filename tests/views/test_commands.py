"""What the explaining commands tell their user beside the table."""

import shlex

import numpy as np
import pytest
from typer.testing import CliRunner

from biovnn_core.cli import app


@pytest.fixture
def biovnn(stocked, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, shlex.split(line), catch_exceptions=False).stderr


@pytest.mark.parametrize("command", ["rank", "explain --gene ITGAV", "report"])
def test_a_file_is_reported_on_and_a_strange_sample_is_warned_of(biovnn, cohort, command):
    table = cohort.expression.head(12).set_axis([f"s{number}" for number in range(12)])
    table[:] = np.random.default_rng(0).permuted(table, axis=1)
    table.assign(NOTAGENE=1.0).T.to_csv("mine.csv")
    remarks = biovnn(f"{command} additive --file mine.csv --sample s7 --out result")
    assert "mine.csv: 12 samples" in remarks
    assert "NOTAGENE" in remarks
    assert "s7 is unlike anything in training" in remarks
