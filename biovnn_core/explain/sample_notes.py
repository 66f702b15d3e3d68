"""Sentences about what was found in new samples."""

import pandas as pd


def resemblance_sentence(row: pd.Series) -> str:
    """How near a sample lies to the training data, from its row of ``resemblance``."""
    nearest = f"nearest line, {row['nearest']}, correlates at {row['similarity']:.2f}"
    coverage = f"It has {row['coverage']:.0%} of the model's genes."
    if row["unlike"]:
        return (
            f"{row.name} is unlike anything in training: its {nearest}, where 99% of the training lines have a closer "
            f"neighbour. Tissue, raw counts and other platforms do this. Treat its probabilities as rough. {coverage}"
        )
    return f"{row.name} resembles the training lines: its {nearest}. {coverage}"
