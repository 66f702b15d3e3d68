"""A user's samples taken together: what varies among them, and what sets one apart from the others."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.features import EXPRESSION
from biovnn_core.data.ranks import percentiles
from biovnn_core.data.read_reports import count, some
from biovnn_core.explain.annotations import sample_groups
from biovnn_core.explain.groupings import Metadata
from biovnn_core.explain.lines import (
    LEAST_EXCESS,
    NOT_EXPRESSED,
    ON_INFILTRATE,
    ranked_dependencies,
    silent_genes,
    typical_probabilities,
    without_infiltrate,
)
from biovnn_core.io.sources import Source
from biovnn_core.model.model import Model
from biovnn_core.model.preprocessing import Samples

FEWEST_SAMPLES = 3
UNPREDICTABLE = "Not predictable"
# This many samples, evenly spaced, tell which genes a group expresses.
SAMPLES_ASKED = 100
# A target may vary among the samples if about a tenth of them express it.
HIGH_QUANTILE = 0.9


@dataclass(frozen=True, eq=False, repr=False)
class PredictedCohort:
    """New samples with their predictions and annotations. Make one with :func:`predict_cohort`.

    Attributes
    ----------
    predictions
        Probabilities, samples × targets, without the samples that are unlike anything in training.
    groups
        The same samples × annotations, as text.
    notes
        How the annotations were matched, and what was left out.
    """

    model: Model
    samples: Samples
    predictions: pd.DataFrame
    groups: pd.DataFrame
    notes: list[str]

    def __repr__(self) -> str:
        return f"<{count(len(self.predictions), 'sample')} and {count(self.groups.shape[1], 'annotation')}>"

    @cached_property
    def without_infiltrate(self) -> pd.DataFrame:
        """The predictions if, in tissue, the genes that stroma and immune cells raise had not been measured."""
        table, rows = self.predictions.copy(), np.flatnonzero(self.samples.findings["tissue"] & ~self._is_foreign)
        if len(rows):
            found = without_infiltrate(self.model, self.samples.inputs[rows.tolist()])
            table.loc[self.samples.findings.index[rows]] = found
        return table

    @cached_property
    def typical(self) -> pd.Series:
        """Each target's mean probability in the screened cell lines."""
        return pd.Series(typical_probabilities(self.model), self.predictions.columns)

    @property
    def is_drug(self) -> pd.Series:
        """For each target, whether it is a drug."""
        return pd.Series(self.predictions.columns.isin(self.model.measured.drugs), self.predictions.columns)

    @property
    def _is_foreign(self) -> pd.Series:
        return self.samples.findings["unlike"]

    def require_several(self) -> None:
        """Refuse to treat one or two samples as a cohort."""
        if len(self.predictions) < FEWEST_SAMPLES:
            raise InputError(f"This needs {FEWEST_SAMPLES} samples or more, and there are {len(self.predictions)}.")

    def silent(self, names: pd.Index, quantile: float = 0.5) -> pd.Series:
        """For each target, whether it is not expressed in a sample made of each gene's ``quantile`` in some samples."""
        asked = self.samples.measurements[EXPRESSION].loc[names[:: -(-len(names) // SAMPLES_ASKED)]]
        # Ranks make samples in different units alike. Ties take the lowest, so that every zero stays at the bottom.
        ranks = pd.DataFrame(percentiles(asked.to_numpy()), columns=asked.columns)
        filled = np.where(ranks.isna(), ranks.mean(), ranks)
        expression = pd.Series(np.quantile(filled, quantile, axis=0), ranks.columns)
        return self.predictions.columns.to_series().isin(silent_genes(self.model, expression))

    def caveats(self, size: pd.Series, rest: pd.Series, silent: pd.Series) -> pd.Series:
        """Why each target's difference should not lead a ranking, or "", given the ``rest`` without the infiltrate."""
        caveat = pd.Series("", self.predictions.columns)
        caveat[(size.abs() > LEAST_EXCESS) & (rest / size < 0.5)] = ON_INFILTRATE
        caveat[silent] = NOT_EXPRESSED
        caveat[~self.model.targets["predictable"]] = UNPREDICTABLE
        return caveat

    @cached_property
    def against_lines(self) -> pd.DataFrame:
        """By target, the highest ``excess`` first: the means ``in_cohort`` and in lines, and any ``caveat``."""
        typical = self.typical
        table = pd.DataFrame({"in_cohort": self.predictions.mean(), "typical": typical})
        table["excess"], table["auroc"] = table["in_cohort"] - typical, self.model.targets["auroc"]
        rest = self.without_infiltrate.mean() - typical
        table["caveat"] = self.caveats(table["excess"], rest, self.silent(self.predictions.index))
        return in_order(self, table, "excess")

    @cached_property
    def variation(self) -> pd.DataFrame:
        """By target, the most variable first: the ``deviation`` of its predictions, and any ``caveat``."""
        self.require_several()
        deviation = self.predictions.std()
        silent = self.silent(self.predictions.index, HIGH_QUANTILE)
        table = pd.DataFrame({"deviation": deviation})
        table["caveat"] = self.caveats(deviation, self.without_infiltrate.std(), silent)
        return table.sort_values("deviation", ascending=False)


def predict_cohort(
    model: Model, *sources: Source | pd.DataFrame | Samples, metadata: Metadata | None = None, **options: Any
) -> PredictedCohort:
    """Predict samples, and join them with a table of annotations, ``metadata``, that has a row for each.

    The ``sources`` and ``options`` are those of ``Model.read_samples``. Read ``notes`` for what was lost.

    >>> cohort = predict_cohort(model, "tumours.tsv", metadata="status.csv", mutations="tumours.maf")
    """
    samples = sources[0] if len(sources) == 1 and not options else None
    if not isinstance(samples, Samples):
        samples = model.read_samples(*sources, **options)
    groups, notes = sample_groups(samples, metadata)
    foreign = samples.findings["unlike"]
    if foreign.any():
        notes.append(f"Left out of the cohort as unlike anything in training: {some(list(foreign.index[foreign]))}.")
    return PredictedCohort(model, samples, model.predict(samples)[~foreign], groups[~foreign], notes)


def standing_out(cohort: PredictedCohort, sample: str) -> pd.DataFrame:
    """One sample's targets, with what is most unusual for its own cohort first, and drugs after genes.

    Returns
    -------
    ``predicted``, the mean of the other samples (``in_cohort``) and the excess over that (``cohort_excess``), the
    share of the others that are lower (``above``), and ``typical`` and ``excess`` as against cell lines. Targets
    with a ``caveat`` come last.

    >>> standing_out(cohort, "tumour 7").head()
    """
    cohort.require_several()
    ranked = ranked_dependencies(cohort.model, cohort.model.profile(sample, cohort.samples))
    if sample not in cohort.predictions.index:
        raise InputError(f"{sample} is unlike anything in training, so it is not compared with the other samples.")
    own, others = cohort.predictions.loc[sample], cohort.predictions.drop(sample)
    table = pd.DataFrame({"predicted": own, "in_cohort": others.mean(), "cohort_excess": own - others.mean()})
    table["above"] = (others < own).mean()
    table = table.join(ranked[["typical", "excess", "auroc", "druggable", "drugs"]])
    rest = cohort.without_infiltrate.loc[sample] - cohort.without_infiltrate.drop(sample).mean()
    held_back = ranked["caveat"].reindex(table.index)
    caveat = cohort.caveats(table["cohort_excess"], rest, held_back == NOT_EXPRESSED)
    table["caveat"] = caveat.where(caveat != "", held_back)
    return in_order(cohort, table, "cohort_excess")


def in_order(cohort: PredictedCohort, table: pd.DataFrame, by: str) -> pd.DataFrame:
    """Genes and then drugs, each with the highest first and those with a caveat last."""
    keys = pd.DataFrame({"drug": cohort.is_drug, "held": table["caveat"] != "", "value": -table[by]})
    if cohort.is_drug.any():
        table = table.assign(kind=cohort.is_drug.map({False: "gene", True: "drug"}))
    return table.loc[keys.sort_values(["drug", "held", "value"]).index].rename_axis("gene")
