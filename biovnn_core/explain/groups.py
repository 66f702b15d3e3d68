"""The dependencies that set one group of lines apart from another."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.explain.groupings import Metadata, find_value, groupings, match_lines
from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import fisher_p, q_values

FEWEST_LINES = 3
# Either "COLUMN=VALUE", or some lines by id or name.
Choice = str | Iterable[str]


@dataclass(frozen=True, eq=False)
class Group:
    """Screened lines, the ``rest`` that they are set against by default, and ``notes`` on what was lost."""

    name: str
    lines: pd.Index
    rest: pd.Index
    notes: list[str]

    @property
    def label(self) -> str:
        """The name with the size."""
        return f"{self.name} ({len(self.lines):,} lines)"


def find_group(model: Model, choice: Choice, groups: pd.DataFrame) -> Group:
    """The screened lines that a choice stands for. A line with no value in its column is not among the rest."""
    screened = model.measured.values.index
    if not isinstance(choice, str):
        ids, notes = match_lines(model, choice)
        return Group("Listed lines", screened.intersection(ids), screened.difference(ids), notes)
    column, value = find_value(groups, choice)
    values = column[screened]
    rest = screened[~values.isin([value, UNKNOWN])]
    return Group(f"{column.name} = {value}", screened[values == value], rest, [])


def two_groups(model: Model, lines: Choice, against: Choice | None, groups: pd.DataFrame) -> tuple[Group, Group]:
    """A group and the one that it is set against, with no line in both."""
    group = find_group(model, lines, groups)
    other = Group("the rest", group.rest, group.lines, []) if against is None else find_group(model, against, groups)
    notes = other.notes
    if len(both := other.lines.intersection(group.lines)):
        notes = [*notes, f"{len(both):,} lines are on both sides, and count only for {group.name}."]
    other = Group(other.name, other.lines.difference(both), group.lines, notes)
    if min(len(group.lines), len(other.lines)) < FEWEST_LINES:
        sizes = f"The group has {len(group.lines)} screened lines and the other side {len(other.lines)}."
        blank = f"Lines with no value are the group {UNKNOWN}, and not the rest." if isinstance(lines, str) else ""
        raise InputError(" ".join([sizes, f"Each needs {FEWEST_LINES}.", *group.notes, *notes, blank]).strip())
    return group, other


def group_differences(model: Model, group: Group, other: Group) -> pd.DataFrame:
    """The table of :func:`compare_group`."""
    inside, outside = (model.measured.calls.loc[side.lines] for side in (group, other))
    table = pd.DataFrame({"group_lines": inside.count(), "rest_lines": outside.count()})
    hits = [(side == 1).sum() for side in (inside, outside)]
    table["in_group"], table["in_rest"] = hits[0] / table["group_lines"], hits[1] / table["rest_lines"]
    table["difference"] = table["in_group"] - table["in_rest"]
    p = fisher_p(hits[0], table["group_lines"], hits[1], table["rest_lines"])
    table["p"] = np.where(table["difference"].notna(), p, np.nan)
    table["q"] = q_values(table["p"])
    strength = -np.log(table["p"].clip(lower=1e-300)) * np.sign(table["difference"])
    table = table.join(model.targets[["druggable", "drugs"]]).rename_axis("gene").assign(strength=strength)
    return table.sort_values(["strength", "difference"], ascending=False).drop(columns="strength")


def compare_group(
    model: Model, lines: Choice, *, against: Choice | None = None, metadata: Metadata | None = None
) -> pd.DataFrame:
    """Each target's measured dependency in one group of lines against another, the group's strongest first.

    Names that fit no screened line are left out, and a warning lists them.

    Parameters
    ----------
    lines, against
        Lines by id or name, or ``"COLUMN=VALUE"``. By default a list is set against all other screened lines, and
        a value against the lines that have another.
    metadata
        A table of more columns about the lines.

    Returns
    -------
    By gene: the lines that were measured on each side (``group_lines``, ``rest_lines``), the shares of them that are
    dependent (``in_group``, ``in_rest``), their ``difference``, and ``p`` and ``q`` of Fisher's two-sided exact test.

    Examples
    --------
    >>> compare_group(model, "KRAS=mutant", against="KRAS=wild type", metadata="kras.csv")
    """
    groups, notes = groupings(model, metadata)
    group, other = two_groups(model, lines, against, groups)
    for note in [*notes, *group.notes, *other.notes]:
        warnings.warn(note, stacklevel=2)
    return group_differences(model, group, other)
