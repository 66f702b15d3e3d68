"""Which cell lines a sample resembles, and whether it resembles any."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from biovnn_core.explain.cache import cached
from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.model.model import Model, Profile
from biovnn_core.model.outputs import SAMPLES_AT_ONCE
from biovnn_core.model.preprocessing import Samples

VARIABLE_GENES = 2000


@cached
def _space(model: Model) -> tuple[Tensor, Tensor]:
    """The most variable genes, and the screened lines as unit vectors in them."""
    screened = model.inputs[: len(model.folds), : len(model.preprocessing.genes)]
    variance = torch.cat([(some - some.nanmean(0)).square_().nanmean(0) for some in screened.split(256, dim=1)])
    genes = variance.nan_to_num().topk(min(VARIABLE_GENES, len(variance))).indices
    return genes, _unit(screened[:, genes])


def _unit(rows: Tensor) -> Tensor:
    return torch.nn.functional.normalize((rows - rows.nanmean(1, keepdim=True)).nan_to_num_())


def _similarity(model: Model, inputs: Tensor) -> Tensor:
    """Correlations with the screened lines, over the variable genes that each sample has."""
    genes, lines = _space(model)
    values = inputs[:, genes]
    return _unit(values) @ lines.T / ((~values.isnan()).float() @ lines.square().T).sqrt().clamp(min=1e-6)


def resemblance(model: Model, samples: Samples) -> pd.DataFrame:
    """By sample: its gene ``coverage``, the ``nearest`` line and its ``similarity`` once corrected, and findings."""
    best = [_similarity(model, rows).max(1) for rows in samples.inputs.split(SAMPLES_AT_ONCE)]
    similarity, nearest = (torch.cat(part).numpy() for part in zip(*best, strict=True))
    near = samples.coverage.to_frame("coverage").assign(
        nearest=model.lines["name"].to_numpy()[nearest], similarity=similarity
    )
    # What is left of a foreign sample resembles every line a little, and that means nothing.
    near.loc[samples.findings["unlike"], ["nearest", "similarity"]] = np.nan
    return near.join(samples.findings).rename_axis("sample")


def nearest_lines(model: Model, profile: Profile, genes: list[str], *, count: int = 10) -> pd.DataFrame:
    """The screened lines most like a sample, with their measured dependency on some genes."""
    similarity = _similarity(model, profile.inputs)[0].numpy()
    rows = np.argsort(-similarity)[:count]
    table = model.lines[["name", "lineage"]].iloc[rows].fillna(UNKNOWN).assign(similarity=similarity[rows])
    return table.join(model.measured.values[[model.find_target(gene) for gene in genes]])


def example_samples(model: Model, *, count: int = 3) -> pd.DataFrame:
    """The expression of a few of the model's lines, unscreened ones if it has any, as a user might bring it."""
    rows = model.expression.tail(count)
    return rows.set_axis(
        [f"Example {number} ({name})" for number, name in enumerate(model.lines["name"].tail(count), 1)]
    )
