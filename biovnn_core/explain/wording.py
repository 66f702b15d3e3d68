"""Sentences that the pages, the reports and the command line share."""

import pandas as pd

from biovnn_core.model.model import Model

RESEARCH_ONLY = "For research use only: these predictions are not for clinical decisions."


def accuracy_sentence(model: Model, gene: str) -> str:
    """How far a gene's predictions, and so their explanations, can be trusted."""
    row = model.targets.loc[gene]
    if pd.isna(row["q"]):
        return (
            f"{gene} has too few held-out lines to tell whether it is predictable: {row['dependent']} dependent and "
            f"{row['nondependent']} not. Its explanations may be noise."
        )
    score = f"held-out AUROC {row['auroc']:.2f} (95% interval {row['auroc_low']:.2f} to {row['auroc_high']:.2f})"
    if not row["predictable"]:
        return f"{gene} is not predictable by this model: {score} could be chance. Its explanations may be noise."
    if pd.isna(row["lineage_mean_auroc"]):
        return f"{gene} is predictable: {score}. It cannot be compared with lineage: too few lines share a known one."
    versus = "better than" if row["beats_lineage"] else "not clearly better than"
    return f"{gene} is predictable: {score}, {versus} lineage alone ({row['lineage_mean_auroc']:.2f})."
