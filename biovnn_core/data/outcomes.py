"""CRISPR screens: probabilities of dependency, calls, or gene effect."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.matrices import read_matrix
from biovnn_core.data.parsed import read_once
from biovnn_core.io.sources import Source

EFFECT_THRESHOLD = -0.5
Kind = Literal["probability", "call", "effect"]
_LABELS = {
    "probability": "Measured probability of dependency",
    "call": "Measured dependency (1 = dependent)",
    "effect": f"Measured gene effect (dependent at {EFFECT_THRESHOLD} or below)",
}


@dataclass(frozen=True, eq=False)
class Dependency:
    """Lines by approved symbols, as measured (float32, NaN where missing), and what the values are."""

    values: pd.DataFrame
    kind: Kind

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """Values from 0 to 1, dependent from 0.5 up. Gene effect gives 1 at -0.5 or below, else 0."""
        if self.kind != "effect":
            return self.values
        effect = self.values.to_numpy()
        calls = np.where(np.isnan(effect), np.float32("nan"), effect <= EFFECT_THRESHOLD)
        return pd.DataFrame(calls, self.values.index, self.values.columns, copy=False)

    @property
    def label(self) -> str:
        """An axis title for the measured values."""
        return _LABELS[self.kind]


def read_dependency(source: Source | pd.DataFrame, *, keep: bool = False) -> Dependency:
    """Read a screen, with genes in its rows or in its columns, and recognise its scale.

    Parameters
    ----------
    source
        A path, an upload or a DataFrame.
    keep
        Keep a parsed copy of a large file on disk. Uploads are never kept.
    """
    values, report = read_once(source) if keep else read_matrix(source)
    numbers = values.to_numpy()
    lowest, highest = np.nanmin(numbers), np.nanmax(numbers)
    if lowest >= 0 and highest <= 1:
        return Dependency(values, "probability" if ((numbers > 0) & (numbers < 1)).any() else "call")
    if -20 < lowest <= EFFECT_THRESHOLD and highest < 20:
        # Gene effect is 0 for most genes and -1 for essential ones, so its long tail points down.
        # That of expression points up, and z-scores reach above 2.
        low, high = np.nanquantile(numbers, [0.01, 0.99])
        if -4 < low < -high and high < 1.5:
            return Dependency(values, "effect")
    raise InputError(
        f"{report.file} does not look like dependency: its values run from {lowest:.3g} to {highest:.3g}. "
        "Give probabilities from 0 to 1, calls of 0 and 1, or gene effect (0 for no effect, -1 for a typical "
        "essential gene). If this is expression, the two files may be swapped."
    )
