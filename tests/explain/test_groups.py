import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

import biovnn_core as biovnn
from biovnn_core.numerics.statistics import FDR


def test_a_group_is_tested_as_fisher_would(additive):
    skin = additive.lines[: len(additive.folds)].query("lineage == 'Skin'")
    table = biovnn.compare_group(additive, skin["name"].str.lower())
    for gene, calls in additive.measured.calls.items():
        calls = calls.dropna()
        counts = pd.crosstab(calls.index.isin(skin.index), calls == 1)
        assert table.at[gene, "p"] == pytest.approx(fisher_exact(counts).pvalue)
        assert table.at[gene, "in_group"] == pytest.approx(counts.at[True, True] / counts.loc[True].sum())
    assert table["q"].min() < FDR


def test_the_strongest_dependency_comes_first_even_where_a_lost_one_is_surer(additive):
    calls = additive.measured.calls["ITGAV"]
    table = biovnn.compare_group(additive, calls.index[calls == 0])
    assert table["p"].idxmin() == table.index[-1] == "ITGAV"
    assert table.index[0] == table.query("difference > 0")["p"].idxmin()


def test_random_groups_stay_within_the_false_discovery_rate(additive):
    random = np.random.default_rng(0)
    groups = [random.choice(additive.measured.values.index, random.integers(3, 100), replace=False) for _ in range(60)]
    assert np.mean([biovnn.compare_group(additive, group)["q"].min() < FDR for group in groups]) <= FDR


def test_an_added_table_may_name_lines_and_hold_numbers(additive):
    added = pd.DataFrame({"KRAS": [1.0, 0.0] * 15, "age": np.arange(30.0)}, additive.lines["name"][:30].str.lower())
    table = biovnn.compare_group(additive, "KRAS=1", metadata=added)
    assert table[["group_lines", "rest_lines"]].max().tolist() == [15, 15]
    with pytest.raises(biovnn.InputError, match=r"age has the values .*9\.667"):
        biovnn.compare_group(additive, "age=7", metadata=added)


def test_a_line_on_both_sides_counts_for_the_group(additive):
    lines = additive.lines.index
    with pytest.warns(UserWarning, match="both sides"):
        table = biovnn.compare_group(additive, lines[:10], against=lines[5:30])
    assert table[["group_lines", "rest_lines"]].max().tolist() == [10, 20]


def test_lines_that_are_lost_are_named(additive):
    names = additive.lines["name"]
    with pytest.warns(UserWarning) as caught:
        biovnn.compare_group(additive, [*names[:5], "NOSUCH", names.iloc[-1]])
    unknown, unscreened = (str(warning.message) for warning in caught)
    assert "NOSUCH" in unknown
    assert names.iloc[-1] in unscreened


@pytest.mark.parametrize(
    ("group", "message"),
    [
        (["SIMSKIN"], "Unknown line 'SIMSKIN'"),
        (["SIM-00001"], "has 1 screened"),
        ("lineage=Skinn", "Did you mean Skin"),
        ("linage=Skin", "Did you mean lineage"),
        ("Skin", "COLUMN=VALUE"),
    ],
)
def test_bad_groups_are_refused_by_name(additive, group, message):
    with pytest.raises(biovnn.InputError, match=message):
        biovnn.compare_group(additive, group)
