"""What the explaining commands tell their user beside the table."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from biovnn_core.cli import app
from biovnn_core.common.errors import InputError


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


@pytest.fixture
def kras(additive, tmp_path):
    """A table of 60 screened lines, 20 of them mutant in three spellings, and of two lines that the model lacks."""
    names = [*additive.lines["name"][:60], "NOSUCH1", "NOSUCH2"]
    status = ["Mutant"] * 3 + ["mutant"] * 15 + ["mut ant"] * 2 + ["wild type"] * 30 + ["amplified"] * 12
    pd.DataFrame({"cell line": names, "KRAS": status}).to_csv(tmp_path / "kras.csv", index=False)


def sizes(path):
    return pd.read_csv(path)[["group_lines", "rest_lines"]].max().tolist()


def test_a_group_is_set_against_the_lines_that_have_another_value(biovnn, kras):
    remarks = biovnn("group additive --metadata kras.csv --where kras=mutant --out rest.csv")
    assert "NOSUCH1, NOSUCH2" in remarks
    assert "mutant (20 lines) against the rest (40 lines)" in remarks
    assert sizes("rest.csv") == [20, 40]
    biovnn("group additive --metadata kras.csv --where KRAS=mutant --against 'KRAS=Wild Type' --out wild.csv")
    assert sizes("wild.csv") == [20, 30]


def test_a_table_of_one_column_is_a_group(biovnn, additive):
    Path("mine.txt").write_text("\n".join(["line", *additive.lines["name"][:12]]))
    biovnn("group additive --metadata mine.txt --out table.csv")
    biovnn("group additive --lines mine.txt --out list.csv")
    assert sizes("table.csv") == sizes("list.csv") == [12, len(additive.folds) - 12]


def test_a_real_gene_that_is_no_target_is_not_called_unknown(biovnn):
    with pytest.raises(InputError, match="This model has no target ALB"):
        biovnn("explain additive --gene alb")
