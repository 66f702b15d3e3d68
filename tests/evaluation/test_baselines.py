import numpy as np
import pytest

from biovnn_core.evaluation import baselines


def run(model, methods, labels):
    lines = labels.index
    return baselines.cross_validate(
        methods, model.expression.loc[lines], labels, model.lines.loc[lines, "lineage"], model.folds
    )


def test_each_baseline_finds_the_mechanism_that_it_is_for(additive, simulation):
    by_mechanism = additive.targets.join(simulation.truth).groupby("mechanism").mean(numeric_only=True)
    assert (by_mechanism["gene_mean_auroc"] == 0.5).all()
    assert by_mechanism.at["lineage", "lineage_mean_auroc"] > 0.8
    assert by_mechanism.at["own expression", "own_expression_auroc"] > 0.85
    assert by_mechanism.at["pathway", "ridge_auroc"] > 0.65


@pytest.mark.parametrize("name", [*baselines.ALWAYS, "forest"])
def test_no_baseline_sees_held_out_labels(additive, name):
    methods, labels = ({name: baselines.ALWAYS.get(name, baselines.forest)}, additive.measured.calls[["ITGAV"]])
    first = additive.folds == 0
    flipped = labels.copy()
    flipped[first] = 1 - labels[first]
    before, after = (run(additive, methods, table)[name] for table in (labels, flipped))
    np.testing.assert_array_equal(before[first], after[first])
    assert not np.allclose(before[~first], after[~first])
