"""Features by name, and those that a target's predictions rest on."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.features import COPY_NUMBER, EXPRESSION, MUTATION, TRAIT, Feature
from biovnn_core.explain.cache import cached
from biovnn_core.explain.held_out import held_out
from biovnn_core.explain.lines import line_predictions
from biovnn_core.model.model import Model
from biovnn_core.reference.genes import approved, find_gene


def find_feature(model: Model, name: str) -> Feature:
    """The measurement that a name stands for: ``TP53``, ``p53 mutation``, ``TP53 copy number`` or ``MSI``."""
    measurements, name = model.dataset.measurements, " ".join(name.split())
    for trait in measurements.get(TRAIT, ()):
        if name == trait or (name.casefold() == trait.casefold() and name.upper() not in model.expression):
            return Feature(TRAIT, trait)
    kind = next((kind for kind in (MUTATION, COPY_NUMBER) if name.lower().endswith(f" {_word(kind)}")), EXPRESSION)
    gene = name if kind == EXPRESSION else name[: -len(_word(kind)) - 1]
    if kind not in measurements:
        raise InputError(f"This model was trained without {_word(kind)} data.")
    [symbol] = approved([gene])
    if symbol and gene not in measurements[kind] and symbol not in measurements[kind]:
        raise InputError(f"This model's data have no {_word(kind)} of {symbol}.")
    return Feature(kind, find_gene(gene, measurements[kind].columns))


def _word(kind: str) -> str:
    return kind.replace("_", " ")


def feature_values(model: Model, feature: Feature) -> pd.Series:
    """By line, as it was given. NaN is not measured."""
    return model.dataset.measurements[feature.kind][feature.name].reindex(model.lines.index)


def is_yes_or_no(model: Model, feature: Feature) -> bool:
    """Whether a line has the feature or not, rather than more or less of it."""
    return feature.kind == MUTATION or (
        feature.kind == TRAIT and bool(feature_values(model, feature).dropna().isin([0, 1]).all())
    )


def labels_of(model: Model, genes: Collection[str]) -> list[str]:
    """Some genes' features, of every kind."""
    return [label for label, gene in zip(model.blueprint.labels, model.blueprint.genes, strict=True) if gene in genes]


@cached
def feature_importance(model: Model, gene: str) -> pd.DataFrame:
    """By feature, most important first.

    ``importance`` is its mean absolute contribution to the target's log-odds over held-out lines, and
    ``direction`` is 1 where more of it raises the prediction and -1 where it lowers it.
    """
    folds = held_out(model, model.target_position(gene))
    sizes = np.reshape([fold.sizes() for fold in folds], (-1, len(model.blueprint.features))).astype(float)
    importance = np.abs(sizes).sum(axis=0) / max(sum(len(fold.rows) for fold in folds), 1)
    table = pd.DataFrame({"importance": importance, "direction": np.sign(sizes.sum(axis=0))}, model.blueprint.labels)
    return table.rename_axis("gene").sort_values("importance", ascending=False, kind="stable")


def expression_against_dependency(model: Model, gene: str, feature: str) -> pd.DataFrame:
    """By screened line: a feature as it was given, in a column named for its kind, beside the measured dependency."""
    found = find_feature(model, feature)
    table = line_predictions(model, gene).assign(**{found.kind: feature_values(model, found)})
    return table.dropna(subset=["measured", found.kind])
