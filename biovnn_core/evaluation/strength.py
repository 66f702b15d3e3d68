"""The verdict on targets whose calls say little, because nearly every line gets the same one."""

import pandas as pd

from biovnn_core.evaluation.report import UNPREDICTABLE, VERDICT_FDR

STRENGTH_PREDICTABLE = "Predictable in strength"


def judged_by_strength(targets: pd.DataFrame) -> pd.DataFrame:
    """Judge by Pearson r the common essential genes, and any target with too few lines in a class for an AUROC."""
    chosen = (targets["common_essential"] | targets["q"].isna()) & targets["pearson_q"].notna()
    passes = targets["pearson_q"] < VERDICT_FDR
    return targets.assign(
        by_strength=chosen,
        predictable=targets["predictable"].mask(chosen, passes),
        beats_lineage=targets["beats_lineage"] & ~chosen,
        verdict=targets["verdict"].mask(chosen, passes.map({True: STRENGTH_PREDICTABLE, False: UNPREDICTABLE})),
    )
