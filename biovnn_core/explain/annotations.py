"""Columns that sort a user's samples into groups: from their table, their expression files and their genotype."""

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.genotype import match_rows
from biovnn_core.data.headers import SAMPLE_TITLES, plain
from biovnn_core.data.lines import read_lines
from biovnn_core.data.read_reports import some
from biovnn_core.explain.groupings import MOST_VALUES, Metadata, genotype_groups, useful_groups
from biovnn_core.io.sources import name_of
from biovnn_core.io.tables import read_table, with_index
from biovnn_core.model.preprocessing import Samples

# How TCGA writes a blank.
_NO_VALUE = r"^\[(Not Available|Not Applicable|Not Evaluated|Unknown)\]$|^'--$"
# Keeps `read_lines` from taking a column such as "tissue" for one of a cell line's, and renaming it.
_PREFIX = "about "


def sample_groups(samples: Samples, metadata: Metadata | None = None) -> tuple[pd.DataFrame, list[str]]:
    """Samples × columns as text, with ``UNKNOWN`` for no value, and sentences on what was lost.

    The columns of ``metadata`` come first, then those that the expression files carried, then genotype.
    """
    names, tables = samples.coverage.index, {}
    notes: list[str] = []
    if metadata is not None:
        tables["table"] = _read(metadata, names, notes)
    if len(samples.annotations.columns):
        tables["expression file"] = _typed(samples.annotations.reindex(names), names)
    tables["genotype"] = genotype_groups(samples.measurements, names, len(names))
    columns: dict[str, pd.Series] = {}
    for origin, table in tables.items():
        for title, values in table.items():
            columns[f"{title} ({origin})" if title in columns else str(title)] = values
    groups = useful_groups(pd.DataFrame(columns, names))
    # A name for each sample is no grouping.
    groups = groups.loc[:, groups.nunique() < len(names)]
    if dropped := [title for title in columns if title not in groups]:
        reason = f"one value, another for every sample, or over {MOST_VALUES}"
        notes.append(f"Left out columns that have {reason}: {some(dropped, most=10)}.")
    return groups, notes


def match_samples(file: str, table: pd.DataFrame, names: pd.Index, notes: list[str]) -> pd.DataFrame:
    """A row of ``table`` for each sample, matched as genotype is. What was lost is added to ``notes``."""
    return match_rows(file, table, pd.DataFrame({"name": names}, names), notes)[table.columns]


def _read(source: Metadata, names: pd.Index, notes: list[str]) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        file, cells = "The table", with_index(source).reset_index(drop=True).astype("str")
    else:
        file, cells = name_of(source), read_table(source)
    known = set(names.map(plain))
    fits = [
        (len(known & set(ids.dropna().map(plain))), plain(str(title)) in SAMPLE_TITLES) for title, ids in cells.items()
    ]
    place = fits.index(max(fits))
    ids, rest = cells.iloc[:, place], cells.iloc[:, [other for other in range(len(fits)) if other != place]]
    if rest.columns.empty or ids.name in names:
        raise InputError(f"{file} needs a header, a column of sample names, and a column for each annotation.")
    try:
        table = _typed(rest, pd.Index(ids))
    except InputError as error:
        raise InputError(str(error).replace("The table of lines", file).replace("each line", "each sample")) from None
    return match_samples(file, table, names, notes)


def _typed(cells: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    """Numbers where every cell is one, and no value where a cell says so."""
    cells = cells.loc[:, cells.columns != ""].astype("str").replace(_NO_VALUE, "", regex=True)
    table = read_lines(cells.add_prefix(_PREFIX).set_axis(ids.rename("id")))
    return table.loc[:, table.columns.str.startswith(_PREFIX)].rename(columns=lambda title: title.removeprefix(_PREFIX))
