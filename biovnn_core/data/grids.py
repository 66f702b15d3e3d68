"""A table split into its columns of text and one array of numbers."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from biovnn_core.common.errors import InputError
from biovnn_core.data.anndata import Annotated, read_annotated
from biovnn_core.data.headers import CHROMOSOME, MEASURES, is_descriptive, plain, split_header
from biovnn_core.io.numbers import MISSING, is_word, to_numbers, to_text
from biovnn_core.io.sources import Source, Upload, name_of
from biovnn_core.io.tables import Table, open_table

MAX_SAMPLES = 100_000
MAX_GENES = 250_000
MAX_TEXT_COLUMNS = 300
type Data = Source | pd.DataFrame | pd.Series | Annotated


@dataclass(frozen=True, eq=False)
class Grid:
    """Numbers with text along two sides. It is not yet known which side lists the genes.

    Attributes
    ----------
    labels
        The columns of text, each named by its title.
    columns, annotations
        The titles of the columns of ``numbers``, and further named rows with a cell for each of them.
    """

    name: str
    labels: list[pd.Series]
    columns: list[str]
    annotations: list[pd.Series]
    numbers: np.ndarray
    notes: list[str]


def read_grid(source: Data) -> Grid:
    """Read a table of numbers with names along two sides, as float32 with NaN for blanks."""
    if isinstance(source, pd.Series):
        unnamed = "sample" if source.index.nlevels == 1 else "value"
        title = unnamed if source.name is None or is_descriptive(str(source.name)) else str(source.name)
        source = source.rename_axis([level or "gene" for level in source.index.names]).to_frame(title)
    if isinstance(source, pd.DataFrame):
        return _from_table(Table("The table", source))
    if isinstance(source, str | Path | Upload):
        if not re.search(r"\.h5ad(\.\w+)?$", name_of(source), re.I):
            grid = _from_table(open_table(source, is_text=is_descriptive))
            pa.default_memory_pool().release_unused()  # Arrow would keep twice the table's size for itself.
            return grid
    elif not isinstance(source, Annotated):
        raise InputError(f"Cannot read a {type(source).__name__}. Give a path, a DataFrame, a Series or an AnnData.")
    return _from_annotated(source)


def _from_annotated(source: Source | Annotated) -> Grid:
    name, numbers, samples, genes = read_annotated(source)
    labels = [
        to_text(cells).reset_index(drop=True) for cells in (genes.index.to_series(), *dict(genes.items()).values())
    ]
    annotations = [cells.reset_index(drop=True) for _, cells in samples.items()]
    return Grid(name, labels, to_text(samples.index.to_series()).tolist(), annotations, numbers.T, [])


def check_shape(name: str, samples: int, genes: int) -> None:
    """Refuse a table that is past the limits."""
    if samples > MAX_SAMPLES or genes > MAX_GENES:
        raise InputError(
            f"{name} is too large: the limits are {MAX_SAMPLES:,} samples and {MAX_GENES:,} genes. "
            "Split the samples over several runs, or keep one row for each gene."
        )


def _from_table(table: Table) -> Grid:
    if table.cells.empty:
        raise InputError(f"{table.name} is empty. It needs genes along one side and samples along the other.")
    # GCT counts its rows and columns, and from version 1.3 those of annotations.
    is_gct = len(table.preamble) > 1 and table.preamble[0][0] in ("#1.2", "#1.3")
    sizes = [int(cell) for cell in table.preamble[1] if re.fullmatch(r"\d{1,9}", cell)] if is_gct else []
    promised, _, extra_columns, extra_rows = [*sizes, 0, 0, 0, 0][:4]
    cells, rows = split_header(table, _with_names(table.cells), annotated=extra_rows)
    text = _text_columns(table.name, cells, described=extra_columns)
    labels = [to_text(column).reset_index(drop=True) for _, column in cells.iloc[:, text].items()]
    numbers = to_numbers(table.name, cells.iloc[:, ~text], labels[0], delimiter=table.delimiter)
    notes = list(table.notes)
    if promised > len(cells):
        notes.append(f"Its GCT header promises {promised:,} rows and it has {len(cells):,}: it may be cut off.")
    annotations = [pd.Series(row[~text], name=next(filter(None, row[text]), "")) for row in np.array(rows, object)]
    return Grid(table.name, labels, cells.columns[~text].tolist(), annotations, numbers, notes)


def _with_names(cells: pd.DataFrame) -> pd.DataFrame:
    """The index as the first columns, unless it is a bare row counter and the first column can name the rows."""
    header = [str(title).strip() for title in cells.columns.tolist()]
    cells = cells.set_axis(header, axis="columns")
    can_name = not pd.api.types.is_numeric_dtype(cells.iloc[:, 0]) or is_descriptive(header[0])
    if can_name and not cells.index.name and pd.api.types.is_integer_dtype(cells.index):
        return cells
    names = pd.DataFrame(index=cells.index).reset_index(
        names=[str(name or "") for name in cells.index.names], allow_duplicates=True
    )
    return pd.concat([names, cells.reset_index(drop=True)], axis=1)


def _text_columns(name: str, cells: pd.DataFrame, *, described: int) -> np.ndarray:
    """Which columns are text: those with a descriptive title, those of mostly words, and as a rule the first."""
    titles = [plain(title) for title in cells.columns.tolist()]
    text = np.array([is_descriptive(title) for title in cells.columns.tolist()])
    # These are positions beside a chromosome or a strand, and else they may be samples.
    if any(map(CHROMOSOME.fullmatch, titles)):
        text |= np.isin(titles, ["start", "end", "stop", "pos", "position"])
    if {"strand", "start", "coverage"} <= set(titles):
        text |= np.isin(titles, ["reference"])
    text[1 : described + 1] = True
    for place in np.flatnonzero(~cells.dtypes.map(pd.api.types.is_numeric_dtype).to_numpy(bool)):
        first = [str(cell) for cell in cells.iloc[: max(5, 20_000 // len(titles)), place].tolist()]
        text[place] |= 2 * sum(map(is_word, first)) > sum(cell.strip().lower() not in MISSING for cell in first)
    names = to_text(cells.iloc[:1000, 0])
    is_measured = names.str.contains(r"[.,]\d*[1-9]").any() or (
        text[1:].any() and (titles[0] in MEASURES or names.nunique() < 0.8 * len(names) or text[1:].all())
    )
    text[0] |= not titles[0] or any(map(is_word, names)) or not is_measured
    if titles[1:] == ["sample"] and not any(map(is_word, to_text(cells.iloc[:5, 1]))):
        text[1] = False
    if cells.empty or not 0 < text.sum() < min(MAX_TEXT_COLUMNS, len(titles)):
        problem = "holds text where numbers should be" if text.any() else "has no column of names"
        raise InputError(
            f"{name} {problem}. It needs genes along one side, samples along the other and a number in each cell."
        )
    return text
