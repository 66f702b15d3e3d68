"""How far one target's predictions can be trusted."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from biovnn_core.evaluation.metrics import gene_auroc
from biovnn_core.explain.cache import cached
from biovnn_core.explain.lines import UNKNOWN, line_predictions, lineages
from biovnn_core.model.dataset import HELD_OUT
from biovnn_core.model.model import Model

Grade = Literal["high", "moderate", "low", "none"]
HIGH_AUROC, MODERATE_AUROC, MODERATE_PEARSON = 0.85, 0.7, 0.35
FEWEST_PAIRS, FEWEST_FOUND = 20, 5
# Accuracy rests on a lineage that has this share of the lines found, if elsewhere it finds under half as many
# and the AUROC falls by this much without it.
ONE_LINEAGE_SHARE, LEAST_LOSS = 2 / 3, 0.05


class OneLineage(NamedTuple):
    """How many dependent lines are predicted at 0.5 or more, in one lineage and in the rest."""

    name: str
    found: int
    dependent: int
    found_elsewhere: int
    dependent_elsewhere: int


def grade(model: Model, gene: str) -> Grade:
    """The held-out AUROC in a word."""
    row = model.targets.loc[gene]
    if not row["predictable"]:
        return "none"
    if row.get("by_strength"):
        return "moderate" if row["pearson_r"] >= MODERATE_PEARSON else "low"
    if row["auroc"] >= HIGH_AUROC:
        return "high"
    return "moderate" if row["auroc"] >= MODERATE_AUROC else "low"


@cached
def within_lineage_auroc(model: Model, gene: str) -> float:
    """The AUROC over pairs of lines that share a lineage and a fold; NaN if there are too few."""
    lines = _held_out(model, gene)
    groups = lines.groupby(["fold", "lineage"])["dependent"]
    if (groups.sum() * (groups.size() - groups.sum())).sum() < FEWEST_PAIRS:
        return np.nan
    return _auroc(lines, groups.ngroup())


def _auroc(lines: pd.DataFrame, groups: pd.Series) -> float:
    predicted, labels = (lines[[column]].to_numpy(float) for column in ("predicted", "dependent"))
    return float(gene_auroc(predicted, labels, groups.to_numpy()).value[0])


@cached
def resting_lineage(model: Model, gene: str) -> OneLineage | None:
    """The one lineage in which the model finds the dependent lines, if it misses most of those elsewhere."""
    everything = _held_out(model, gene)
    lines = everything[everything["dependent"]]
    found = lines["predicted"] >= 0.5
    if found.sum() < FEWEST_FOUND:
        return None
    name = lines.loc[found, "lineage"].mode().iloc[0]
    inside, outside = found[lines["lineage"] == name], found[lines["lineage"] != name]
    if inside.sum() < ONE_LINEAGE_SHARE * found.sum() or outside.sum() > len(outside) * inside.mean() / 2:
        return None
    rest = everything[everything["lineage"] != name]
    if _auroc(rest, rest["fold"]) > _auroc(everything, everything["fold"]) - LEAST_LOSS:
        return None
    return OneLineage(name, int(inside.sum()), len(inside), int(outside.sum()), len(outside))


def _held_out(model: Model, gene: str) -> pd.DataFrame:
    """The held-out lines with a label and a lineage; none where the model knows too few lineages."""
    lines = line_predictions(model, gene).head(len(model.folds)).assign(fold=model.folds).dropna(subset="dependent")
    lines = lines[(lines["status"] == HELD_OUT) & (lines["lineage"] != UNKNOWN)].astype({"dependent": bool})
    return lines.head(0) if lineages(model) is None else lines
