"""Predictions read along one gene or one line."""

import numpy as np
import pandas as pd
import torch

from biovnn_core.data.ranks import percentiles
from biovnn_core.explain.cache import cached
from biovnn_core.model.dataset import HELD_OUT
from biovnn_core.model.model import Model, Profile, mean_probability

UNKNOWN = "Unknown"
NOT_EXPRESSED, ON_INFILTRATE = "Not expressed", "Rests on the infiltrate"
# In log2(TPM+1); where training had another unit, the lowest genes of a sample stand in.
SILENT_LEVEL, SILENT_SHARE = 0.5, 0.1
LEAST_EXCESS = 0.05


def lineages(model: Model) -> pd.Series | None:
    """Each line's lineage, or None where too few are known for anything to be compared with lineage."""
    return model.lines["lineage"].fillna(UNKNOWN) if model.targets["lineage_mean_auroc"].notna().any() else None


def line_predictions(model: Model, gene: str) -> pd.DataFrame:
    """By line: the ``predicted`` probability and its ``status``, the ``measured`` value, and if it is ``dependent``."""
    gene = model.find_target(gene)
    return model.lines[["name"]].assign(
        lineage=model.lines["lineage"].fillna(UNKNOWN),
        status=model.status,
        predicted=model.predictions[gene],
        measured=model.measured.values[gene],
        dependent=model.measured.calls[gene].astype("boolean"),
    )


def extreme_lines(model: Model, gene: str) -> tuple[str, str]:
    """The held-out lines with the highest and the lowest prediction for a gene."""
    predicted = model.predictions[model.find_target(gene)][model.status == HELD_OUT]
    return predicted.idxmax(), predicted.idxmin()


@cached
def lines_to_test(model: Model, gene: str) -> pd.DataFrame:
    """The lines never screened for a gene, likeliest first, with the networks' deviation (``spread``)."""
    table, target = line_predictions(model, gene), model.target_position(gene)
    untested = table["measured"].isna().to_numpy()
    inputs = model.inputs[np.flatnonzero(untested)]
    probabilities = torch.stack([network(inputs, target).sigmoid() for network in model.all_networks])
    table = table.loc[untested, ["name", "lineage", "predicted"]]
    return table.assign(spread=pd.DataFrame(probabilities.numpy()).std().to_numpy()).sort_values(
        "predicted", ascending=False
    )


def ranked_dependencies(model: Model, profile: Profile) -> pd.DataFrame:
    """A line's or sample's targets, the most unusual dependency first.

    ``excess`` is the ``predicted`` probability less the ``typical`` one among the screened lines. Ranking by
    probability would put first the genes that every cell needs. Targets with a ``caveat`` come last: those
    that are not expressed, and in tissue those that owe most of their excess to genes of the infiltrate.
    """
    if profile.line is None:
        predicted = mean_probability(profile.networks, profile.inputs)[0]
    else:
        predicted = model.predictions.loc[profile.line].to_numpy()
    screened = model.predictions.to_numpy()[: len(model.folds)]
    table = pd.DataFrame({"predicted": predicted, "typical": screened.mean(axis=0)}, model.targets.index)
    table["excess"] = table["predicted"] - table["typical"]
    if profile.line in model.measured.values.index:
        table["measured"] = model.measured.values.loc[profile.line]
    else:
        table["spread"] = model.disagreement(profile.inputs)[0]
    known = model.targets[["auroc", "predictable", "common_essential", "druggable", "drugs"]]
    table["caveat"] = ""
    if profile.tissue:
        table.loc[_rests_on_infiltrate(model, profile, table), "caveat"] = ON_INFILTRATE
    table.loc[table.index.isin(_silent_genes(model, profile)), "caveat"] = NOT_EXPRESSED
    table = table.join(known).sort_values("excess", ascending=False)
    return table.sort_values("caveat", key=lambda caveat: caveat != "", kind="stable")


def _silent_genes(model: Model, profile: Profile) -> pd.Index:
    """Any gene that is as low in the sample as the model's genes are where they are silent in training."""
    genes = model.preprocessing.genes
    values = profile.expression.reindex(genes).to_numpy()
    reference = model.preprocessing.reference[:, : len(genes)]
    if 0 <= np.nanmin(reference) < SILENT_LEVEL and np.nanmax(reference) <= 20:
        share = (reference[:, ~np.isnan(values)] < SILENT_LEVEL).mean()
    else:
        low = percentiles(reference)[:, ~np.isnan(values)]
        share = (low < SILENT_SHARE).mean()
    return profile.expression.index[profile.expression <= np.nanquantile(values, share, method="lower")]


def _rests_on_infiltrate(model: Model, profile: Profile, table: pd.DataFrame) -> pd.Series:
    """Whether over half of each excess goes when the genes that the infiltrate raises count as unmeasured."""
    inputs = profile.inputs.clone()
    inputs[:, np.flatnonzero(model.corrector.purifier.infiltrate_genes)] = torch.nan
    rest = mean_probability(profile.networks, inputs)[0] - table["typical"]
    return (table["excess"] > LEAST_EXCESS) & (rest < table["excess"] / 2)
