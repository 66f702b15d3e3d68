"""Simulated mutations, copy number and traits, with targets that follow them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biovnn_core.data.cohort import Cohort
from biovnn_core.data.features import COPY_NUMBER, MUTATION, TRAIT

# By target, the kind and the name of what makes a line depend on it.
PLANTED = {
    "BRAF": (MUTATION, "BRAF"),
    "KRAS": (MUTATION, "KRAS"),
    "SMARCA2": (MUTATION, "SMARCA4"),
    "PRMT5": (COPY_NUMBER, "MTAP"),
    "MYCN": (COPY_NUMBER, "MYCN"),
    "WRN": (TRAIT, "MSI"),
}
MUTATION_RATES = {"BRAF": 0.12, "KRAS": 0.2, "SMARCA4": 0.15, "TP53": 0.6, "PIK3CA": 0.15, "PTEN": 0.1, "RB1": 0.08}
PASSENGERS, SEGMENTS, SEGMENT_GENES = 40, 40, 5
COVERED_SHARE = 0.92


def add_genotype(cohort: Cohort, random: np.random.Generator) -> tuple[Cohort, pd.DataFrame]:
    """The cohort with genotype for most lines and more targets, and for each of those its mechanism and feature."""
    ids, lineage = cohort.lines.index, cohort.lines["lineage"]

    def some_lines(share: float | np.ndarray) -> np.ndarray:
        return random.random(len(ids)) < share

    named = {*MUTATION_RATES, *PLANTED, "MTAP", "CDKN2A"}
    others = random.permutation(cohort.expression.columns.difference(list(named))).tolist()
    is_unstable = some_lines(np.where(lineage == "Bowel", 0.4, 0.1))
    mutations = {gene: some_lines(rate) for gene, rate in MUTATION_RATES.items()}
    mutations["BRAF"] |= some_lines(0.4) & (lineage == "Skin").to_numpy()
    mutations |= {gene: some_lines(np.where(is_unstable, 0.12, 0.02)) for gene in others[:PASSENGERS]}

    # Neighbours on a chromosome are gained and lost together.
    levels = random.normal(0, 0.3, (SEGMENTS, len(ids))).repeat(SEGMENT_GENES, axis=0)
    is_deleted, is_amplified = some_lines(0.2), some_lines(0.15)
    copies = dict(zip(others[PASSENGERS:], levels, strict=False))
    copies |= {"MTAP": np.where(is_deleted, -3.0, 0.0), "CDKN2A": np.where(is_deleted | some_lines(0.1), -3.0, 0.0)}
    copies["MYCN"] = np.where(is_amplified, 2.5, 0)
    tables = {
        MUTATION: pd.DataFrame(mutations, ids),
        COPY_NUMBER: pd.DataFrame(copies, ids) + random.normal(0, 0.1, (len(ids), len(copies))),
        TRAIT: pd.DataFrame({"MSI": is_unstable, "Ploidy": random.uniform(1.8, 4.2, len(ids)).round(2)}, ids),
    }

    screens = cohort.dependency.values
    planted = {target: cause for target, cause in PLANTED.items() if target not in screens}
    has_cause = mutations | {"MTAP": is_deleted, "MYCN": is_amplified, "MSI": is_unstable}
    log_odds = {target: np.where(has_cause[name], 2.0, -3.0) for target, (_, name) in planted.items()}
    noisy = pd.DataFrame(log_odds, ids) + random.normal(0, 1.5, (len(ids), len(planted)))
    screens = screens.join((1 / (1 + np.exp(-noisy))).astype(np.float32)).sort_index(axis="columns")
    genotype = {
        kind: table.astype(np.float32)[some_lines(COVERED_SHARE)].reindex(ids).sort_index(axis="columns")
        for kind, table in tables.items()
    }
    truth = pd.DataFrame(list(planted.values()), list(planted), ["mechanism", "feature"])
    return replace(cohort, dependency=replace(cohort.dependency, values=screens), genotype=genotype), truth
