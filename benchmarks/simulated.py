"""Files of simulated cohorts with as many genes as DepMap's, on the embedded Reactome."""

from pathlib import Path

import numpy as np
import pandas as pd

from biovnn_core.data.plausibility import CORE_ESSENTIAL
from biovnn_core.datasets.demo import SCREENED_SHARE, simulate
from biovnn_core.io.csv_export import to_csv

LINES, GENES, SCREENED_GENES = 1200, 19_000, 18_000
# The default rule finds 3,828 targets in 755 real lines.
DEFAULT_TARGETS = 5000
SEGMENTS = 500


def plain(folder: Path, lines: int, targets: int) -> dict[str, Path]:
    """Expression, probabilities and metadata as Parquet, by the names of ``biovnn train``'s options."""
    cohort = simulate(lines=round(lines / SCREENED_SHARE), genes=GENES, targets=targets).cohort
    tables = {"expression": cohort.expression, "dependency": cohort.dependency.values, "samples": cohort.lines}
    for role, table in tables.items():
        table.to_parquet(folder / f"simulated_{role}.parquet")
    return {role: folder / f"simulated_{role}.parquet" for role in tables}


def release(folder: Path) -> dict[str, Path]:
    """Like a DepMap release, as CSV: a genome-wide screen of gene effect, mutations, copy number and traits."""
    random = np.random.default_rng(0)
    cohort = simulate(lines=round(LINES / SCREENED_SHARE), genes=GENES, targets=DEFAULT_TARGETS, genotype=True).cohort
    lines, genes, needed = cohort.expression.index, cohort.expression.columns, cohort.dependency.values

    def noise(rows: int, columns: int) -> np.ndarray:
        return random.standard_normal((rows, columns), np.float32)

    idle = genes.difference(needed.columns)[: SCREENED_GENES - needed.shape[1]]
    effect = pd.concat([-needed, pd.DataFrame(0.0, needed.index, idle, dtype=np.float32)], axis=1)
    effect += 0.1 * noise(*effect.shape) - effect.columns.str.fullmatch(CORE_ESSENTIAL)
    passengers = random.random((len(lines), len(genes))) < random.gamma(2, 0.005, len(genes))
    copies = 0.35 * noise(len(lines), SEGMENTS)[:, random.integers(SEGMENTS, size=len(genes))]
    copies += 0.1 * noise(*copies.shape)

    def genome_wide(kind: str, values: np.ndarray) -> pd.DataFrame:
        table, planted = pd.DataFrame(values, lines, genes, dtype=np.float32), cohort.genotype[kind].dropna()
        return planted.join(table.drop(columns=planted.columns, errors="ignore"))

    tables = {
        "expression": cohort.expression,
        "dependency": effect.astype(np.float32),
        "samples": cohort.lines,
        "mutations": genome_wide("mutation", passengers),
        "copy_number": genome_wide("copy_number", copies),
        "traits": cohort.genotype["trait"],
    }
    for role, table in tables.items():
        (folder / f"simulated_{role}.csv").write_bytes(to_csv(table))
    return {role: folder / f"simulated_{role}.csv" for role in tables}
