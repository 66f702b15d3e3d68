"""Why this gene: the few independent causes that the model predicts it from."""

import numpy as np
import pandas as pd
import torch

from biovnn_core.architectures.base import LINEAGE, PATHWAY, Cause, Driver
from biovnn_core.data.features import Feature
from biovnn_core.evaluation.metrics import gene_auroc
from biovnn_core.explain.cache import cached
from biovnn_core.explain.held_out import held_out
from biovnn_core.model.model import Model

COLUMNS = ["kind", "id", "name", "direction", "probability", "alternatives", "genes", "effect", "folds", "auroc_gain"]
# From here up a driver is stated as a finding; below, only as a hint.
LIKELY = 0.5
# A pathway's carriers hold this share of its squared weights, unless that takes too many genes.
CARRIED_SHARE, MOST_CARRIERS = 0.85, 8
# A pathway has one direction if this share of its squared weights agrees.
ONE_WAY_SHARE = 0.8


@cached
def drivers(model: Model, gene: str) -> pd.DataFrame:
    """A target's drivers, strongest first. There is no row where nothing stands out from the cell state.

    These are terms of the network that predicts new samples. Each holds beyond the others, and a gene or pathway
    also beyond lineage and the overall cell state.

    Returns
    -------
    DataFrame
        ``kind``, ``id`` and ``name``. ``direction`` is 1 if lines depend on the target where it is high or present,
        -1 where it is low or absent, and 0 for a pathway whose genes go both ways. ``probability`` is that it or one
        of its ``alternatives`` (ids, between semicolons) is a cause. ``genes`` carry a pathway, each with its sign.
        ``effect`` is the standard deviation of its log-odds over the screened lines. ``folds`` counts the folds that
        found it too, and ``auroc_gain`` is the held-out AUROC that is lost when they leave it out.

    Examples
    --------
    >>> drivers(model, "SMARCA2")[["name", "direction", "probability"]]
          name  direction  probability
    0  SMARCA4         -1          1.0
    """
    found = final_drivers(model, gene)
    folds, gains = _support(model, model.target_position(gene), found)
    rows = [
        (
            *driver.causes[0][:2],
            cause_name(model, driver.causes[0]),
            direction(driver),
            min(sum(cause.probability for cause in driver.causes), 1.0),
            ";".join(cause.id for cause in driver.causes[1:]),
            ";".join(f"{name}{'+' if weight > 0 else '-'}" for name, weight in carriers(driver).items()),
            effect,
        )
        for driver, effect in _effects(model, model.target_position(gene)).items()
    ]
    return pd.DataFrame(rows, columns=COLUMNS[:-2]).assign(folds=folds, auroc_gain=gains)


def final_drivers(model: Model, gene: str) -> list[Driver]:
    """The terms behind the rows of :func:`drivers`."""
    return list(_effects(model, model.target_position(gene)))


@cached
def _effects(model: Model, target: int) -> dict[Driver, float]:
    """The drivers, strongest first, each with the deviation of its log-odds over the screened lines."""
    model.require_drivers()
    [network], screened = model.final, slice(len(model.folds))
    effects = {
        driver: float(network.weighted_sum(model.inputs, driver.feature_weights)[screened].std())
        for driver in network.drivers(target)
    }
    return dict(sorted(effects.items(), key=lambda item: -item[1]))


def cause_name(model: Model, cause: Cause) -> str:
    """What a biologist would call a cause."""
    if cause.kind == PATHWAY:
        return model.hierarchy.names[cause.id]
    return f"{cause.id} lineage" if cause.kind == LINEAGE else Feature(cause.kind, cause.id).label


def direction(driver: Driver) -> int:
    """1, -1 or 0, as in :func:`drivers`."""
    weights = np.array(list(driver.carriers.values()))
    rising = np.square(weights[weights > 0]).sum() / np.square(weights).sum()
    if rising >= ONE_WAY_SHARE:
        return 1
    return -1 if 1 - rising >= ONE_WAY_SHARE else 0


def carriers(driver: Driver) -> pd.Series:
    """The weights of the genes that carry a pathway, largest first; none for any other driver."""
    if driver.causes[0].kind != PATHWAY:
        return pd.Series(dtype=float)
    weights = pd.Series(driver.carriers).sort_values(key=abs, ascending=False)
    held = np.square(weights).cumsum() / np.square(weights).sum()
    return weights.head(min(int((held < CARRIED_SHARE).sum()) + 1, MOST_CARRIERS))


def same_driver(driver: Driver, among: list[Driver]) -> int | None:
    """The place of the one that shares most of a driver's causes, if any shares one."""
    own = {cause[:2]: cause.probability for cause in driver.causes}
    shared = [sum(min(cause.probability, own.get(cause[:2], 0)) for cause in other.causes) for other in among]
    return int(np.argmax(shared)) if any(shared) else None


def _support(model: Model, target: int, found: list[Driver]) -> tuple[np.ndarray, np.ndarray]:
    """How many folds have each driver, and the AUROC that their held-out lines lose without it."""
    counts, folds = np.zeros(len(found), int), held_out(model, target)
    if not found or not folds:
        return counts, np.full(len(found), np.nan)
    scores = []
    for fold in folds:
        # The last column keeps every driver.
        log_odds = fold.log_odds()[:, None].repeat(1, len(found) + 1)
        matches = [(same_driver(driver, found), driver) for driver in fold.network.drivers(target)]
        for place, driver in matches:
            if place is not None:
                log_odds[:, place] -= fold.weighted_sum(driver.feature_weights)
        counts[list({place for place, _ in matches if place is not None})] += 1
        scores.append(log_odds)
    labels = np.concatenate([fold.dependent for fold in folds])[:, None].repeat(len(found) + 1, axis=1)
    auroc = gene_auroc(
        torch.cat(scores).numpy(), labels, model.folds[np.concatenate([fold.rows for fold in folds])]
    ).value
    return counts, auroc[-1] - auroc[:-1]
