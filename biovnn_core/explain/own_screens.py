"""A user's own CRISPR screen beside the predictions for the same samples.

A few samples cannot test whether a target's prediction follows the samples. So each sample is judged on its own,
across targets, and always beside what the average cell line would have foretold: most of any such agreement comes
from the genes that every cell needs.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from biovnn_core.common.errors import InputError
from biovnn_core.data.outcomes import Outcome, read_dependency
from biovnn_core.data.read_reports import some
from biovnn_core.explain.annotations import match_samples
from biovnn_core.explain.cohorts import PredictedCohort
from biovnn_core.explain.lines import LEAST_EXCESS, ranked_dependencies
from biovnn_core.explain.neighbours import resemblance
from biovnn_core.io.sources import Source

PICKS = 20
# A sample that correlates more than this with a screened line is taken to be that line.
SAME_LINE = 0.98


@dataclass(frozen=True, eq=False)
class OwnScreen:
    """The ``outcome`` for the samples and targets that a screen shares with a cohort, and ``notes`` on the rest."""

    cohort: PredictedCohort
    outcome: Outcome
    notes: list[str]

    def against_predictions(self, sample: str) -> pd.DataFrame:
        """A sample's screened targets in the order of its ranking. The first twenty that stand out are ``picked``."""
        model = self.cohort.model
        ranked = ranked_dependencies(model, model.profile(sample, self.cohort.samples))
        table = ranked[["predicted", "typical", "excess", "caveat"]].assign(
            measured=self.outcome.values.loc[sample], dependent=self.outcome.calls.loc[sample] == 1
        )
        table = table.dropna(subset="measured").astype({"dependent": bool})
        eligible = (table["caveat"] == "") & (table["excess"] > LEAST_EXCESS)
        return table.assign(picked=eligible & (eligible.cumsum() <= PICKS))


def read_screen(cohort: PredictedCohort, source: Source | pd.DataFrame) -> OwnScreen:
    """Read gene effect, probabilities or calls for any of a cohort's samples.

    >>> screen_agreement(read_screen(cohort, "organoid_gene_effect.csv"))
    """
    read, report = read_dependency(source)
    genes = cohort.predictions.columns[~cohort.is_drug].intersection(read.values.columns)
    if genes.empty:
        raise InputError(f"{report.file} has none of the genes that this model predicts.")
    notes = [*report.lines(), f"Read as {read.scale_of('').name} ({read.rule}). {len(genes):,} genes are targets."]
    values = match_samples(report.file, read.values[genes], cohort.predictions.index, notes).dropna(how="all")
    is_known = resemblance(cohort.model, cohort.samples)["similarity"][values.index] > SAME_LINE
    if is_known.any():
        seen = some(list(values.index[is_known]))
        notes.append(f"The model was trained on lines that match these, so their agreement flatters it: {seen}.")
    return OwnScreen(cohort, Outcome(values, read.kind), notes)


def screen_agreement(screen: OwnScreen) -> pd.DataFrame:
    """By screened sample, how well its predictions held.

    Returns
    -------
    Of its ``picks``, the ``hits``, with a 95% Wilson interval (``hits_low``, ``hits_high``); how many the model
    expected (``predicted_hits``), how many an average cell line has (``typical_hits``), and how many of the same genes
    the other screened samples need (``hits_in_others``). Then the ``auroc`` over all its screened ``targets``, and that
    of the average cell line's probabilities (``typical_auroc``).
    """
    rows, calls = {}, screen.outcome.calls
    for sample in calls.index:
        table = screen.against_predictions(sample)
        picks = table[table["picked"]]
        hits = int(picks["dependent"].sum())
        interval = scipy.stats.binomtest(hits, len(picks)).proportion_ci(method="wilson") if len(picks) else (0, 0)
        rows[sample] = {
            "targets": len(table),
            "picks": len(picks),
            "hits": hits,
            "hits_low": interval[0] * len(picks),
            "hits_high": interval[1] * len(picks),
            "predicted_hits": float(picks["predicted"].sum()),
            "typical_hits": float(picks["typical"].sum()),
            "hits_in_others": calls[picks.index].drop(sample).mean().mean() * len(picks),
            "auroc": _auroc(table["predicted"], table["dependent"]),
            "typical_auroc": _auroc(table["typical"], table["dependent"]),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("sample")


def _auroc(values: pd.Series, labels: pd.Series) -> float:
    if labels.nunique() < 2:
        return np.nan
    return scipy.stats.mannwhitneyu(values[labels], values[~labels]).statistic / (labels.sum() * (~labels).sum())
