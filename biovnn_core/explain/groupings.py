"""Columns that sort lines into groups, from a model's metadata and genotype or from a user's table."""

from collections.abc import Iterable

import pandas as pd

from biovnn_core.common.errors import InputError, unknown
from biovnn_core.data.features import MUTATION, TRAIT, Feature, Measurements
from biovnn_core.data.lines import find_lines, read_lines
from biovnn_core.data.variants import CANCER_GENES
from biovnn_core.explain.cache import cached
from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.io.sources import Source
from biovnn_core.model.model import Model

MOST_VALUES = 100
# A numeric column with more values than this is a measurement, and is cut into thirds.
MOST_CODES = 6
# A table of names alone becomes this column.
LISTED, YES, NO = "listed", "yes", "no"
MUTANT, WILD_TYPE = "mutated", "wild type"
# This many of the most often mutated genes become columns, and as many known cancer genes, lest long genes take all.
MUTATED_GENES = 25
FEWEST_MUTANTS = 3
# What else may be typed for the two classes of a trait or a mutation, as `_bare` spells it.
_SPELLINGS = {
    **dict.fromkeys(["1", "yes", "true", "mutant", "msi", "msi-h"], (YES, MUTANT)),
    **dict.fromkeys(["0", "no", "false", "wt", "mss"], (NO, WILD_TYPE)),
}

type Metadata = Source | pd.DataFrame


def groupings(model: Model, metadata: Metadata | None = None) -> tuple[pd.DataFrame, list[str]]:
    """The columns that sort lines into groups, as text, and sentences on what was lost from ``metadata``.

    ``metadata`` holds more columns, by line id or name, and they come first. A line without a value is ``UNKNOWN``.
    """
    if metadata is None:
        return _own_groups(model), []
    added, notes = _by_line(model, read_lines(metadata))
    groups = useful_groups(added).join(_own_groups(model).drop(columns=added.columns, errors="ignore"))
    if dropped := [title for title in added if title not in groups]:
        notes.append(f"Left out columns that have one value, or over {MOST_VALUES}: {', '.join(dropped)}.")
    return groups, notes


def match_lines(model: Model, names: Iterable[str]) -> tuple[pd.Series, list[str]]:
    """The id for each name that fits one line, and sentences that name all that a comparison must leave out."""
    names = list(names)
    ids = pd.Series(find_lines(names, model.lines), names, dtype="str")
    if names and ids.isna().all():
        model.find_line(names[0])  # Raises, with the reason.
    lost = {
        "no line of this model, or several": ids.index[ids.isna()],
        "lines that have no screen here": ids.index[ids.notna() & ~ids.isin(model.measured.values.index)],
    }
    notes = [
        f"{len(found):,} of {len(names):,} names fit {reason}: {', '.join(found)}."
        for reason, found in lost.items()
        if len(found)
    ]
    return ids.dropna(), notes


def grouping(groups: pd.DataFrame, column: str) -> pd.Series:
    """One column of :func:`groupings`, named in any case."""
    found = [title for title in [*groups.columns.intersection([column]), *groups] if _bare(title) == _bare(column)]
    if not found:
        raise unknown("column", column, groups.columns)
    return groups[found[0]]


def find_value(groups: pd.DataFrame, choice: str) -> tuple[pd.Series, str]:
    """The column and the value that ``COLUMN=VALUE`` names."""
    if "=" not in choice:
        raise InputError(f"Name a group as COLUMN=VALUE, such as lineage=Skin; {choice!r} has no '='.")
    # A title may itself hold the sign, as "IC50<=1" does.
    title = max((title for title in groups if choice.startswith(f"{title}=")), key=len, default=choice.split("=")[0])
    column, typed = grouping(groups, title), choice.removeprefix(f"{title}=")
    values = {_bare(value): value for value in column.unique()}
    if _bare(typed) not in values:
        typed = next((value for value in _SPELLINGS.get(_bare(typed), ()) if _bare(value) in values), typed)
    if _bare(typed) not in values:
        error = unknown(str(column.name), typed, values.values())
        few = f" {column.name} has the values {'; '.join(values.values())}." if len(values) <= MOST_CODES else ""
        raise InputError(f"{error}{few}")
    return column, values[_bare(typed)]


def is_genotype(model: Model, column: pd.Series) -> bool:
    """Whether a column of :func:`groupings` is one of the model's own traits or mutations."""
    own = _genotype_groups(model)
    return column.name in own and column.equals(own[column.name])


@cached
def _own_groups(model: Model) -> pd.DataFrame:
    genotype = _genotype_groups(model)
    metadata = model.lines.drop(columns=["name", "patient", *genotype], errors="ignore")
    return useful_groups(metadata).join(genotype)


@cached
def _genotype_groups(model: Model) -> pd.DataFrame:
    return genotype_groups(model.dataset.measurements, model.lines.index, len(model.folds))


def genotype_groups(tables: Measurements, names: pd.Index, counted: int) -> pd.DataFrame:
    """Traits as groups, and the genes that are most often mutated in the first ``counted`` rows."""
    columns = {}
    for trait, values in tables.get(TRAIT, pd.DataFrame()).items():
        columns[trait] = values.map({1: YES, 0: NO}) if values.dropna().isin([0, 1]).all() else values.astype(float)
    if MUTATION in tables:
        mutants = tables[MUTATION].iloc[:counted].sum()
        mutants = mutants[mutants >= FEWEST_MUTANTS]
        known = mutants[mutants.index.isin(CANCER_GENES)]
        for gene in sorted({*mutants.nlargest(MUTATED_GENES).index, *known.nlargest(MUTATED_GENES).index}):
            columns[Feature(MUTATION, gene).label] = tables[MUTATION][gene].map({1: MUTANT, 0: WILD_TYPE})
    return useful_groups(pd.DataFrame(columns, names))


def useful_groups(table: pd.DataFrame) -> pd.DataFrame:
    """The columns that make neither one group nor too many, as text. A measurement is cut into thirds."""
    groups = pd.DataFrame({title: _groups(values) for title, values in table.items()}, table.index)
    return groups.loc[:, groups.nunique().between(2, MOST_VALUES)]


def _by_line(model: Model, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    ids, notes = match_lines(model, table.index)
    table = table.drop(columns="name").dropna(axis="columns", how="all")
    if table.columns.empty:
        return pd.DataFrame({LISTED: YES}, ids.unique()).reindex(model.lines.index, fill_value=NO), notes
    if (twice := ids.duplicated()).any():
        raise InputError(f"The table names the line {ids.index[twice][0]!r} twice. Keep one row for it.")
    return table.loc[ids.index].set_axis(ids).reindex(model.lines.index), notes


def _groups(values: pd.Series) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(values):
        # Spellings that differ only in case or spaces take the commonest one.
        spelling = {_bare(value): value for value in values.astype("str").value_counts().index[::-1]}
        spelling[_bare(UNKNOWN)] = UNKNOWN
        values = values.astype("str").map(lambda value: spelling[_bare(value)], na_action="ignore")
    elif values.nunique() > MOST_CODES:
        values = pd.qcut(values, 3, duplicates="drop")
    else:
        values = values.map("{:g}".format, na_action="ignore")
    return values.astype("str").fillna(UNKNOWN)


def _bare(text: str) -> str:
    return "".join(text.casefold().split())
