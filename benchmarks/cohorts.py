"""The real cohorts, and versions of them whose right answers are known."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from biovnn_core.common.settings import Settings
from biovnn_core.data.cohort import Cohort, read_cohort
from biovnn_core.data.outcomes import Outcome
from biovnn_core.training.selection import select

COHORTS = {"main": "array", "rnaseq": "rnaseq", "wide": "wide"}
DRUGGABLE = Settings(targets="druggable")
PLANTED = 20


def files(data: Path, cohort: str = "main") -> dict[str, Path]:
    """A cohort's files, by the names of ``biovnn train``'s options."""
    return {
        "expression": data / "depmap" / f"expression_{COHORTS[cohort]}.csv.gz",
        "dependency": data / "depmap" / "dependency.csv.gz",
        "samples": data / "depmap" / "Model.csv",
        "reference": data / "reference",
    }


def load(data: Path, cohort: str = "main", *, lines: list[str] | None = None) -> Cohort:
    """A real cohort."""
    return read_cohort(**files(data, cohort), lines=lines)


def shuffled(cohort: Cohort, seed: int) -> Cohort:
    """Each line with another line's whole screen."""
    values = cohort.dependency.values
    mixed = values.sample(frac=1, random_state=seed).set_axis(values.index)
    return replace(cohort, dependency=Outcome(mixed, cohort.dependency.kind), simulated=True)


def plant(cohort: Cohort, seed: int) -> tuple[Cohort, pd.Series]:
    """Give 20 druggable targets labels that a leaf pathway decides, half of them a leaf that holds the target.

    The leaf has 12 to 40 measured genes. Their z-scores are summed with random signs and scaled, noise of deviation
    0.5 is added, and the top 35% are dependent.
    """
    random, hierarchy = np.random.default_rng(seed), cohort.reference.hierarchy
    values = cohort.dependency.values.copy()
    expression = cohort.expression.loc[values.index]
    measured = set(expression.columns[expression.std() > 0])
    leaves = [
        key for key in hierarchy.ids if not hierarchy.children[key] and 12 <= len(hierarchy.genes[key] & measured) <= 40
    ]
    truth: dict[str, str] = {}
    for target in random.permutation(select(cohort, DRUGGABLE).targets).tolist():
        options = leaves if len(truth) % 2 else [leaf for leaf in leaves if target in hierarchy.genes[leaf]]
        if options and len(truth) < PLANTED:
            truth[target] = random.choice(options).item()
            genes = expression[sorted(hierarchy.genes[truth[target]] & measured)]
            signal = ((genes - genes.mean()) / genes.std()) @ random.choice([-1, 1], genes.shape[1])
            signal = signal / signal.std() + random.normal(0, 0.5, len(signal))
            values[target] = (signal > signal.quantile(0.65)).astype("float32")
    return replace(cohort, dependency=Outcome(values, "call"), simulated=True), pd.Series(truth)
