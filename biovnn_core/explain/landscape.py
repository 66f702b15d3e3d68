"""New samples and the cell lines on one plane."""

import numpy as np
import pandas as pd
from scipy.sparse.linalg import svds

from biovnn_core.explain.cache import cached
from biovnn_core.explain.cohorts import PredictedCohort
from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.explain.neighbours import VARIABLE_GENES, resemblance
from biovnn_core.model.model import Model

LINE, SAMPLE = "cell line", "sample"


@cached
def _lines(model: Model) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The most variable genes, their means, and the screened lines' deviations from those."""
    values = model.inputs[: len(model.folds), : len(model.preprocessing.genes)]
    mean = values.nanmean(0).nan_to_num().numpy()
    centred = np.nan_to_num(values.numpy() - mean)
    genes = np.argsort(-centred.var(axis=0))[:VARIABLE_GENES]
    return genes, mean[genes], centred[:, genes]


def cohort_map(cohort: PredictedCohort) -> pd.DataFrame:
    """The screened lines and the samples, on the first two principal components of the lines' expression.

    The samples are corrected as for prediction and then projected, so none of them moves another. Returns ``kind``,
    ``name``, ``lineage`` (for a sample, that of its ``nearest`` line), ``PC1`` and ``PC2``.
    """
    model, names = cohort.model, cohort.predictions.index
    genes, mean, centred = _lines(model)
    axes = svds(centred, k=2, v0=np.ones(min(centred.shape), np.float32) + np.arange(min(centred.shape)) % 2)[2][::-1].T
    values = cohort.samples.inputs[:, genes].numpy()[cohort.samples.coverage.index.get_indexer(names)] - mean
    # Missing genes would pull a sample to the middle, so each axis is scaled up for the weight that they hold.
    placed = np.nan_to_num(values) @ axes / (~np.isnan(values) @ np.square(axes)).clip(min=1e-6)
    lines = model.lines[["name", "lineage"]].iloc[: len(model.folds)].fillna(UNKNOWN).assign(kind=LINE)
    lines[["PC1", "PC2"]] = centred @ axes
    nearest = resemblance(model, cohort.samples)["nearest"][names]
    lineage = nearest.map(lines.drop_duplicates("name").set_index("name")["lineage"])
    samples = pd.DataFrame({"name": names, "lineage": lineage, "kind": SAMPLE, "nearest": nearest}, names)
    samples[["PC1", "PC2"]] = placed
    return pd.concat([samples, lines]).rename_axis("id")
