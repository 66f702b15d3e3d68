import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

from biovnn_core.common.errors import InputError
from biovnn_core.explain.groups import compare_group, groupings, lines_with
from biovnn_core.numerics.statistics import FDR


def test_a_group_is_tested_as_fisher_would(additive):
    lines = lines_with(groupings(additive), "lineage", "skin")
    table = compare_group(additive, additive.lines.loc[lines, "name"].str.lower())
    for gene, values in additive.measured.calls.items():
        values = values.dropna()
        counts = pd.crosstab(values.index.isin(lines), values >= 0.5)
        tail = min(fisher_exact(counts, alternative=side).pvalue for side in ("less", "greater"))
        assert table.at[gene, "p"] == pytest.approx(min(1, 2 * tail))
        assert table.at[gene, "in_group"] == pytest.approx(counts.at[True, True] / counts.loc[True].sum())
    assert table["q"].min() < FDR


def test_random_groups_stay_within_the_false_discovery_rate(additive):
    random = np.random.default_rng(0)
    groups = [random.choice(additive.measured.values.index, random.integers(3, 100), replace=False) for _ in range(60)]
    assert np.mean([compare_group(additive, group)["q"].min() < FDR for group in groups]) <= FDR


def test_an_added_table_may_name_lines_and_hold_numbers(additive):
    added = pd.DataFrame({"KRAS": [1.0, 0.0] * 15, "age": np.arange(30.0)}, additive.lines["name"][:30].str.lower())
    groups = groupings(additive, added)
    assert groups["KRAS"].value_counts().to_dict() == {"Unknown": len(groups) - 30, "1": 15, "0": 15}
    assert groups["age"].nunique() == 4


def test_bad_groups_are_refused_by_name(additive):
    with pytest.raises(InputError, match="Unknown line 'SIMSKIN'"):
        compare_group(additive, ["SIMSKIN"])
    with pytest.raises(InputError, match="has 1 screened lines"):
        compare_group(additive, additive.lines.index[:1])
    with pytest.raises(InputError, match="Did you mean Skin"):
        lines_with(groupings(additive), "lineage", "Skinn")
