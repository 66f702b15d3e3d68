"""What a model can be told about a sample. A feature is a kind and a name: TP53's expression, say."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.plausibility import refuse_calls
from biovnn_core.data.ranks import match_distribution

EXPRESSION, MUTATION, COPY_NUMBER, TRAIT = "expression", "mutation", "copy_number", "trait"
LEAST_COVERAGE = 0.2
FEWEST_DIFFERENT = 4

Measurements = dict[str, pd.DataFrame]
"""Samples × names for each kind, as measured, with NaN where a value is absent. Absent is not zero."""


class Feature(NamedTuple):
    """One input of a network."""

    kind: str
    name: str

    @property
    def label(self) -> str:
        """What tables call it: ``TP53`` for the expression, ``TP53 mutation``, ``TP53 copy number`` and ``MSI``."""
        return self.name if self.kind in (EXPRESSION, TRAIT) else f"{self.name} {self.kind.replace('_', ' ')}"


@dataclass(frozen=True)
class Kind:
    """How one kind of measurement becomes features.

    Attributes
    ----------
    choose
        The columns of the screened lines' table that are worth learning from.
    check
        Refuses samples × features that no prediction should be made from.
    scale
        Puts samples × features on the networks' scale, given some training lines and whether the networks take ranks.
    """

    choose: Callable[[pd.DataFrame], list[str]]
    check: Callable[[pd.DataFrame], None]
    scale: Callable[[np.ndarray, np.ndarray, bool], np.ndarray]


def features_of(kind: str, names: list[str]) -> list[Feature]:
    """Features of one kind."""
    return [Feature(kind, name) for name in names]


def _expressed(expression: pd.DataFrame) -> list[str]:
    """Genes that vary and, where the values look like log2(TPM+1), pass 1 in at least 1% of lines."""
    lowest, highest = expression.min(), expression.max()
    keep = highest > lowest
    # log2(TPM+1) starts at 0, and a line's TPMs sum to a million at most. Other logarithms do not reach 12.
    if (
        0 <= lowest.min() < 1
        and 12 < highest.max() <= 20
        and (2 ** expression.head(50) - 1).sum(axis=1).median() < 1.2e6
    ):
        keep &= (expression > 1).mean() >= 0.01
    return list(expression.columns[keep])


def _check_expression(values: pd.DataFrame) -> None:
    coverage, genes = values.notna().mean(axis=1), values.shape[1]
    if coverage.min() < LEAST_COVERAGE:
        raise InputError(
            f"{coverage.idxmin()!r} has too few known genes: {round(coverage.min() * genes):,} of the model's "
            f"{genes:,}, and {LEAST_COVERAGE:.0%} are needed. Give genome-wide human expression."
        )
    if (flat := values.max(axis=1) == values.min(axis=1)).any():
        raise InputError(f"Every gene has the same value in {flat.idxmax()!r}. Remove that sample, or check it.")
    refuse_calls(values)


def _varying(genotype: pd.DataFrame) -> list[str]:
    """Columns in which a few lines differ from the typical one."""
    ordered = np.sort(genotype.to_numpy(np.float32).T)
    known = np.count_nonzero(~np.isnan(ordered), axis=1)
    typical = ordered[np.arange(len(ordered)), known // 2, None]
    return list(genotype.columns[known - np.count_nonzero(ordered == typical, axis=1) >= FEWEST_DIFFERENT])


# Their readers have put these on one scale already, and a sample may lack any of them.
_GENOTYPE = Kind(_varying, lambda values: None, lambda values, training, ranks: values)
KINDS = {
    EXPRESSION: Kind(_expressed, _check_expression, match_distribution),
    MUTATION: _GENOTYPE,
    COPY_NUMBER: _GENOTYPE,
    TRAIT: _GENOTYPE,
}
