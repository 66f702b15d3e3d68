"""Predicted values of continuous outcomes, such as gene effect and AUC: along one target, and along one sample."""

import numpy as np
import pandas as pd

from biovnn_core.explain.cache import cached
from biovnn_core.model.gene_drugs import general_sensitivity
from biovnn_core.model.model import Model, Profile
from biovnn_core.model.outputs import predict_values, who_predicts

VALUES = ["value", "low", "high"]


@cached
def target_values(model: Model, target: str) -> pd.DataFrame:
    """By line: the predicted ``value``, and the ``low`` and ``high`` ends of its interval. None without values."""
    if not model.has_values[target]:
        return pd.DataFrame(index=model.lines.index)
    place, values = model.target_position(target), np.empty((len(model.lines), 3), np.float32)
    for [network], rows in who_predicts(model.networks, model.final, model.folds, len(values)):
        values[rows] = network.values(network(model.inputs_of(rows), place)[:, None], slice(place, place + 1))[..., 0].T
    return pd.DataFrame(values, model.lines.index, VALUES)


def profile_values(model: Model, profile: Profile) -> pd.DataFrame:
    """By target that has values: a sample's ``value`` with its interval, the ``typical_value``, and the ``excess``.

    For a gene, that is how much further down the value lies than the typical one. For a drug, it is the same in the
    drug's standard deviations, less what the sample's ``general`` sensitivity to all drugs would lead one to expect.
    """
    table = pd.DataFrame(predict_values(profile.networks, profile.inputs)[:, 0].T, model.targets.index, VALUES)
    table["typical_value"] = model.targets["mean_value"]
    table["excess"] = table["typical_value"] - table["value"]
    if model.measured.drugs:
        trend = _general_trend(model)
        scores = table["excess"][trend.index] / trend["deviation"]
        table.loc[trend.index, "general"] = general = general_sensitivity(scores.to_numpy()[None])[0]
        table.loc[trend.index, "excess"] = (scores - trend["slope"] * general).astype(table["excess"].dtype)
    return table[model.has_values]


@cached
def _general_trend(model: Model) -> pd.DataFrame:
    """Each drug's standard ``deviation``, and how steeply it follows a line's general sensitivity in the screen."""
    values = model.measured.values.iloc[:, model.measured.screens()[1]]
    scores = (values.mean() - values) / values.std()
    general = general_sensitivity(scores.to_numpy())
    squares = np.square(general) @ scores.notna().to_numpy()
    return pd.DataFrame({"deviation": values.std(), "slope": general @ scores.fillna(0) / squares.clip(min=1e-9)})
