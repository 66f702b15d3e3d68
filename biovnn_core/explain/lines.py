"""Predictions read along one gene or one line."""

import numpy as np
import pandas as pd
import torch

from biovnn_core.data.ranks import percentiles
from biovnn_core.explain.cache import cached
from biovnn_core.explain.values import profile_values, target_values
from biovnn_core.model.dataset import HELD_OUT
from biovnn_core.model.model import Model, Profile
from biovnn_core.model.outputs import mean_probability

UNKNOWN = "Unknown"
NOT_EXPRESSED, ON_INFILTRATE = "Not expressed", "Rests on the infiltrate"
# In log2(TPM+1); where training had another unit, the lowest genes of a sample stand in.
SILENT_LEVEL, SILENT_SHARE = 0.5, 0.1
LEAST_EXCESS = 0.05
ABOUT_TARGETS = ["kind", "auroc", "pearson_r", "predictable", "common_essential", "druggable", "drugs", "target_genes"]


def lineages(model: Model) -> pd.Series | None:
    """Each line's lineage, or None where too few are known for anything to be compared with lineage."""
    return model.lines["lineage"].fillna(UNKNOWN) if model.targets["lineage_mean_auroc"].notna().any() else None


def line_predictions(model: Model, gene: str) -> pd.DataFrame:
    """By line: the ``predicted`` probability and its ``status``, the ``measured`` value, and if it is ``dependent``.

    For a drug, that means sensitive. A continuous outcome also has its ``value``, between ``low`` and ``high``.
    """
    gene = model.find_target(gene)
    return model.lines[["name"]].assign(
        lineage=model.lines["lineage"].fillna(UNKNOWN),
        status=model.status,
        predicted=model.predictions[gene],
        **target_values(model, gene),
        measured=model.measured.values[gene],
        dependent=model.measured.calls[gene].astype("boolean"),
    )


def extreme_lines(model: Model, gene: str) -> tuple[str, str]:
    """The held-out lines with the highest and the lowest prediction for a gene."""
    lines = strongest_first(line_predictions(model, gene)[model.status == HELD_OUT])
    return lines.index[0], lines.index[-1]


def strongest_first(lines: pd.DataFrame) -> pd.DataFrame:
    """Lines by their predicted value if they have one, since a gene that all need is certain in each."""
    column = "value" if "value" in lines else "predicted"
    return lines.sort_values(column, ascending=column == "value", kind="stable")


@cached
def lines_to_test(model: Model, gene: str) -> pd.DataFrame:
    """The lines never screened for a gene, likeliest first, with the networks' deviation (``spread``)."""
    table, target = line_predictions(model, gene), model.target_position(gene)
    untested = table["measured"].isna().to_numpy()
    screened = len(model.folds)
    parts = [
        model.inputs[np.flatnonzero(untested[:screened]).tolist()],
        model.inputs_of(np.arange(screened, len(untested))),
    ]
    probabilities = torch.stack(
        [torch.cat([net(part, target) for part in parts]) for net in model.all_networks]
    ).sigmoid()
    table = table[untested].drop(columns=["status", "measured", "dependent"])
    return strongest_first(table.assign(spread=pd.DataFrame(probabilities.numpy()).std().to_numpy()))


def ranked_dependencies(model: Model, profile: Profile) -> pd.DataFrame:
    """A line's or sample's targets, the most unusual dependency first, and after the genes any drugs.

    ``excess`` is the ``predicted`` probability less the ``typical`` one among the screened lines. Ranking by
    probability would put first the genes that every cell needs. Targets with a ``caveat`` come last: those
    that are not expressed, and in tissue those that owe most of their excess to genes of the infiltrate.

    Where values are predicted, they set the ``excess``, as in ``profile_values``: so a gene that every line needs is
    ranked by how strongly, and a drug by what is particular to the sample.
    """
    if profile.line is None:
        predicted = mean_probability(profile.networks, profile.inputs)[0]
    else:
        predicted = model.predictions.loc[profile.line].to_numpy()
    table = pd.DataFrame({"predicted": predicted, "typical": typical_probabilities(model)}, model.targets.index)
    table["excess"] = table["predicted"] - table["typical"]
    if profile.line in model.measured.values.index:
        table["measured"] = model.measured.values.loc[profile.line]
    else:
        table["spread"] = model.disagreement(profile.inputs)[0]
    known = model.targets.filter(ABOUT_TARGETS)
    table["caveat"] = ""
    if profile.tissue:
        rest = without_infiltrate(model, profile.inputs)[0] - table["typical"]
        table.loc[(table["excess"] > LEAST_EXCESS) & (rest < table["excess"] / 2), "caveat"] = ON_INFILTRATE
    table.loc[table.index.isin(silent_genes(model, profile.expression)), "caveat"] = NOT_EXPRESSED
    if model.has_values.any():
        values = profile_values(model, profile)
        table = table.assign(excess=values.pop("excess").combine_first(table["excess"])).join(values)
    table = table.join(known).sort_values("excess", ascending=False)
    return table.iloc[np.lexsort([table["caveat"] != "", table.index.isin(model.measured.drugs)])]


@cached
def typical_probabilities(model: Model) -> np.ndarray:
    """Each target's mean probability over the lines of its own screen."""
    predicted, measured = model.predictions.to_numpy()[: len(model.folds)], model.measured.values.notna().to_numpy()
    screens = [columns for columns in model.measured.screens() if columns.stop > columns.start]
    return np.concatenate([predicted[measured[:, columns].any(axis=1), columns].mean(axis=0) for columns in screens])


def silent_genes(model: Model, expression: pd.Series) -> pd.Index:
    """Any gene that is as low in the sample as the model's genes are where they are silent in training."""
    genes = model.preprocessing.genes
    values = expression.reindex(genes).to_numpy()
    reference = model.preprocessing.reference[:, : len(genes)]
    if 0 <= np.nanmin(reference) < SILENT_LEVEL and np.nanmax(reference) <= 20:
        share = (reference[:, ~np.isnan(values)] < SILENT_LEVEL).mean()
    else:
        low = percentiles(reference)[:, ~np.isnan(values)]
        share = (low < SILENT_SHARE).mean()
    return expression.index[expression <= np.nanquantile(values, share, method="lower")]


def without_infiltrate(model: Model, inputs: torch.Tensor) -> np.ndarray:
    """Samples' probabilities if the genes that stroma and immune cells raise had not been measured."""
    raised = torch.from_numpy(np.flatnonzero(model.corrector.purifier.infiltrate_genes))
    return mean_probability(model.final, inputs.index_fill(1, raised, torch.nan))
