"""From a lesion to its targets: known pairs, false discoveries and speed."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cohorts import DRUGGABLE, with_genotype
from biovnn_core.data.outcomes import Outcome
from biovnn_core.explain.groups import compare_group
from biovnn_core.explain.lesions import Lesion
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import FDR
from biovnn_core.training.pipeline import train

KNOWN = {
    Lesion("lost", "SMARCA4"): "SMARCA2",
    Lesion("lost", "ARID1A"): "ARID1B",
    Lesion("lost", "MTAP"): "PRMT5",
    Lesion("lost", "VPS4B"): "VPS4A",
    Lesion("lost", "STAG2"): "STAG1",
    Lesion("lost", "RB1"): "E2F3",
    Lesion("mutated", "KRAS"): "KRAS",
    Lesion("mutated", "BRAF"): "BRAF",
    Lesion("amplified", "ERBB2"): "ERBB2",
}
GROUPS_TESTED = 200


def measure(data: Path, device: str) -> dict[str, object]:
    """On the RNA-seq cohort with driver mutations, copy number and traits."""
    model = train(with_genotype(data), DRUGGABLE.model_copy(update={"folds": 2}), device=device)
    return known_pairs(model) | false_discoveries(model)


def known_pairs(model: Model) -> dict[str, object]:
    """Where each lesion's known target comes among all screened genes."""
    results: dict[str, object] = {}
    seconds = []
    for lesion, target in KNOWN.items():
        start = time.process_time()
        table = compare_group(model, lesion)
        seconds.append(time.process_time() - start)
        row = table.loc[target]
        results[f"{lesion.gene} {lesion.kind}"] = (
            f"{row['group_lines']} against {row['rest_lines']} lines; {target} is number "
            f"{table.index.get_loc(target) + 1:,} (q {row['q']:.1g}); first {' '.join(table.index[:3])}"
        )
    return results | {"median_seconds": round(float(np.median(seconds)), 3)}


def false_discoveries(model: Model) -> dict[str, object]:
    """The share of groups with any discovery, where there is nothing to find. It should stay under 0.1.

    Random groups meet the real screen. Groups that follow lineage meet one whose lines are shuffled within lineages,
    so that nothing but lineage is left in it.
    """
    random, screen = np.random.default_rng(0), model.dataset.screen
    lines = screen.values.index
    lineages = pd.factorize(model.lines.loc[lines, "lineage"], use_na_sentinel=False)[0]
    rows = pd.Series(range(len(lines))).groupby(lineages).transform(random.permutation)
    mixed = Outcome(screen.values.iloc[rows].set_axis(lines), screen.kind)
    lineage_only = replace(model, dataset=replace(model.dataset, screen=mixed))

    def share_with_discoveries(of: Model, *, skew: float, within_lineage: bool) -> float:
        found = []
        for _ in range(GROUPS_TESTED):
            weights = np.exp(random.normal(0, skew, lineages.max() + 1))[lineages]
            size = round(np.exp(random.uniform(np.log(3), np.log(300))))
            group = random.choice(lines, size, replace=False, p=weights / weights.sum())
            found.append(compare_group(of, group, within_lineage=within_lineage)["q"].min() < FDR)
        return float(np.mean(found))

    return {
        "random_group_fdr": share_with_discoveries(model, skew=0, within_lineage=True),
        "lineage_group_fdr": share_with_discoveries(lineage_only, skew=2, within_lineage=True),
        "lineage_group_fdr_across_lineages": share_with_discoveries(lineage_only, skew=2, within_lineage=False),
    }
