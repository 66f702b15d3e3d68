"""The dependencies that set one group of lines apart from another."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.explain.cache import cached
from biovnn_core.explain.groupings import Metadata, find_value, groupings, is_genotype, match_lines
from biovnn_core.explain.lesions import AMPLIFIED, LOST, MUTATED, Lesion, find_lesion, lesion_calls
from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import fisher_p, q_values
from biovnn_core.numerics.stratified import Counts, share_difference, stratified_p

FEWEST_LINES = 3
# "COLUMN=VALUE", the lines with a lesion, or some lines by id or name.
Choice = str | Lesion | Iterable[str]


@dataclass(frozen=True, eq=False)
class Group:
    """Screened lines, the ``rest`` that they are set against by default, and ``notes`` on what was lost.

    A lesion's group also has the ``rule`` that chose its lines.
    """

    name: str
    lines: pd.Index
    rest: pd.Index
    notes: list[str]
    is_genotype: bool = False
    rule: str = ""

    @property
    def label(self) -> str:
        """The name with the size."""
        return f"{self.name} ({len(self.lines):,} lines)"


def find_group(model: Model, choice: Choice, groups: pd.DataFrame) -> Group:
    """The screened lines that a choice stands for. A line with no value in its column is not among the rest."""
    screened = model.measured.values.index
    if isinstance(choice, Lesion):
        lesion = find_lesion(model, choice)
        calls, rule = lesion_calls(model, lesion)
        sides = calls.index[calls == 1], calls.index[calls == 0]
        return Group(f"{lesion.gene} {lesion.kind}", *sides, [], is_genotype=True, rule=rule)
    if not isinstance(choice, str):
        ids, notes = match_lines(model, choice)
        return Group("Listed lines", screened.intersection(ids), screened.difference(ids), notes)
    column, value = find_value(groups, choice)
    values = column[screened]
    rest = screened[~values.isin([value, UNKNOWN])]
    return Group(f"{column.name} = {value}", screened[values == value], rest, [], is_genotype(model, column))


def two_groups(model: Model, lines: Choice, against: Choice | None, groups: pd.DataFrame) -> tuple[Group, Group]:
    """A group and the one that it is set against, with no line in both."""
    group = find_group(model, lines, groups)
    rest = f"not {lines.kind}" if isinstance(lines, Lesion) else "the rest"
    other = Group(rest, group.rest, group.lines, []) if against is None else find_group(model, against, groups)
    notes = other.notes
    if len(both := other.lines.intersection(group.lines)):
        notes = [*notes, f"{len(both):,} lines are on both sides, and count only for {group.name}."]
    other = Group(other.name, other.lines.difference(both), group.lines, notes)
    if min(len(group.lines), len(other.lines)) < FEWEST_LINES:
        sizes = f"The group has {len(group.lines)} screened lines and the other side {len(other.lines)}."
        blank = f"Lines with no value are the group {UNKNOWN}, and not the rest." if isinstance(lines, str) else ""
        raise InputError(
            " ".join(filter(None, [sizes, f"Each needs {FEWEST_LINES}.", group.rule, *group.notes, *notes, blank]))
        )
    return group, other


def holds_lineage(model: Model, group: Group, within_lineage: bool | None) -> bool:
    """Whether a comparison is made within lineages. By default one of genotype is, where the model has lineages."""
    has_lineages = model.lines["lineage"].iloc[: len(model.folds)].nunique() > 1
    return has_lineages and (group.is_genotype if within_lineage is None else within_lineage)


def group_differences(model: Model, group: Group, other: Group, *, within_lineage: bool | None = None) -> pd.DataFrame:
    """The table of :func:`compare_group`."""
    screen, is_stratified = model.dataset.screen.values, holds_lineage(model, group, within_lineage)
    # Lines with no lineage form one of their own.
    lineages = pd.factorize(model.lines.loc[screen.index, "lineage"], use_na_sentinel=False)[0]
    strata = lineages if is_stratified else np.zeros_like(lineages)
    sides = [screen.index.isin(side.lines) for side in (group, other)]
    if not np.isin(strata[sides[0]], strata[sides[1]]).any():
        raise InputError("The two groups share no lineage, so lineage cannot be held equal. Compare across lineages.")
    counts = Counts(*(_count(marks, side, strata) for side in sides for marks in _marks(model)))
    hits, size, other_hits, other_size = (pd.Series(each.sum(axis=0), screen.columns) for each in counts)
    table = pd.DataFrame({"group_lines": size, "rest_lines": other_size})
    table["in_group"], table["in_rest"] = hits / size, other_hits / other_size
    table["difference"] = share_difference(counts)
    p = stratified_p(counts) if is_stratified else fisher_p(hits, size, other_hits, other_size)
    table["p"] = np.where(table["difference"].notna(), p, np.nan)
    # A gene that all of these lines need, or none, could never be a discovery, so it does not count against the others.
    can_differ = counts.room.any(axis=0)
    table["q"] = np.where(can_differ, q_values(table["p"].where(can_differ)), table["p"])
    # A model knows the drugs of its targets only, so for other genes this is blank rather than false.
    table["druggable"] = model.targets["druggable"].astype("boolean")
    table["drugs"] = model.targets["drugs"].reindex(table.index, fill_value="")
    strength = -np.log(table["p"].clip(lower=1e-300)) * np.sign(table["difference"])
    table = table.rename_axis("gene").assign(strength=strength)
    table = table.sort_values(["strength", "difference"], ascending=False).drop(columns="strength")
    return table.sort_index(key=lambda names: names.isin(model.measured.drugs), kind="stable")


@cached
def _marks(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Lines × all screened genes: which are dependent, and which were measured."""
    calls = model.dataset.screen.calls.to_numpy()
    return np.ascontiguousarray(calls == 1), np.ascontiguousarray(~np.isnan(calls))


