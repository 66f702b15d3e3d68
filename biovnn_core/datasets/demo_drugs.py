"""A simulated drug screen, in which each drug works where its target gene is needed."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biovnn_core.data.cohort import Cohort
from biovnn_core.data.outcomes import drug_outcome

PREFERRED = ("BRAF", "KRAS", "MDM2", "EGFR", "ERBB2", "CDK4", "CDK6", "ITGAV", "PRMT5", "WRN")
TARGETED, CYTOTOXIC = 10, 2
SCREENED_SHARE = 0.9


def add_drugs(cohort: Cohort, random: np.random.Generator) -> tuple[Cohort, pd.DataFrame]:
    """The cohort with AUCs for most screened lines, and each drug's mechanism. Blood lines respond more to all."""
    screen = cohort.dependency.values
    genes = [gene for gene in dict.fromkeys([*PREFERRED, *screen]) if gene in screen][:TARGETED]
    targets = {f"Simulated {gene} inhibitor": frozenset([gene]) for gene in genes}
    need = screen[genes].fillna(screen[genes].mean()).set_axis(list(targets), axis="columns")
    need = need.assign(**{f"Simulated cytotoxic {number + 1}": 0.4 for number in range(CYTOTOXIC)})
    general = 0.08 * (cohort.lines.loc[screen.index, "lineage"] == "Blood") + random.normal(0, 0.03, len(screen))
    auc = (0.95 - 0.3 * need + random.normal(0, 0.05, need.shape)).sub(general, axis="index").clip(0, 1)
    auc = auc[random.random(len(auc)) < SCREENED_SHARE].sort_index(axis="columns").astype(np.float32)
    outcome = cohort.dependency.joined(drug_outcome(auc, "AUC", targets))
    return replace(cohort, dependency=outcome), pd.DataFrame({"mechanism": "drug"}, auc.columns)
