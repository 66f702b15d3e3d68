"""A table split into its columns of text and one array of numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biovnn_core.data.genes import Match, identify
from biovnn_core.data.sources import Source, name_of
from biovnn_core.data.tables import CELL, NUMBER_LIKE, Table, open_table
from biovnn_core.errors import InputError

MAX_SAMPLES = 20_000
MAX_GENES = 65_000
MAX_TEXT_COLUMNS = 100
BLOCK = 2**21
MISSING = ["", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", "-", "--", ".", "?"]
# Columns that describe a row, though they may hold numbers.
_DESCRIPTIVE = re.compile(
    r"(entrez|ncbi|hgnc)(gene)?(id)?|(gene|sample|model|depmap)(id|name|symbol)?|id|description|unnamed0"
    r"|(gene|effective)?length|chr|chrom|chromosome|start|end|strand|isdefaultentry\w*"
)
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}([{0} '\x{{a0}}\x{{202f}}]\d{{3}})+([{1}]\d*)?$"
_NUMBER = r"(?i)^[-+]?((\d+[{0}]?\d*|[{0}]\d+)(e[-+]?\d+)?|inf|infinity)$"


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


def _text_columns(name: str, header: list[str], rows: list[list[str]]) -> list[int]:
    """The first column, those with a descriptive header, and those whose first cells are mostly words."""
    distinct = set(chain.from_iterable(rows))
    blank = {cell for cell in distinct if cell.strip().lower() in MISSING}
    words = {
        cell
        for cell in distinct - blank
        if not NUMBER_LIKE.fullmatch(cell[:40]) and cell.strip(" +-").lower() not in ("inf", "infinity")
    }
    found = [
        index
        for index, (title, *cells) in enumerate(zip(header, *rows, strict=True))
        if index == 0
        or _DESCRIPTIVE.fullmatch(plain(title))
        or (
            not words.isdisjoint(cells)
            and 2 * sum(c in words for c in cells) > sum(c not in blank for c in cells)
        )
    ]
    if len(found) > MAX_TEXT_COLUMNS or len(found) == len(header):
        raise InputError(
            f"{name} holds text where numbers should be. It needs genes along one side, "
            "samples along the other and a number in each cell."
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
        raise InputError(
            f"{table.name} is empty or cut off: it has no rows below its header. Export it again."
        )
    found = _text_columns(table.name, header, [row.split(CELL) for row in first])
    text = sorted({*found, *range(min(extra_columns + 1, width - 1))})
    numeric = np.delete(np.arange(width), text)
    labels: list[tuple[str, list[str]]] = [(header[index], []) for index in text]
    parser = _Numbers(table.name, header, text, table.delimiter)
    parts = []
    for block in _blocks(chain(first, rows)):
        _check_sides(table.name, len(labels[0][1]) + len(block), len(numeric))
        cells = pc.split_pattern(pa.array(block, pa.string()), CELL).flatten()
        for index, (_, column) in zip(text, labels, strict=True):
            column += map(str.strip, cells.take(np.arange(index, len(cells), width)).to_pylist())
        parts.append(parser.parse(cells).reshape(-1, width).take(numeric, axis=1))
    numbers = np.concatenate(parts)
    notes = []
    if sizes and sizes[0] > len(numbers):
        notes.append(
            f"Its GCT header promises {sizes[0]:,} rows and it has {len(numbers):,}: it may be cut off."
        )
    return Grid(table.name, labels, [header[index] for index in numeric], numbers, notes)


def _from_frame(name: str, frame: pd.DataFrame) -> Grid:
    if frame.empty:
        raise InputError(f"{name} is empty. It needs genes along one side and samples along the other.")
    _check_sides(name, len(frame), frame.shape[1] - MAX_TEXT_COLUMNS)
    header = [str(column).strip() for column in frame.columns]
    is_number = {dtype: pd.api.types.is_numeric_dtype(dtype) for dtype in set(frame.dtypes)}
    typed = np.array([is_number[dtype] for dtype in frame.dtypes])
    typed &= [not _DESCRIPTIVE.fullmatch(plain(title)) for title in header]
    others = np.flatnonzero(~typed)
    sides = [(header[index], _as_text(frame.iloc[:, index])) for index in others]
    # A bare row counter names nothing where the first column can.
    if typed[0] or not isinstance(frame.index, pd.RangeIndex) or frame.index.name:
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
        parsed = _Numbers(name, titles, text, "").parse(cells).reshape(len(frame), -1)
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
    is_gene = (
        header[0] == "N_unmapped" or header[0].startswith("ENSG") or identify(header[0])[1] == Match.CURRENT
    )
    return is_gene and len(header) > 1 and all(NUMBER_LIKE.fullmatch(cell[:40]) for cell in header[1:])


def _gct_sizes(table: Table) -> tuple[str, list[int]]:
    if len(table.preamble) < 2 or table.preamble[0][0] not in ("#1.2", "#1.3"):
        return "", []
    return table.preamble[0][0], [int(cell) for cell in table.preamble[1] if re.fullmatch(r"\d{1,9}", cell)]


def _blocks(rows: Iterator[str]) -> Iterator[list[str]]:
    block, size = [], 0
    for row in rows:
        block.append(row)
        size += len(row)
        if size > BLOCK:
            yield block
            block, size = [], 0
    if block:
        yield block


@dataclass
class _Numbers:
    """Turns whole rows of cells, laid end to end, into numbers.

    One flat array makes the speed independent of the table's shape, where a CSV library pays for
    every column.
    """

    name: str
    header: list[str]
    text: list[int]
    delimiter: str
    mark: str = ""

    def parse(self, cells: pa.Array) -> np.ndarray:
        wanted = (pc.binary_length(cells).to_numpy() > 0).reshape(-1, len(self.header))
        wanted[:, self.text] = False
        valid = pa.py_buffer(np.packbits(wanted, bitorder="little"))
        values = pa.Array.from_buffers(pa.string(), len(cells), [valid, *cells.buffers()[1:]])
        if not self.mark and self.delimiter != ";":
            try:
                # A failed cast is slow, so a few cells go first.
                values[:2000].cast(pa.float32())
                return values.cast(pa.float32()).to_numpy(zero_copy_only=False)
            except pa.ArrowInvalid:
                pass
        # Blanks by other names, padding and local number formats. Each distinct cell is treated once.
        codes = values.dictionary_encode()
        distinct = pc.utf8_trim_whitespace(pc.replace_substring(codes.dictionary, "−", "-"))
        distinct = pc.if_else(pc.is_in(pc.utf8_lower(distinct), pa.array(MISSING)), None, distinct)
        self.mark = self.mark or self._decimal_mark(distinct)
        mark, group = ",." if self.mark == "," else ".,"
        good = pc.match_substring_regex(distinct, _NUMBER.format(mark))
        if not pc.all(good, min_count=0).as_py():
            good = pc.or_(good, pc.match_substring_regex(distinct, _GROUPED.format(group, mark)))
            if (bad := pc.index(good.take(codes.indices), False).as_py()) >= 0:
                row, column = divmod(bad, len(self.header))
                cell, label = cells[bad].as_py(), cells[row * len(self.header)].as_py()
                raise InputError(
                    f"{self.name}: {cell[:40]!r} in row {label[:40]!r}, "
                    f"column {self.header[column]!r} is not a number. Correct it or leave the cell blank."
                )
            distinct = pc.replace_substring_regex(distinct, rf"[{group} '\x{{a0}}\x{{202f}}]", "")
        numbers = pc.replace_substring(distinct, mark, ".").cast(pa.float32())
        return numbers.take(codes.indices).to_numpy(zero_copy_only=False)

    def _decimal_mark(self, cells: pa.Array) -> str:
        """The mark of a cell that can be read only one way, or nothing while no cell has a mark."""
        doubtful = pa.array([], pa.string())
        for mark, other in (".,", ",."):
            marked = cells.filter(pc.match_substring(cells, mark))
            marked = marked.filter(pc.match_substring_regex(marked, rf"\d*[{mark}][^.,]*$"))
            grouping = pc.match_substring_regex(marked, _GROUPED.format(mark, other))
            if not pc.all(grouping, min_count=0).as_py():
                return mark
            if len(marked) and (mark == ",") != (self.delimiter == ";"):
                doubtful = marked
        if len(doubtful):
            raise InputError(
                f"{self.name}: the mark in {doubtful[0].as_py()!r} may be a decimal mark or a thousands "
                "separator. Save the numbers without thousands separators, as CSV with commas."
            )
        return "," if pc.any(pc.match_substring(cells, ",")).as_py() else ""