def _count(marks: np.ndarray, side: np.ndarray, strata: np.ndarray) -> np.ndarray:
    return np.array([marks[side & (strata == each)].sum(axis=0, dtype=np.int32) for each in range(strata.max() + 1)])


def choose_group(
    lines: Choice | None, *, lost: str | None, mutated: str | None, amplified: str | None
) -> Choice | None:
    """The one group that these name, or None if they name none or several."""
    genes = {LOST: lost, MUTATED: mutated, AMPLIFIED: amplified}
    choices = [lines, *(Lesion(kind, gene) for kind, gene in genes.items() if gene is not None)]
    given = [choice for choice in choices if choice is not None]
    return given[0] if len(given) == 1 else None


def compare_group(
    model: Model,
    lines: Choice | None = None,
    *,
    lost: str | None = None,
    mutated: str | None = None,
    amplified: str | None = None,
    against: Choice | None = None,
    metadata: Metadata | None = None,
    within_lineage: bool | None = None,
) -> pd.DataFrame:
    """Each screened gene's dependency in one group of lines against another, the group's strongest first.

    Any drugs follow the genes, and for them "dependent" means sensitive.

    Names that fit no screened line are left out, and a warning lists them.

    Parameters
    ----------
    lines, against
        Lines by id or name, or ``"COLUMN=VALUE"``. By default a list is set against all other screened lines, and
        a value against the lines that have another.
    lost, mutated, amplified
        A gene, in place of ``lines``: the lines with that lesion, by default against those known not to have it.
    metadata
        A table of more columns about the lines.
    within_lineage
        Whether to hold lineage equal. By default it is for a lesion, and for the model's traits and mutations.

    Returns
    -------
    By gene: the lines that were measured on each side (``group_lines``, ``rest_lines``), the shares of them that are
    dependent (``in_group``, ``in_rest``), their ``difference``, and ``p`` and ``q`` of Fisher's two-sided exact test.
    With lineage held equal, the difference is a mean over lineages and the test is its exact stratified form.
    For a lesion, ``attrs["rule"]`` says how its lines were chosen.

    Examples
    --------
    >>> compare_group(model, lost="SMARCA4")
    >>> compare_group(model, "KRAS=mutant", against="KRAS=wild type", metadata="kras.csv")
    """
    choice = choose_group(lines, lost=lost, mutated=mutated, amplified=amplified)
    if choice is None:
        raise InputError("Name the group with one of lines, lost, mutated and amplified.")
    groups, notes = groupings(model, metadata)
    group, other = two_groups(model, choice, against, groups)
    for note in [*notes, *group.notes, *other.notes]:
        warnings.warn(note, stacklevel=2)
    table = group_differences(model, group, other, within_lineage=within_lineage)
    if group.rule:
        table.attrs["rule"] = group.rule
    return table
