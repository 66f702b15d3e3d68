"""One group of a user's samples against another, by their predictions.

Targets are ranked by a moderated effect size:

    score = (mean in the group − mean in the other) / (pooled standard deviation + 0.05)

The difference alone would put first the targets that swing widely within both groups, as ESR1 does among breast
tumours. A test alone would put first a steady shift in the third decimal, which no screen could show.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from biovnn_core.common.errors import InputError
from biovnn_core.data.read_reports import count
from biovnn_core.explain.annotations import match_samples
from biovnn_core.explain.cohorts import PredictedCohort, in_order
from biovnn_core.explain.groupings import find_value
from biovnn_core.explain.groups import Choice
from biovnn_core.explain.lesions import Lesion, sample_lesion_calls
from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.numerics.statistics import q_values

FEWEST_IN_GROUP = 2
DEVIATION_FLOOR = 0.05


@dataclass(frozen=True, eq=False)
class Side:
    """One group's name and samples."""

    name: str
    samples: pd.Index

    @property
    def label(self) -> str:
        """The name with the size."""
        return f"{self.name} ({count(len(self.samples), 'sample')})"


def two_sides(cohort: PredictedCohort, choice: Choice, against: Choice | None) -> tuple[Side, Side, list[str]]:
    """A group and the one that it is set against, with no sample in both, and sentences on who is in neither."""
    notes: list[str] = []
    group, other = _find(cohort, choice, notes)
    if against is not None:
        other = _find(cohort, against, notes)[0]
    if len(both := other.samples.intersection(group.samples)):
        notes.append(f"On both sides, and counted only for {group.name}: {count(len(both), 'sample')}.")
        other = Side(other.name, other.samples.difference(both))
    if min(len(group.samples), len(other.samples)) < FEWEST_IN_GROUP:
        sizes = f"Each side needs {FEWEST_IN_GROUP} samples, and this is {group.label} against {other.label}."
        raise InputError(" ".join([sizes, *notes]))
    if neither := len(cohort.predictions) - len(group.samples) - len(other.samples):
        notes.append(f"On neither side: {count(neither, 'sample')}.")
    return group, other, notes


def _find(cohort: PredictedCohort, choice: Choice, notes: list[str]) -> tuple[Side, Side]:
    """A group, and the samples that are known not to be in it."""
    names = cohort.predictions.index
    if isinstance(choice, Lesion):
        calls, rule = sample_lesion_calls(cohort.samples.measurements, choice)
        notes.append(rule)
        calls = calls[names]
        return Side(f"{choice.gene} {choice.kind}", names[calls == 1]), Side(f"not {choice.kind}", names[calls == 0])
    if not isinstance(choice, str):
        said: list[str] = []
        listed = match_samples("The list", pd.DataFrame({"listed": 1}, list(dict.fromkeys(choice))), names, said)
        notes += said[1:]  # The first says that the list lacks samples, as any group does.
        is_listed = listed["listed"].notna()
        return Side("Listed samples", names[is_listed]), Side("the rest", names[~is_listed])
    if cohort.groups.columns.empty:
        raise InputError("These samples have no annotations that make groups. Add a table with a row for each sample.")
    column, value = find_value(cohort.groups, choice)
    rest = column[~column.isin([value, UNKNOWN])]
    other = rest.iloc[0] if rest.nunique() == 1 else "the rest"
    return Side(f"{column.name} = {value}", names[column == value]), Side(other, rest.index)


def side_differences(cohort: PredictedCohort, group: Side, other: Side) -> pd.DataFrame:
    """The table of :func:`compare_samples`."""
    first, second = (cohort.predictions.loc[side.samples].astype(float) for side in (group, other))
    table = pd.DataFrame({"group_mean": first.mean(), "other_mean": second.mean()})
    table["difference"] = difference = table["group_mean"] - table["other_mean"]
    squares = first.var() * (len(first) - 1) + second.var() * (len(second) - 1)
    table["score"] = difference / (np.sqrt(squares / (len(first) + len(second) - 2)) + DEVIATION_FLOOR)
    table["p"] = np.nan_to_num(scipy.stats.mannwhitneyu(first, second).pvalue, nan=1)
    table["q"] = table["p"].where(cohort.model.targets["predictable"]).groupby(cohort.is_drug).transform(q_values)
    rest = cohort.without_infiltrate.loc[group.samples].mean() - cohort.without_infiltrate.loc[other.samples].mean()
    # A target matters to the side that is predicted to need it more, so that side must express it.
    silent = cohort.silent(group.samples).where(difference > 0, cohort.silent(other.samples))
    table["caveat"] = cohort.caveats(difference, rest, silent)
    return in_order(cohort, table.join(cohort.model.targets[["auroc", "druggable", "drugs"]]), "score")


def compare_samples(cohort: PredictedCohort, group: Choice, *, against: Choice | None = None) -> pd.DataFrame:
    """Each target's predictions in one group of samples against another, the group's strongest dependency first.

    Parameters
    ----------
    group, against
        ``"COLUMN=VALUE"``, or samples by name. By default a group is set against the samples known not to be in it.

    Returns
    -------
    By target: the mean probability on each side, their ``difference``, the ``score`` that ranks them, and ``p`` and
    ``q`` of the two-sided Mann-Whitney test. Targets with a ``caveat`` come last, and drugs follow the genes.
    ``attrs["notes"]`` says which samples were left out.

    Examples
    --------
    >>> compare_samples(cohort, "HER2=Positive").index[0]
    'ERBB2'
    """
    first, second, notes = two_sides(cohort, group, against)
    table = side_differences(cohort, first, second)
    table.attrs["notes"] = notes
    return table
