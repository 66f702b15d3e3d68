"""What a model predicts: a screen's values, the rule that calls a line dependent, and the genes behind each target."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.matrices import ReadReport, read_matrix
from biovnn_core.io.sources import Source


@dataclass(frozen=True)
class Scale:
    """What a screen's values are. Lines are called from ``cut`` up or, if ``falls``, from it down."""

    name: str
    cut: float
    falls: bool = False


SCALES = {
    "probability": Scale("probability of dependency", 0.5),
    "call": Scale("dependency call", 1),
    "effect": Scale("gene effect", -0.5, falls=True),
}


@dataclass(frozen=True, eq=False)
class Outcome:
    """Lines × targets as measured (float32, NaN where missing), their ``kind`` of scale, and the user's own ``cut``."""

    values: pd.DataFrame
    kind: str
    cut: float | None = None

    @cached_property
    def calls(self) -> pd.DataFrame:
        """1 where a line is dependent, 0 where it is not, and NaN where that was not measured."""
        values = self.values.to_numpy()
        called = values <= self._cut if SCALES[self.kind].falls else values >= self._cut
        calls = np.where(np.isnan(values), np.float32("nan"), called)
        return pd.DataFrame(calls, self.values.index, self.values.columns, copy=False)

    @property
    def graded(self) -> pd.DataFrame:
        """Labels from 0 to 1 that keep a screen's doubt: its probabilities if it has any, else the calls."""
        return self.values if self.kind == "probability" else self.calls

    @property
    def rule(self) -> str:
        """The cut in words."""
        if self.kind == "call":
            return "1 = dependent"
        return f"dependent at {self._cut:g} or {'below' if SCALES[self.kind].falls else 'above'}"

    @property
    def label(self) -> str:
        """An axis title for the measured values."""
        return f"Measured {SCALES[self.kind].name} ({self.rule})"

    def genes_behind(self, target: str) -> frozenset[str]:
        """The genes that a target acts on. For a knock-out, that is its own."""
        return frozenset([target])

    def take(self, lines: pd.Index | slice = slice(None), targets: list[str] | slice = slice(None)) -> "Outcome":
        """The same outcome for some of its lines or targets."""
        return replace(self, values=self.values.loc[lines, targets])

    @property
    def _cut(self) -> float:
        return SCALES[self.kind].cut if self.cut is None else self.cut


def read_dependency(source: Source | pd.DataFrame, *, cut: float | None = None) -> tuple[Outcome, ReadReport]:
    """Read a CRISPR screen, with genes in its rows or in its columns, and recognise its scale."""
    values, report = read_matrix(source)
    kind = _recognise(values.to_numpy(), report.file)
    if cut is not None and not (cut < 0 if SCALES[kind].falls else 0 < cut <= 1):
        needed = "below 0" if SCALES[kind].falls else "above 0 and at most 1"
        raise InputError(f"The cut {cut:g} does not suit {report.file}, a {SCALES[kind].name}: it must be {needed}.")
    return Outcome(values, kind, cut), report


def _recognise(numbers: np.ndarray, file: str) -> str:
    lowest, highest = np.nanmin(numbers), np.nanmax(numbers)
    if lowest >= 0 and highest <= 1:
        return "probability" if ((numbers > 0) & (numbers < 1)).any() else "call"
    if -20 < lowest <= SCALES["effect"].cut and highest < 20:
        # Gene effect is 0 for most genes and -1 for essential ones, so its long tail points down.
        # That of expression points up, and z-scores reach above 2.
        low, high = np.nanquantile(numbers, [0.01, 0.99])
        if -4 < low < -high and high < 1.5:
            return "effect"
    raise InputError(
        f"{file} does not look like dependency: its values run from {lowest:.3g} to {highest:.3g}. "
        "Give probabilities from 0 to 1, calls of 0 and 1, or gene effect (0 for no effect, -1 for a typical "
        "essential gene). If this is expression, the two files may be swapped. If it is gene effect upside down, "
        "negate it."
    )
