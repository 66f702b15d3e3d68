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


def with_genotype(data: Path, mutations: str = "driver") -> Cohort:
    """The RNA-seq cohort with a mutation matrix, copy number and traits."""
    folder = data / "depmap"
    return read_cohort(
        **files(data, "rnaseq"),
        mutations=[folder / f"mutations_{mutations}.csv.gz"],
        copy_number=folder / "copy_number.csv.gz",
        traits=folder / "traits.csv",
    )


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
            values[target] = _top_share(signal, random)
    return replace(cohort, dependency=Outcome(values, "call"), simulated=True), pd.Series(truth)


def plant_causes(cohort: Cohort, seed: int, each: int) -> tuple[Cohort, dict[str, tuple[str, list[str]]]]:
    """Give druggable targets labels of five kinds, and say each one's kind and causes, which are drawn at random.

    A leaf has 12 to 40 measured genes. A parent has 40 to 100, and no child holds 70% of them. Lineage gives each
    lineage a normal effect. Causes count equally, and the labels are made as in :func:`plant`.
    """
    random, hierarchy = np.random.default_rng(seed), cohort.reference.hierarchy
    values = cohort.dependency.values.copy()
    expression = cohort.expression.loc[values.index]
    scores = ((expression - expression.mean()) / expression.std()).dropna(axis="columns")
    measured = set(scores.columns)
    genes = {key: sorted(held & measured) for key, held in hierarchy.genes.items()}
    leaves = [key for key, held in genes.items() if not hierarchy.children[key] and 12 <= len(held) <= 40]
    parents = [
        key
        for key, held in genes.items()
        if 40 <= len(held) <= 100
        and 0 < max((len(genes[child]) for child in hierarchy.children[key]), default=0) < 0.7 * len(held)
    ]
    pools = {
        "gene": [scores.columns],
        "leaf": [leaves],
        "parent": [parents],
        "gene and leaf": [scores.columns, leaves],
        "lineage": [],
    }
    lineages = pd.factorize(cohort.lines.loc[values.index, "lineage"])[0]
    targets, truth = iter(random.permutation(select(cohort, DRUGGABLE).targets).tolist()), {}
    for kind in [*pools] * each:
        causes = [str(random.choice(pool)) for pool in pools[kind]]
        columns = [genes.get(cause, [cause]) for cause in causes]
        terms = [scores[names].to_numpy() @ random.choice([-1, 1], len(names)) for names in columns]
        signal = sum(term / term.std() for term in terms or [random.normal(size=lineages.max() + 1)[lineages]])
        truth[target := next(targets)] = kind, causes
        values[target] = _top_share(signal, random)
    return replace(cohort, dependency=Outcome(values, "call"), simulated=True), truth


def _top_share(signal: np.ndarray, random: np.random.Generator) -> np.ndarray:
    noisy = signal / signal.std() + random.normal(0, 0.5, len(signal))
    return (noisy > np.quantile(noisy, 0.65)).astype("float32")
