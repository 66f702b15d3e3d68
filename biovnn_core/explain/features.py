"""The features that a target's predictions rest on, and what each says of the dependency alone."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import special

from biovnn_core.common.errors import InputError
from biovnn_core.data.features import COPY_NUMBER, EXPRESSION, MUTATION, TRAIT, Feature
from biovnn_core.explain.cache import cached
from biovnn_core.explain.lines import line_predictions, lineages
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import q_values, ranks, z_scores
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
    target = model.target_position(gene)
    size, covariance = np.zeros((2, len(model.blueprint.features)))
    lines = 0
    for network, rows, inputs, _ in model.held_out(target):
        contributions = network.gene_contributions(inputs, target)
        covariance += (inputs - network.mean).nan_to_num_().mul_(contributions - contributions.mean(0)).sum(0).numpy()
        size += contributions.abs_().sum(0).numpy()
        lines += len(rows)
    table = pd.DataFrame({"importance": size / max(lines, 1), "direction": np.sign(covariance)}, model.blueprint.labels)
    return table.rename_axis("gene").sort_values("importance", ascending=False, kind="stable")


def expression_against_dependency(model: Model, gene: str, feature: str) -> pd.DataFrame:
    """By screened line: a feature as it was given, in a column named for its kind, beside the measured dependency."""
    found = find_feature(model, feature)
    table = line_predictions(model, gene).assign(**{found.kind: feature_values(model, found)})
    return table.dropna(subset=["measured", found.kind])


@cached
def feature_tests(model: Model, gene: str) -> pd.DataFrame:
    """Each feature alone against a target's measured dependency, with no model involved; strongest first.

    Returns
    -------
    DataFrame
        By feature: its ``kind``, and the screened ``lines`` in which it was measured. ``effect`` is its mean in the
        dependent lines less that in the others, in standard deviations. ``auroc`` is below 0.5 where dependent lines
        have less of it. ``p`` and ``q`` are two-sided. The same columns with ``within_`` compare only lines of one
        lineage, and are absent where the model knows too few.

    Examples
    --------
    >>> feature_tests(model, "SMARCA2").index[0]
    'SMARCA4'
    """
    calls, known = model.measured.calls[model.find_target(gene)].dropna(), lineages(model)
    if calls.nunique() < 2:
        raise InputError(f"{gene} needs a dependent and a nondependent line, so nothing can be tested.")
    strata = {"": np.zeros(len(calls), int)}
    if known is not None:
        strata["within_"] = pd.factorize(known[calls.index])[0]
    tables = []
    # All that was measured counts: the model keeps only the genotype that it uses, which would flatter the q-values.
    for kind, measured in model.dataset.measurements.items():
        values = measured.reindex(calls.index).to_numpy(np.float32)
        tests = [
            _compare(values, calls.to_numpy() == 1, groups, model.manifest.replication).add_prefix(prefix)
            for prefix, groups in strata.items()
        ]
        about = pd.DataFrame({"kind": kind, "lines": (~np.isnan(values)).sum(axis=0)})
        tables.append(pd.concat([about, *tests], axis=1).set_axis([Feature(kind, name).label for name in measured]))
    table = pd.concat(tables).rename_axis("feature").dropna(subset="p")
    for prefix in strata:
        table.insert(table.columns.get_loc(f"{prefix}p") + 1, f"{prefix}q", q_values(table[f"{prefix}p"]))
    return table.sort_values("p", kind="stable")


def _compare(values: np.ndarray, dependent: np.ndarray, groups: np.ndarray, replication: float) -> pd.DataFrame:
    """Mann-Whitney tests of each column within groups, joined with van Elteren's weights."""
    sums = np.zeros((9, values.shape[1]))
    for group in np.unique(groups):
        if len(set(dependent[groups == group])) == 2:
            sums += _sums(values[groups == group], dependent[groups == group])
    won, pairs, statistic, variance, shift, weight, hits, expected, hit_variance = sums
    p = 2 * special.ndtr(-np.abs(z_scores(statistic, variance * replication)))
    # A few carriers among a few dependent lines are far from normal, and would pass by chance.
    counted = (np.isnan(values) | (values == 0) | (values == 1)).all(axis=0) & (hit_variance > 0)
    p[counted] = _count_p(*(each[counted] / replication for each in (hits, expected, hit_variance)))
    deviation = pd.DataFrame(values).std().to_numpy()
    tested = (pairs > 0) & (deviation > 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        table = pd.DataFrame({"effect": shift / weight / deviation, "auroc": 0.5 + won / pairs, "p": p})
    return table.where(pd.Series(tested), axis=0)


def _sums(values: np.ndarray, dependent: np.ndarray) -> np.ndarray:
    """One group's terms of :func:`_compare`, each column on the lines in which it was measured."""
    known = ~np.isnan(values)
    lines, positives = known.sum(axis=0).clip(min=1), known[dependent].sum(axis=0)
    pairs = positives * (lines - positives)
    ranked = (ranks(np.where(known, values, np.inf)) - (lines + 1).astype(np.float32) / 2) * known
    filled = np.where(known, values, np.float32(0))
    mean = filled.sum(axis=0) / lines
    centred = (filled - mean.astype(np.float32)) * known
    label_variance = pairs / lines / (lines - 1).clip(min=1)
    won = ranked[dependent].sum(axis=0)
    return np.array(
        [
            won,
            pairs,
            won / (lines + 1),
            label_variance * np.square(ranked).sum(axis=0) / (lines + 1) ** 2,
            centred[dependent].sum(axis=0),
            pairs / lines,
            filled[dependent].sum(axis=0),
            mean * positives,
            label_variance * np.square(centred).sum(axis=0),
        ]
    )


def _count_p(hits: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Twice the smaller tail of the binomial distribution with this mean and variance."""
    chance = (1 - variance / mean).clip(1e-6, 1 - 1e-6)
    misses = (mean / chance - hits).clip(min=1e-9)
    above = special.betainc(hits.clip(min=1e-9), misses + 1, chance)
    return (2 * np.minimum(above, special.betainc(misses, hits + 1, 1 - chance))).clip(max=1)
