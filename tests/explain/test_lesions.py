"""From a lesion to its targets, with lineage held equal."""

from dataclasses import replace
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom
from typer.testing import CliRunner

import biovnn_core as biovnn
from biovnn_core.cli import app
from biovnn_core.explain.groupings import groupings
from biovnn_core.numerics.statistics import FDR


def with_screen(model, values):
    return replace(model, dataset=replace(model.dataset, screen=replace(model.dataset.screen, values=values)))


def with_measurements(model, **tables):
    return replace(model, dataset=replace(model.dataset, measurements=model.dataset.measurements | tables))


@pytest.mark.parametrize(
    ("choice", "target"),
    [
        ({"lost": "smarca4"}, "SMARCA2"),
        ({"lost": "MTAP"}, "PRMT5"),
        ({"mutated": "KRAS"}, "KRAS"),
        ({"amplified": "MYCN"}, "MYCN"),
        ({"lines": "MSI=1"}, "WRN"),
        ({"lines": "BRAF mutation=mutated", "against": "KRAS mutation=mutated"}, "BRAF"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*both sides")
def test_a_planted_target_comes_first(genotyped, choice, target):
    table = biovnn.compare_group(genotyped, **choice)
    assert table.index[0] == target
    assert table.at[target, "q"] < FDR


def test_a_line_that_was_not_sequenced_is_on_neither_side(genotyped):
    kras = genotyped.dataset.measurements["mutation"]["KRAS"].iloc[: len(genotyped.folds)]
    table = biovnn.compare_group(genotyped, mutated="KRAS")
    assert table.loc["KRAS", ["group_lines", "rest_lines"]].tolist() == [(kras == 1).sum(), (kras == 0).sum()]
    assert f"neither side: {kras.isna().sum()}." in table.attrs["rule"]
    assert set(groupings(genotyped)[0]["KRAS mutation"]) == {"mutated", "wild type", "Unknown"}


@pytest.mark.parametrize("unit", [lambda values: values, lambda values: 2**values - 1])
def test_expression_alone_shows_a_loss_in_any_unit(additive, unit):
    expression = additive.expression.assign(RB1=np.random.default_rng(0).uniform(4, 5, len(additive.lines)))
    expression.loc[expression.index[:12], "RB1"] = 0.5
    table = biovnn.compare_group(with_measurements(additive, expression=unit(expression)), lost="RB1")
    assert table["group_lines"].max() == 12


def test_the_whole_screen_is_tested_as_a_slow_convolution_would(genotyped):
    screen, random = genotyped.dataset.screen.values, np.random.default_rng(0)
    shares = {"TP53": 0, "ALB": 0.01, "INS": 0.1, "PLK1": 0.98}
    model = with_screen(
        genotyped, screen.assign(**{g: random.random(len(screen)) < s for g, s in shares.items()}) * 1.0
    )
    group = screen.index[random.random(len(screen)) < 0.3]
    table = biovnn.compare_group(model, group, within_lineage=True)
    assert set(table.index) == {*screen, *shares}
    for gene, calls in model.dataset.screen.calls.items():
        chances = np.ones(1)
        for _, some in calls.dropna().groupby(model.lines["lineage"]):
            size = some.index.isin(group).sum()
            chances = np.convolve(chances, hypergeom.pmf(range(size + 1), len(some), some.sum(), size))
        seen = chances[int(calls[group].sum())]
        assert table.at[gene, "p"] == pytest.approx(chances[chances <= seen * (1 + 1e-7)].sum())


def test_a_lesion_that_follows_lineage_does_not_take_its_dependencies(genotyped):
    screen, random = genotyped.dataset.screen.values, np.random.default_rng(0)
    is_skin = (genotyped.lines.loc[screen.index, "lineage"] == "Skin").to_numpy()
    by_lineage = random.random(screen.shape) < np.where(is_skin, 0.9, 0.03)[:, None]
    model = with_screen(genotyped, pd.DataFrame(by_lineage, screen.index, screen.columns, np.float32))
    assert biovnn.compare_group(model, mutated="BRAF", within_lineage=False)["q"].min() < FDR
    assert biovnn.compare_group(model, mutated="BRAF")["q"].min() > FDR


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"mutated": "ALB"}, "no mutations of ALB"),
        ({"mutated": "KRASS"}, "Did you mean KRAS"),
        ({"lost": "MYCN"}, "has 0 screened lines.*copy number"),
        ({"lost": "MTAP", "mutated": "KRAS"}, "one of"),
        ({"lines": "lineage=Skin", "within_lineage": True}, "share no lineage"),
    ],
)
def test_a_comparison_that_cannot_be_made_says_why(genotyped, choice, message):
    with pytest.raises(biovnn.InputError, match=message):
        biovnn.compare_group(genotyped, **choice)


def test_the_command_states_the_rule_and_the_sizes(genotyped):
    biovnn.save(genotyped, "m")
    result = CliRunner().invoke(app, ["group", "m", "--lost", "MTAP"])
    table = pd.read_csv(StringIO(result.stdout))
    assert table.iloc[0, 0] == table.at[0, "gene"] == "PRMT5"
    assert f"MTAP lost ({table.at[0, 'group_lines']} lines) against not lost" in result.stderr
    assert "under half the neutral copy number" in result.stderr
