from dataclasses import replace

import numpy as np
import pytest

from biovnn_core.architectures.base import OUTSIDE
from biovnn_core.common.errors import InputError
from biovnn_core.common.settings import Settings
from biovnn_core.reference.hierarchy import ROOT
from biovnn_core.training.selection import select
from biovnn_core.training.splits import assign_folds


def test_target_rules(cohort, simulation):
    def targets(source=cohort, **settings):
        return select(source, Settings(**settings)).targets

    assert targets(targets="druggable") == targets(architecture="paper") == ["CDK4", "ITGAV"]
    rare = cohort.dependency.values.assign(ITGAV=(np.arange(221) < 6) * 1.0, CDK6=(np.arange(221) < 5) * 1.0)
    rare = replace(cohort, dependency=replace(cohort.dependency, values=rare))
    assert set(targets(rare)) - set(targets(rare, targets="selective")) >= {"ITGAV"}
    assert "CDK6" not in targets(rare)
    assert set(targets(targets="all")) == set(simulation.truth.index)
    assert targets(targets=("her2", "ITGAV")) == ["ERBB2", "ITGAV"]
    without_dgidb = replace(cohort, reference=replace(cohort.reference, druggable=None))
    assert targets(without_dgidb, architecture="paper") == targets(targets="selective")
    with pytest.raises(InputError, match="NOSUCHGENE"):
        targets(targets=("NOSUCHGENE",))


def test_the_additive_network_wastes_no_input_and_the_papers_keeps_to_its_rules(cohort):
    additive, paper = (
        select(cohort, Settings(architecture=name, targets="druggable")) for name in ("additive", "paper")
    )
    assert set(additive.genes) <= additive.hierarchy.genes[ROOT]
    assert set(additive.genes) - set(paper.genes) <= additive.hierarchy.genes[OUTSIDE]
    assert set(paper.hierarchy.ids) < set(additive.hierarchy.ids)
    for genes in paper.hierarchy.genes.values():
        assert genes & set(paper.targets)
        assert len(genes & {*paper.genes, *paper.targets}) >= 5


@pytest.mark.parametrize(
    ("unit", "kept"),
    [(lambda x: x, False), (lambda x: x - 3, True), (lambda x: x * np.log10(2), True), (lambda x: 2**x - 1, True)],
)
def test_the_expression_filter_applies_to_log_tpm_alone(cohort, unit, kept):
    faint = cohort.expression.assign(ITGAV=cohort.expression["ITGAV"] / 100)
    assert ("ITGAV" in select(replace(cohort, expression=unit(faint)), Settings()).genes) == kept


@pytest.mark.parametrize("share", [0.5, 1.0])
def test_random_groups_keep_the_shape_and_the_sparsity(cohort, share):
    real, random = (select(cohort, Settings(architecture="paper", targets="all", shuffle=each)) for each in (0, share))

    def leaves(blueprint):
        hierarchy, modelled = blueprint.hierarchy, {*blueprint.genes, *blueprint.targets}
        return [hierarchy.genes[key] & modelled for key in hierarchy.ids if not hierarchy.children[key]]

    assert sorted(map(len, leaves(real))) == sorted(map(len, leaves(random)))
    assert sorted(map(len, real.hierarchy.children.values())) == sorted(map(len, random.hierarchy.children.values()))
    likeness = np.mean([max(len(leaf & other) / len(leaf) for other in leaves(real)) for leaf in leaves(random)])
    assert (likeness > 0.48) == (share < 1)
    assert not any(key.startswith("R-HSA") for key in random.hierarchy.ids)


def test_folds_balance_lineages_keep_patients_together_and_leave_no_line_out(cohort):
    lines = cohort.lines.assign(related=cohort.lines["patient"])
    lines.iloc[0, lines.columns.get_loc("lineage")] = "A lineage of one"
    lines["fold"] = assign_folds(lines, folds=5, seed=0)
    assert set(lines["fold"]) == set(range(5))
    assert lines["patient"].duplicated().any()
    assert (lines.groupby("patient")["fold"].nunique() == 1).all()
    counts = lines.groupby(["lineage", "fold"]).size().unstack(fill_value=0)
    assert (counts.max(axis=1) - counts.min(axis=1)).max() <= 2
    assert (assign_folds(lines, folds=1, seed=0) == 0).mean() == pytest.approx(0.2, abs=0.02)
