"""What a model predicts: a screen's values, the rule that calls a line dependent, and the genes behind each target."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.matrices import read_matrix
from biovnn_core.data.read_reports import ReadReport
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


class Drug(NamedTuple):
    """A drug's known target genes, what its values are (low is sensitive), and the cut that calls a line sensitive."""

    genes: frozenset[str]
    scale: str
    cut: float


@dataclass(frozen=True, eq=False)
class Outcome:
    """What was measured for each target: the knock-outs, then any drugs.

    Attributes
    ----------
    values
        Lines × targets, float32, with NaN where missing.
    kind, cut
        The knock-outs' scale, and the user's own cut for it.
    drugs
        The columns that are drugs. For them, "dependent" means sensitive.
    """

    values: pd.DataFrame
    kind: str
    cut: float | None = None
    drugs: dict[str, Drug] = field(default_factory=dict)

    def scale_of(self, target: str) -> Scale:
        """What a target's values are, with the cut that is in force."""
        if target in self.drugs:
            return Scale(self.drugs[target].scale, self.drugs[target].cut, falls=True)
        return SCALES[self.kind] if self.cut is None else replace(SCALES[self.kind], cut=self.cut)

    @cached_property
    def scales(self) -> pd.DataFrame:
        """Each target's ``cut``, and whether its scale ``falls``. Those that do are continuous."""
        scales = [self.scale_of(target) for target in self.values.columns]
        columns = {
            "cut": np.array([s.cut for s in scales], np.float32),
            "falls": np.array([s.falls for s in scales], bool),
        }
        return pd.DataFrame(columns, self.values.columns)

    @cached_property
    def calls(self) -> pd.DataFrame:
        """1 where a line is dependent, 0 where it is not, and NaN where that was not measured."""
        values, cuts = self.values.to_numpy(), self.scales["cut"].to_numpy()
        called = np.where(self.scales["falls"], values <= cuts, values >= cuts)
        calls = np.where(np.isnan(values), np.float32("nan"), called)
        return pd.DataFrame(calls, self.values.index, self.values.columns, copy=False)

    @property
    def graded(self) -> pd.DataFrame:
        """The values, turned where need be so that the higher one is the more dependent."""
        return self.values * np.where(self.scales["falls"], -1, 1).astype(np.float32)

    def rule_of(self, target: str) -> str:
        """A target's cut in words."""
        scale = self.scale_of(target)
        if target not in self.drugs and self.kind == "call":
            return "1 = dependent"
        called = "sensitive" if target in self.drugs else "dependent"
        return f"{called} at {scale.cut:.3g} or {'below' if scale.falls else 'above'}"

    def label_of(self, target: str) -> str:
        """An axis title for a target's measured values."""
        return f"Measured {self.scale_of(target).name} ({self.rule_of(target)})"

    @property
    def rule(self) -> str:
        """The knock-outs' cut in words."""
        return self.rule_of("")

    @property
    def label(self) -> str:
        """An axis title for the knock-outs' measured values."""
        return self.label_of("")

    def genes_behind(self, target: str) -> frozenset[str]:
        """The genes that a target acts on. For a knock-out, that is its own."""
        return self.drugs[target].genes if target in self.drugs else frozenset([target])

    def take(self, lines: pd.Index | slice = slice(None), targets: list[str] | slice = slice(None)) -> Outcome:
        """The same outcome for some of its lines or targets."""
        return replace(self, values=self.values.loc[lines, targets])

    def screens(self) -> list[slice]:
        """The columns of the knock-outs and of the drugs. Either may be empty."""
        genes = int((~self.values.columns.isin(self.drugs)).sum())
        return [slice(0, genes), slice(genes, self.values.shape[1])]

    def joined(self, drugs: Outcome) -> Outcome:
        """These knock-outs and some drugs, for the lines of either."""
        return replace(self, values=pd.concat([self.values, drugs.values], axis=1).sort_index(), drugs=drugs.drugs)


def drug_outcome(values: pd.DataFrame, scale: str, genes: Mapping[str, frozenset[str]]) -> Outcome:
    """Lines × drugs as an outcome. A line is sensitive from one standard deviation below a drug's mean."""
    cuts = values.mean() - values.std()
    return Outcome(
        values, "call", drugs={drug: Drug(genes.get(drug, frozenset()), scale, float(cuts[drug])) for drug in values}
    )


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
