"""Tables with a row for each gene in each sample."""

import re

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.gene_lists import evidence, may_be_genes, refuse_transcripts, some_of
from biovnn_core.data.grids import Grid
from biovnn_core.data.headers import MEASURES, SAMPLE_TITLES, plain
from biovnn_core.data.read_reports import some
from biovnn_core.data.sample_lists import one_measure
from biovnn_core.io.numbers import to_text
from biovnn_core.reference.genes import identify

MOST_COLUMNS = 30
_LIKE_VALUES = re.compile(r"tpm|pkm|cpm|count|expr", re.I)
_COUNTER_TITLES = ("", "unnamed0", "index", "row", "x")
_SAMPLE_TITLES = [title for title in (*SAMPLE_TITLES, "patient", "subject") if title not in ("id", "name")]


def widen(grid: Grid) -> Grid:
    """A long table with a column for each sample, whatever the order of its columns. Others stay as they are."""
    if len(grid.columns) > MOST_COLUMNS:
        return grid
    columns = [
        cells for cells in grid.labels if may_be_genes(cells.drop_duplicates(), is_first=cells is grid.labels[0])
    ]
    genes = max(columns or grid.labels, key=lambda cells: _evidence(cells.unique()))
    if _evidence(genes.unique()) <= _evidence(grid.columns):
        return grid
    numeric = [pd.Series(numbers, name=title) for title, numbers in zip(grid.columns, grid.numbers.T, strict=True)]
    sample = _sample_column(genes, [cells for cells in grid.labels if cells is not genes], numeric)
    if sample is None:
        return grid
    column, names = pd.factorize(to_text(sample))
    first = np.unique(column, return_index=True)[1]
    others = [cells for cells in (*grid.labels, *numeric) if cells is not sample and cells is not genes]
    about = [cells for cells in others if len(names) > 1 and cells.groupby(column).nunique().max() <= 1]
    about = [cells for cells in about if plain(str(cells.name)) not in MEASURES]
    others = [cells for cells in others if not any(cells is one for one in about)]
    values = [cells for cells in others if cells.dtype == np.float32]
    measure = _value_column([str(cells.name) for cells in values])
    if measure is None and len(names) == 1:
        return grid
    if measure is None:
        raise InputError(
            f"{grid.name} is a long table with its samples in {sample.name!r}, but no one column holds the values "
            f"({some([str(cells.name) for cells in values]) or 'none varies'}). Keep only the one with the values."
        )
    keys = [genes, *(cells for cells in others if cells.dtype == "str" and _lists_genes(cells, len(names)))]
    row = _rows(keys, column)
    numbers = np.full((row.max() + 1, len(names)), np.nan, np.float32)
    numbers[row, column] = values[measure]
    labels = [cells.iloc[np.unique(row, return_index=True)[1]].reset_index(drop=True) for cells in keys]
    note = f"Read as a long table, with the samples in {sample.name!r} and the values in {values[measure].name!r}."
    return Grid(grid.name, labels, names.tolist(), [cells.iloc[first] for cells in about], numbers, [*grid.notes, note])


def refuse_repeats(file: str, genes: pd.Series, labels: list[pd.Series]) -> None:
    """Refuse to merge what may be several samples. Probes may be merged: each has a name of its own."""
    repeats = genes.duplicated(keep=False)
    distinct = [cells for cells in labels if cells.is_unique and plain(str(cells.name)) not in _COUNTER_TITLES]
    if repeats.mean() > 0.5:
        for cells in distinct:
            refuse_transcripts(file, [name for name in some_of(cells) if name.startswith("ENST")])
    if repeats.mean() > 0.9 and not distinct:
        raise InputError(
            f"{file} lists nearly every gene more than once ({some(genes[repeats].unique().tolist(), most=3)}), "
            "and no column tells the samples apart. Give each sample a column, or keep one column of values "
            "and one column that names the sample."
        )


def _evidence(names: list[str]) -> float:
    names = some_of(names)
    return evidence(names, list(map(identify, names)))


def _sample_column(genes: pd.Series, labels: list[pd.Series], numeric: list[pd.Series]) -> pd.Series | None:
    """The column under each of whose values many genes appear, hardly any of them twice."""
    named = genes != ""
    titled = [cells for title in _SAMPLE_TITLES for cells in (*labels, *numeric) if plain(str(cells.name)) == title]
    if genes[named].duplicated(keep=False).mean() > 0.5:
        options = titled + sorted(labels, key=lambda cells: -cells.nunique())
    else:
        options = [cells for cells in titled if cells.dtype == "str" and cells.nunique() == 1 and cells[0]]
    for cells in options:
        is_full = len(cells) > cells.nunique() * max(1, genes.nunique() / 5)
        if is_full and pd.MultiIndex.from_arrays([genes[named], cells[named]]).duplicated().mean() < 0.1:
            return cells
    return None


def _value_column(titles: list[str]) -> int | None:
    likely = [place for place, title in enumerate(titles) if len(titles) == 1 or _LIKE_VALUES.search(title)]
    return likely[0] if len(likely) == 1 else one_measure(titles)


def _lists_genes(cells: pd.Series, samples: int) -> bool:
    return (samples == 1 or not cells.is_unique) and may_be_genes(cells.drop_duplicates())


def _rows(keys: list[pd.Series], column: np.ndarray) -> np.ndarray:
    """Each value's row in the wide table. A gene that a sample has twice gets two rows."""
    gene = keys[0].groupby(keys, sort=False).ngroup()
    occurrence = gene.groupby([gene, column]).cumcount()
    return gene.groupby([gene, occurrence], sort=False).ngroup().to_numpy()
