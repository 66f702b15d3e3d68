"""Score a model's held-out predictions beside the baselines, which get the same lines, folds and inputs."""

import pandas as pd

from biovnn_core.data.features import EXPRESSION, KINDS, features_of
from biovnn_core.evaluation import baselines
from biovnn_core.evaluation.report import Evaluation, evaluate, with_lineage
from biovnn_core.model.dataset import Dataset
from biovnn_core.model.manifest import Manifest


def score(predictions: pd.DataFrame, dataset: Dataset, manifest: Manifest, *, forest: bool) -> Evaluation:
    """Evaluate held-out predictions beside the baselines."""
    labels, folds = dataset.outcome.calls, dataset.folds
    methods = baselines.ALWAYS | ({"forest": baselines.forest} if forest else {})
    inputs, lineages = _baseline_inputs(dataset, manifest), dataset.lines.loc[labels.index, "lineage"]
    others = baselines.cross_validate(methods, inputs, dataset.outcome.graded, lineages, folds)
    held_out = folds >= 0
    predicted = {"model": predictions.to_numpy()[: len(folds)][held_out], **others}
    has_lineage = with_lineage(lineages[held_out], lineages)
    return evaluate(predicted, labels[held_out], folds[held_out], labels, has_lineage, replication=manifest.replication)


def _baseline_inputs(dataset: Dataset, manifest: Manifest) -> pd.DataFrame:
    """The screened lines' expression as it was given, and all the genotype that the model could choose from."""
    tables = []
    for kind, table in dataset.measurements.items():
        screened = table.iloc[: len(dataset.folds)]
        if kind == EXPRESSION:
            tables.append(screened)
        elif not manifest.architecture.follows_paper:
            names = KINDS[kind].choose(screened)
            tables.append(screened[names].set_axis([feature.label for feature in features_of(kind, names)], axis=1))
    return pd.concat(tables, axis=1)
