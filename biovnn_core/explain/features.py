"""The genes whose expression a target's predictions rest on."""

import numpy as np
import pandas as pd

from biovnn_core.explain.cache import cached
from biovnn_core.explain.lines import line_predictions
from biovnn_core.model.model import Model
from biovnn_core.reference.genes import find_gene

# A few lines of each fold tell a direction.
SIGN_LINES = 32


@cached
def feature_importance(model: Model, gene: str) -> pd.DataFrame:
    """By feature, most important first.

    ``importance`` is its mean absolute contribution to the target's log-odds over held-out lines, and
    ``direction`` is 1 where higher expression raises the prediction and -1 where it lowers it.
    """
    target = model.target_position(gene)
    size, covariance = np.zeros((2, len(model.blueprint.features)))
    lines = 0
    for network, rows, inputs, _ in model.held_out(target):
        contributions = network.gene_contributions(inputs, target)
        covariance += (
            (contributions[:SIGN_LINES] * (inputs[:SIGN_LINES] - inputs[:SIGN_LINES].nanmean(0))).nansum(0).numpy()
        )
        size += contributions.abs_().sum(0).numpy()
        lines += len(rows)
    table = pd.DataFrame({"importance": size / max(lines, 1), "direction": np.sign(covariance)}, model.blueprint.genes)
    return table.rename_axis("gene").sort_values("importance", ascending=False, kind="stable")


def expression_against_dependency(model: Model, gene: str, feature: str) -> pd.DataFrame:
    """By screened line: a gene's ``expression`` as it was given, beside the target's measured dependency."""
    table = line_predictions(model, gene).assign(
        expression=model.expression[find_gene(feature, model.expression.columns)]
    )
    return table.dropna(subset=["measured", "expression"])
