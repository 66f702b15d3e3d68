import pandas as pd
import pytest

from biovnn_core.common.errors import InputError
from biovnn_core.data.cohort import read_cohort
from biovnn_core.datasets.demo import simulate


def test_files_are_lined_up_whatever_their_order(cohort):
    read = read_cohort(
        cohort.expression.iloc[::-1, ::-1].T,
        cohort.dependency.values.iloc[::-1],
        samples=cohort.lines.iloc[5:],
        reference=cohort.reference,
    )
    pd.testing.assert_frame_equal(read.expression, cohort.expression, check_names=False)
    pd.testing.assert_frame_equal(read.dependency.values, cohort.dependency.values, check_names=False)
    assert read.lines["name"].iloc[0] == cohort.lines.index[0]
    assert read.lines["lineage"].isna().sum() == 5


def test_listed_lines_keep_their_labels_and_the_rest_stay_as_unscreened(cohort):
    read = read_cohort(
        cohort.expression,
        cohort.dependency.values,
        samples=cohort.lines,
        reference=cohort.reference,
        lines=list(cohort.lines["name"][:30]),
    )
    assert list(read.dependency.values.index) == list(cohort.lines.index[:30])
    assert len(read.expression) == len(cohort.expression)


def test_files_that_name_lines_differently_are_refused(cohort):
    with pytest.raises(InputError, match="name lines alike"):
        read_cohort(cohort.expression.add_prefix("x", axis=0), cohort.dependency.values, reference=cohort.reference)
    with pytest.raises(InputError, match="metadata names none"):
        read_cohort(
            cohort.expression,
            cohort.dependency.values,
            samples=cohort.lines.add_prefix("x", axis=0),
            reference=cohort.reference,
        )


def test_the_simulation_is_seeded(cohort):
    first, again, other = (
        simulate(lines=30, genes=200, targets=9, seed=seed, reference=cohort.reference).cohort for seed in (1, 1, 2)
    )
    assert first.simulated
    assert first.dependency.values.equals(again.dependency.values)
    assert not first.dependency.values.equals(other.dependency.values)
