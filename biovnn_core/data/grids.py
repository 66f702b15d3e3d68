"""A table split into its columns of text and one array of numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biovnn_core.common.errors import InputError
from biovnn_core.io.numbers import MISSING, NumberParser, is_word
from biovnn_core.io.sources import Source, name_of
from biovnn_core.io.tables import CELL, Table, open_table
from biovnn_core.reference.genes import Match, identify

MAX_SAMPLES = 20_000
MAX_GENES = 65_000
MAX_TEXT_COLUMNS = 100
BLOCK = 2**20
_DECIMAL = re.compile(r"[-+\d.,eE ]+")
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
    if isinstance(source, pd.DataFrame):
        return _from_frame("The table", source)
    with open_table(source) as table:
        return _from_frame(name_of(source), table) if isinstance(table, pd.DataFrame) else _from_table(table)


def check_shape(name: str, samples: int, genes: int) -> None:
    """Refuse a table that is past the limits."""
    if samples > MAX_SAMPLES or genes > MAX_GENES:
        raise InputError(
            f"{name} is too large: the limits are {MAX_SAMPLES:,} samples and {MAX_GENES:,} genes. "
            "Split the samples over several runs, or keep one row for each gene."
        )


def _check_sides(name: str, rows: int, columns: int) -> None:
    """The limits, before it is known which side holds the genes."""
    check_shape(name, min(rows, columns), max(rows, columns))


def _descriptive(header: list[str]) -> list[bool]:
    """Start and End are positions beside a chromosome, and else the samples of a time course."""
    titles = [plain(title) for title in header]
    positions = () if {"chr", "chrom", "chromosome", "strand"}.isdisjoint(titles) else ("start", "end")
    return [title in positions or bool(_DESCRIPTIVE.fullmatch(title)) for title in titles]


def _text_columns(name: str, header: list[str], rows: list[list[str]]) -> list[int]:
    """The first column, those with a descriptive header, and those whose first cells are mostly words."""
    distinct = set(chain.from_iterable(rows))
    blank = {cell for cell in distinct if cell.strip().lower() in MISSING}
    words = set(filter(is_word, distinct))
    # The first column names the rows, unless it plainly holds measurements.
    is_measured = header[0] != "" and all(cell in blank or _DECIMAL.fullmatch(cell) for cell, *_ in rows)
    is_measured &= any(re.search(r"[.,]\d*[1-9]", cell) for cell, *_ in rows)
    found = [
        index
        for index, (is_descriptive, *cells) in enumerate(zip(_descriptive(header), *rows, strict=True))
        if (index == 0 and not is_measured)
        or is_descriptive
        or (not words.isdisjoint(cells) and 2 * sum(c in words for c in cells) > sum(c not in blank for c in cells))
    ]
    if not 0 < len(found) < min(MAX_TEXT_COLUMNS, len(header)):
        problem = "holds text where numbers should be" if found else "has no column of names"
        raise InputError(
            f"{name} {problem}. It needs genes along one side, samples along the other and a number in each cell."
        )
    return found


def _from_table(table: Table) -> Grid:
    header, rows, width = table.header, table.rows, len(table.header)
    _check_sides(table.name, 1, width - MAX_TEXT_COLUMNS)
    if _is_data(header):
        if width > 2:
            raise InputError(f"{table.name} has no header. Add a first row that names the samples.")
        header, rows = ["", "value"], chain([CELL.join(header)], rows)
    version, sizes = _gct_sizes(table)
    # GCT 1.3 counts its rows and columns of annotations.
    extra_columns, extra_rows = sizes[2:] if version == "#1.3" and len(sizes) == 4 else (0, 0)
    rows = islice(rows, extra_rows, None)
    first = list(islice(rows, max(5, 50_000 // width)))
    if not first:
        raise InputError(f"{table.name} is empty or cut off: it has no rows below its header. Export it again.")
    found = _text_columns(table.name, header, [row.split(CELL) for row in first])
    text = sorted({*found, *range(1, min(extra_columns + 1, MAX_TEXT_COLUMNS, width - 1))})
    labels, numbers = _read_rows(replace(table, header=header, rows=chain(first, rows)), text)
    notes = []
    if sizes and sizes[0] > len(numbers):
        notes.append(f"Its GCT header promises {sizes[0]:,} rows and it has {len(numbers):,}: it may be cut off.")
    return Grid(table.name, labels, np.delete(np.array(header, object), text).tolist(), numbers, notes)


def _read_rows(table: Table, text: list[int]) -> tuple[list[tuple[str, list[str]]], np.ndarray]:
    width = len(table.header)
    numeric = np.delete(np.arange(width), text)
    labels: list[tuple[str, list[str]]] = [(table.header[index], []) for index in text]
    parser = NumberParser(table.name, table.header, text, table.delimiter)
    parts = []
    for block in _blocks(table.rows):
        _check_sides(table.name, len(labels[0][1]) + len(block), len(numeric))
        cells = _cells(block)
        for index, (_, column) in zip(text, labels, strict=True):
            column += map(str.strip, cells.take(np.arange(index, len(cells), width)).to_pylist())
        parts.append(parser.parse(cells).reshape(-1, width).take(numeric, axis=1))
    return labels, np.concatenate(parts)


def _from_frame(name: str, frame: pd.DataFrame) -> Grid:
    if frame.empty:
        raise InputError(f"{name} is empty. It needs genes along one side and samples along the other.")
    _check_sides(name, len(frame), frame.shape[1] - MAX_TEXT_COLUMNS)
    header = [str(column).strip() for column in frame.columns]
    is_number = {dtype: pd.api.types.is_numeric_dtype(dtype) for dtype in set(frame.dtypes)}
    typed = np.array([is_number[dtype] for dtype in frame.dtypes])
    typed &= np.logical_not(_descriptive(header))
    others = np.flatnonzero(~typed)
    sides = [(header[index], _as_text(frame.iloc[:, index])) for index in others]
    # A bare row counter names nothing where the first column can.
    if typed[0] or frame.index.name or not pd.api.types.is_integer_dtype(frame.index):
        levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
        sides = [(str(level.name or ""), _as_text(level)) for level in levels] + sides
    with np.errstate(over="ignore"):
        numbers = frame.iloc[:, typed].to_numpy(np.float32, na_value=np.nan, copy=True)
    columns = [title for title, kept in zip(header, typed, strict=True) if kept]
    # Columns of objects may hold numbers too. The stand-in column lets all of them be text.
    titles = [title for title, _ in sides]
    sample = [[*row, "0"] for row in islice(zip(*(cells for _, cells in sides), strict=True), 50)]
    text = _text_columns(name, [*titles, ""], sample)
    if len(text) < len(sides):
        cells = pa.array(np.array([cells for _, cells in sides], object).T.ravel(), pa.string())
        parsed = NumberParser(name, titles, text, "").parse(cells).reshape(len(frame), -1)
        numbers = np.hstack([numbers, np.delete(parsed, text, axis=1)])
        columns += [title for index, title in enumerate(titles) if index not in text]
    return Grid(name, [sides[index] for index in text], columns, numbers, [])


def _as_text(cells: pd.Series | pd.Index) -> list[str]:
    """Ids with gaps among them are stored as floats, so 7157.0 is written 7157."""
    return [
        "" if gap else str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
        for cell, gap in zip(cells.tolist(), cells.isna(), strict=True)
    ]


def _is_data(header: list[str]) -> bool:
    """Whether the first row is a gene and its values, as htseq-count and STAR write them."""
    is_gene = header[0] == "N_unmapped" or header[0].startswith("ENSG") or identify(header[0])[1] == Match.CURRENT
    return is_gene and len(header) > 1 and not any(map(is_word, header[1:]))


def _gct_sizes(table: Table) -> tuple[str, list[int]]:
    if len(table.preamble) < 2 or table.preamble[0][0] not in ("#1.2", "#1.3"):
        return "", []
    return table.preamble[0][0], [int(cell) for cell in table.preamble[1] if re.fullmatch(r"\d{1,9}", cell)]


def _cells(rows: list[str]) -> pa.Array:
    """All the rows' cells in one array. This is faster than Arrow's own split."""
    data = CELL.join(["", *rows, ""]).encode()
    starts = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(CELL)).astype(np.int32)
    cells = pa.Array.from_buffers(pa.binary(), len(starts) - 1, [None, pa.py_buffer(starts), pa.py_buffer(data)])
    return pc.binary_slice(cells, 1, len(data)).view(pa.string())


def _blocks(rows: Iterator[str]) -> Iterator[list[str]]:
    block, size = [], 0
    for row in rows:
        block.append(row)
        size += len(row)
        if size > BLOCK or len(block) > MAX_GENES:
            yield block
            block, size = [], 0
    if block:
        yield block
