"""What each feature says of a target's measured dependency on its own, with no model involved."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import scipy

from biovnn_core.common.errors import InputError
from biovnn_core.common.threads import CORES, share_out
from biovnn_core.data.features import Feature
from biovnn_core.explain.cache import cached
from biovnn_core.explain.lines import lineages
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import q_values, ranks, z_scores

VALUES_AT_ONCE = 2**20


@cached
def feature_tests(model: Model, gene: str, among: Collection[str] = ()) -> pd.DataFrame:
    """Each feature alone against a target's measured dependency, with no model involved; strongest first.

    ``among`` limits the tests, and so the q-values, to some genes' features.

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
    rows, step = model.lines.index.get_indexer(calls.index), max(1, VALUES_AT_ONCE // len(calls))

    def test(part: tuple[str, pd.DataFrame]) -> pd.DataFrame:
        kind, measured = part
        values = np.asfortranarray(measured.to_numpy(np.float32)[rows])
        tests = [
            _compare(values, calls.to_numpy() == 1, groups, model.manifest.replication).add_prefix(prefix)
            for prefix, groups in strata.items()
        ]
        about = pd.DataFrame({"kind": kind, "lines": (~np.isnan(values)).sum(axis=0)})
        return pd.concat([about, *tests], axis=1).set_axis(
            [Feature(kind, name).label for name in measured.columns.tolist()]
        )

    # All that was measured counts: the model keeps only the genotype that it uses, which would flatter the q-values.
    measurements = model.dataset.measurements.items()
    chosen = {kind: table.loc[:, table.columns.isin(among)] if among else table for kind, table in measurements}
    parts = [
        (kind, table.iloc[:, start : start + step])
        for kind, table in chosen.items()
        for start in range(0, table.shape[1], step)
    ]
    tables = share_out(test, parts, CORES)
    table = pd.concat(tables).rename_axis("feature").dropna(subset="p")
    for prefix in strata:
        table.insert(table.columns.get_loc(f"{prefix}p") + 1, f"{prefix}q", q_values(table[f"{prefix}p"]))
    return table.sort_values("p", kind="stable")


def _compare(values: np.ndarray, dependent: np.ndarray, groups: np.ndarray, replication: float) -> pd.DataFrame:
    """Mann-Whitney tests of each column within groups, joined with van Elteren's weights."""
    sums, is_yes_or_no = np.zeros((9, values.shape[1])), (np.isnan(values) | (values == 0) | (values == 1)).all(axis=0)
    for group in np.unique(groups):
        if len(set(dependent[groups == group])) == 2:
            sums += _sums(values.T[:, groups == group].T, dependent[groups == group], is_yes_or_no.all())
    won, pairs, statistic, variance, shift, weight, hits, expected, hit_variance = sums
    p = 2 * scipy.special.ndtr(-np.abs(z_scores(statistic, variance * replication)))
    # A few carriers among a few dependent lines are far from normal, and would pass by chance.
    counted = is_yes_or_no & (hit_variance > 0)
    p[counted] = _count_p(*(each[counted] / replication for each in (hits, expected, hit_variance)))
    deviation = _deviation(values)
    tested = (pairs > 0) & (deviation > 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        table = pd.DataFrame({"effect": shift / weight / deviation, "auroc": 0.5 + won / pairs, "p": p})
    return table.where(pd.Series(tested), axis=0)


def _sums(values: np.ndarray, dependent: np.ndarray, is_yes_or_no: bool) -> np.ndarray:
    """One group's terms of :func:`_compare`, each column on the lines in which it was measured."""
    known, marks = ~np.isnan(values), dependent.astype(np.float32)
    lines, positives = known.sum(axis=0).clip(min=1), known[dependent].sum(axis=0)
    pairs = positives * (lines - positives)
    filled = np.where(known, values, np.float32(0))
    mean = filled.sum(axis=0) / lines
    centred = (filled - mean.astype(np.float32)) * known
    # The ranks of 0 and 1 lie half the lines apart, so they need no sorting.
    if is_yes_or_no:
        ranked = (filled * lines.astype(np.float32) - filled.sum(axis=0)) / 2 * known
    else:
        ranked = (ranks(np.where(known, values, np.inf)) - (lines + 1).astype(np.float32) / 2) * known
    label_variance = pairs / lines / (lines - 1).clip(min=1)
    won = marks @ ranked
    return np.array(
        [
            won,
            pairs,
            won / (lines + 1),
            label_variance * np.einsum("ij,ij->j", ranked, ranked) / (lines + 1) ** 2,
            marks @ centred,
            pairs / lines,
            marks @ filled,
            mean * positives,
            label_variance * np.einsum("ij,ij->j", centred, centred),
        ]
    )


def _deviation(values: np.ndarray) -> np.ndarray:
    """Over the lines that were measured; 0 for a constant."""
    centred = np.nan_to_num(values - np.fmin.reduce(values))
    lines = (~np.isnan(values)).sum(axis=0).clip(min=2)
    squares = np.einsum("ij,ij->j", centred, centred) - centred.sum(axis=0) ** 2 / lines
    return np.sqrt(squares.clip(min=0) / (lines - 1))


def _count_p(hits: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Twice the smaller tail of the binomial distribution with this mean and variance."""
    chance = (1 - variance / mean).clip(1e-6, 1 - 1e-6)
    misses = (mean / chance - hits).clip(min=1e-9)
    above = scipy.special.betainc(hits.clip(min=1e-9), misses + 1, chance)
    return (2 * np.minimum(above, scipy.special.betainc(misses, hits + 1, 1 - chance))).clip(max=1)
