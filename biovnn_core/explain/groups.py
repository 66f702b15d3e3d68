"""Groups of lines, and the dependencies that set one apart from the rest."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError, unknown
from biovnn_core.data.lines import find_lines
from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import q_values

FEWEST_LINES = 3
MOST_VALUES = 100


def groupings(model: Model, added: pd.DataFrame | None = None) -> pd.DataFrame:
    """The metadata columns that sort lines into groups, as text. A numeric column is cut into thirds.

    Parameters
    ----------
    added
        More columns, by line id or name, such as ``read_lines`` gives. They come first.
    """
    table = model.lines.drop(columns=["name", "patient"])
    if added is not None:
        ids = pd.Index(find_lines(added.index, model.lines))
        if ids.isna().all():
            raise unknown("line", str(added.index[0]), model.lines["name"])
        if (twice := ids.notna() & ids.duplicated()).any():
            raise InputError(f"The table names the line {added.index[twice][0]!r} twice. Keep one row for it.")
        added = added.set_axis(ids)[ids.notna()].drop(columns="name", errors="ignore").dropna(axis="columns", how="all")
        table = added.reindex(table.index).join(table.drop(columns=added.columns, errors="ignore"))
    columns = {title: _groups(values) for title, values in table.items()}
    return pd.DataFrame(
        {title: groups for title, groups in columns.items() if 1 < groups.nunique() <= MOST_VALUES}, table.index
    )


def _groups(values: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(values):
        if values.nunique() > 6:
            return pd.qcut(values, 3, duplicates="drop").astype("str").fillna(UNKNOWN)
        return values.map("{:g}".format, na_action="ignore").astype("str").fillna(UNKNOWN)
    return values.astype("str").fillna(UNKNOWN)


def grouping(groups: pd.DataFrame, column: str) -> pd.Series:
    """One column of :func:`groupings`."""
    if column not in groups:
        raise unknown("column", column, groups.columns)
    return groups[column]


def lines_with(groups: pd.DataFrame, column: str, value: str) -> list[str]:
    """The ids of the lines that have a value, in any case, in a column of :func:`groupings`."""
    found = groups.index[grouping(groups, column).str.upper() == value.upper()]
    if found.empty:
        raise unknown(column, value, groups[column].unique())
    return list(found)


def compare_group(model: Model, lines: Iterable[str]) -> pd.DataFrame:
    """Each target's measured dependency in some lines (ids or names) against all other screened lines.

    ``difference`` is the share of dependent lines in the group less that in the rest. The two-sided ``p`` is from
    Fisher's exact test, doubling the smaller tail, which stays valid for small groups and rare dependencies.
    """
    from scipy.stats import hypergeom

    names = list(lines)
    ids = [found or model.find_line(name) for name, found in zip(names, find_lines(names, model.lines), strict=True)]
    calls = model.measured.calls
    inside = calls.index.isin(ids)
    if min(inside.sum(), (~inside).sum()) < FEWEST_LINES:
        raise InputError(
            f"The group has {inside.sum()} screened lines and the rest {(~inside).sum()}. Each side needs "
            f"{FEWEST_LINES}."
        )
    known, dependent = calls.notna().to_numpy(), (calls == 1).to_numpy()
    counts = np.stack([dependent[inside].sum(0), known.sum(0), dependent.sum(0), known[inside].sum(0)])
    distinct, place = np.unique(counts, axis=1, return_inverse=True)
    tails = np.minimum(hypergeom.cdf(*distinct), hypergeom.sf(distinct[0] - 1, *distinct[1:]))
    hits, total, positives, size = (pd.Series(row, model.targets.index) for row in counts)
    table = pd.DataFrame({"group_lines": size, "in_group": hits / size, "in_rest": (positives - hits) / (total - size)})
    table["difference"] = table["in_group"] - table["in_rest"]
    table["p"] = np.where(table["difference"].notna(), (2 * tails[place]).clip(max=1), np.nan)
    table["q"] = q_values(table["p"])
    return table.join(model.targets[["druggable", "drugs"]]).sort_values(["p", "difference"], ascending=[True, False])
