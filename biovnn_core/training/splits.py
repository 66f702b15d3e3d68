"""Which lines are held out when."""

import warnings

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from biovnn_core.common.errors import InputError

NEVER_HELD_OUT = -1


def assign_folds(lines: pd.DataFrame, *, folds: int, seed: int) -> np.ndarray:
    """The fold that holds out each line, balanced by lineage and with related lines together.

    ``lines`` has a ``lineage``, a ``patient`` and, from ``related_sets``, a ``related`` column.

    One fold means one split, which holds out a fifth of the lines; the others get ``NEVER_HELD_OUT``.
    """
    parts = folds if folds > 1 else 5
    patients = ("patient " + lines["patient"].astype("str")).fillna("line " + lines.index.to_series())
    if (independent := lines["related"].nunique()) < 2 * parts:
        raise InputError(
            f"{independent} independent lines are too few to split {parts} ways. The lines of one patient, and "
            "replicates, count as one."
        )
    lineages = lines["lineage"].astype("str").fillna("")
    if lineages.value_counts().max() < parts:
        lineages[:] = ""
    assigned = np.full(len(lines), NEVER_HELD_OUT)
    with warnings.catch_warnings():
        # A lineage with fewer lines than there are folds is simply absent from some.
        warnings.filterwarnings("ignore", "The least populated class")
        splitter = StratifiedGroupKFold(parts, shuffle=True, random_state=seed)
        for fold, (_, held_out) in enumerate(splitter.split(lines, lineages, patients)):
            assigned[held_out] = fold
    # Replicates are gathered afterwards, so that finding one pair does not deal every other line anew.
    for members in lines.groupby("related").indices.values():
        assigned[members] = min(np.unique(assigned[members]), key=lambda fold: np.count_nonzero(assigned == fold))
    return np.where(assigned < folds, assigned, NEVER_HELD_OUT)
