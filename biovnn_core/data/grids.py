"""A table split into its columns of text and one array of numbers."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.io.numbers import MISSING, is_word, to_numbers, to_text
from biovnn_core.io.sources import Source
from biovnn_core.io.tables import Table, open_table
from biovnn_core.reference.genes import Match, identify

MAX_SAMPLES = 20_000
MAX_GENES = 65_000
MAX_TEXT_COLUMNS = 100
# Columns that describe a row, though they may hold numbers.
_DESCRIPTIVE = re.compile(
    r"(entrez|ncbi|hgnc)(gene)?(id)?|(gene|sample|model|depmap)(id|name|symbol)?|id|description|unnamed0"
    r"|(gene|effective)?length|chr|chrom|chromosome|strand|isdefaultentry\w*"
)


@dataclass(frozen=True)
class Grid:
    """``labels`` pairs each text column's header with its cells; ``columns`` heads ``numbers``."""

    name: str
    labels: list[tuple[str, list[str]]]
    columns: list[str]
    numbers: np.ndarray
    notes: list[str]


def plain(header: str) -> str:
    """A header in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", header.lower())


def read_grid(source: Source | pd.DataFrame) -> Grid:
    """Read a table of numbers with names along two sides, as float32 with NaN for blanks."""
    table = (
        Table("The table", source) if isinstance(source, pd.DataFrame) else open_table(source, is_text=_is_descriptive)
    )
    if table.cells.empty:
        raise InputError(f"{table.name} is empty. It needs genes along one side and samples along the other.")
    check_shape(table.name, min(table.cells.shape) - MAX_TEXT_COLUMNS, max(table.cells.shape) - MAX_TEXT_COLUMNS)
    # GCT counts its rows and columns, and from version 1.3 those of annotations.
    is_gct = len(table.preamble) > 1 and table.preamble[0][0] in ("#1.2", "#1.3")
    sizes = [int(cell) for cell in table.preamble[1] if re.fullmatch(r"\d{1,9}", cell)] if is_gct else []
    promised, _, extra_columns, extra_rows = [*sizes, 0, 0, 0, 0][:4]
    cells = _with_header(table.name, _with_names(table.cells))
    cells = cells.iloc[extra_rows:] if 0 < extra_rows < len(cells) else cells
    text = _text_columns(table.name, cells)
    text[1 : extra_columns + 1] = True
    labels = [to_text(column) for _, column in cells.iloc[:, text].items()]
    numbers = to_numbers(table.name, cells.iloc[:, ~text], labels[0], delimiter=table.delimiter)
    notes = []
    if promised > len(cells):
        notes.append(f"Its GCT header promises {promised:,} rows and it has {len(cells):,}: it may be cut off.")
    return Grid(
        table.name, [(str(one.name), one.tolist()) for one in labels], list(cells.columns[~text]), numbers, notes
    )


def check_shape(name: str, samples: int, genes: int) -> None:
    """Refuse a table that is past the limits."""
    if samples > MAX_SAMPLES or genes > MAX_GENES:
        raise InputError(
            f"{name} is too large: the limits are {MAX_SAMPLES:,} samples and {MAX_GENES:,} genes. "
            "Split the samples over several runs, or keep one row for each gene."
        )


def _is_descriptive(title: str) -> bool:
    return _DESCRIPTIVE.fullmatch(plain(title)) is not None


def _with_names(cells: pd.DataFrame) -> pd.DataFrame:
    """The index as the first columns, unless it is a bare row counter and the first column can name the rows."""
    header = [str(title).strip() for title in cells.columns.tolist()]
    cells = cells.set_axis(header, axis="columns")
    can_name = not pd.api.types.is_numeric_dtype(cells.iloc[:, 0]) or _is_descriptive(header[0])
    if can_name and not cells.index.name and pd.api.types.is_integer_dtype(cells.index):
        return cells
    return cells.reset_index(names=[str(name or "") for name in cells.index.names], allow_duplicates=True)


def _with_header(name: str, cells: pd.DataFrame) -> pd.DataFrame:
    """htseq-count and STAR write no header, so their first row is a gene and its values."""
    first, *values = cells.columns.tolist()
    is_gene = first == "N_unmapped" or first.startswith("ENSG") or identify(first)[1] == Match.CURRENT
    if not is_gene or not values or any(map(is_word, values)):
        return cells
    if len(values) > 1:
        raise InputError(f"{name} has no header. Add a first row that names the samples.")
    return pd.DataFrame([[first, *values], *cells.to_numpy()], columns=["", "value"])


def _text_columns(name: str, cells: pd.DataFrame) -> np.ndarray:
    """Which columns are text: those with a descriptive header, those of mostly words, and as a rule the first."""
    titles = [plain(title) for title in cells.columns.tolist()]
    # Start and End are positions beside a chromosome, and else the samples of a time course.
    positions = () if {"chr", "chrom", "chromosome", "strand"}.isdisjoint(titles) else ("start", "end")
    text = np.array([title in positions or _is_descriptive(title) for title in titles])
    for place in np.flatnonzero(~cells.dtypes.map(pd.api.types.is_numeric_dtype).to_numpy(bool)):
        first = [str(cell) for cell in cells.iloc[: max(5, 50_000 // len(titles)), place].tolist()]
        text[place] |= 2 * sum(map(is_word, first)) > sum(cell.strip().lower() not in MISSING for cell in first)
    names = to_text(cells.iloc[:1000, 0])
    text[0] |= not titles[0] or any(map(is_word, names)) or not names.str.contains(r"[.,]\d*[1-9]").any()
    if not 0 < text.sum() < min(MAX_TEXT_COLUMNS, len(titles)):
        problem = "holds text where numbers should be" if text.any() else "has no column of names"
        raise InputError(
            f"{name} {problem}. It needs genes along one side, samples along the other and a number in each cell."
        )
    return text
