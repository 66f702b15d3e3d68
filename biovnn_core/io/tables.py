"""Delimited text, workbooks and Parquet as a DataFrame."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from biovnn_core.common.errors import InputError
from biovnn_core.io.numbers import MISSING, is_word, to_text
from biovnn_core.io.sources import Source, decode, name_of, read_bytes
from biovnn_core.io.workbooks import is_parquet, is_workbook, read_parquet, read_sheet

LOOK_AHEAD = 40
MAX_COLUMNS = 500_000
MAX_LINE_LENGTH = 16_000_000
# Comments start with #, and GEO's rows about a series with !.
REMARKS = ("#", "!")
Row = list[str]


@dataclass(frozen=True, eq=False)
class Table:
    """The cells below a file's header, and the rows above it."""

    name: str
    cells: pd.DataFrame
    preamble: list[Row] = field(default_factory=list)
    delimiter: str = ""
    notes: list[str] = field(default_factory=list)


def read_table(source: Source) -> pd.DataFrame:
    """A table of a few columns, with every cell as text without surrounding spaces, and blanks as ""."""
    return with_index(open_table(source).cells).apply(to_text)


def with_index(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its index as the first column, unless that only counts the rows."""
    is_counter = table.index.name is None and pd.api.types.is_integer_dtype(table.index)
    return table if is_counter else table.reset_index(allow_duplicates=True)


def open_table(source: Source, *, is_text: Callable[[str], object] = lambda title: True) -> Table:
    """Find the header below any titles and comments, and hold every later row to its width.

    Narrow tables, the first column and those whose titles pass ``is_text`` stay as typed. Others may come as numbers.
    """
    name, content = name_of(source), _load(source)
    if is_parquet(content):
        return Table(name, read_parquet(name, content))
    rows, delimiter, notes = _split(name, content)
    first = _first_rows(rows)
    start = _find_header([row for _, row in first])
    if len(first) < start + 2:
        raise InputError(f"{name} is empty or cut off: it has no rows below a header. Export it again.")
    (skip, header), body = first[start], [row for _, row in first[start + 1 :]]
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{name} is too large: the limit is {MAX_COLUMNS:,} columns.")
    # R leaves out the header of its row names.
    if all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body):
        header = ["", *header]
    types = [pa.large_string()] * len(header)
    cells = None
    if delimiter and all(map(_is_plain, islice(_lines(name, content), skip, None))):
        words = {place for row in body[:5] for place, cell in enumerate(row) if is_word(cell)}
        words.update(range(len(header)) if len(header) < 6 else [0])
        typed = [types[0] if place in words or is_text(title) else pa.float32() for place, title in enumerate(header)]
        with suppress(pa.ArrowInvalid):
            cells = _parse(content, typed, delimiter=delimiter, skip=skip)
    if cells is None:
        cells = _parse(_tidy(name, chain(body, (row for _, row in rows)), len(header)), types)
    cells.columns = pd.Index([title.strip() for title in header])
    # A delimiter at the end of every row makes a column of nothing.
    width = len(header)
    while width > 1 and not header[width - 1].strip() and (to_text(cells.iloc[:, width - 1]) == "").all():
        width -= 1
    cells = cells.iloc[:, :width] if width < len(header) else cells
    return Table(name, cells, [row for _, row in first[:start]], delimiter, notes)


def read_rows(source: Source) -> tuple[list[Row], str]:
    """A file's rows, of any lengths, without comments; and their delimiter, which a workbook lacks."""
    rows, delimiter, _ = _split(name_of(source), _load(source))
    return [[cell.strip() for cell in row] for _, row in rows if not row[0].startswith("#")], delimiter


def _load(source: Source) -> bytes:
    """A workbook or Parquet as it is, and text as UTF-8."""
    content = read_bytes(source)
    if is_workbook(content) or is_parquet(content):
        return content
    text = decode(name_of(source), content)
    del content  # Two copies of a large file are enough.
    return text.encode()


def _lines(name: str, content: bytes) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig")
    while line := stream.readline(MAX_LINE_LENGTH):
        if len(line) == MAX_LINE_LENGTH:
            raise InputError(f"{name} is too large: the limit is {MAX_LINE_LENGTH:,} characters a line.")
        yield line


def _split(name: str, content: bytes) -> tuple[Iterator[tuple[int, Row]], str, list[str]]:
    """The rows that are not empty, each with the number of its last line; their delimiter; and any notes."""
    rows: Iterator[tuple[int, Row]]
    if is_workbook(content):
        sheet, notes = read_sheet(name, content)
        rows, delimiter = enumerate(sheet), ""
    elif is_parquet(content):
        cells = with_index(read_parquet(name, content))
        rows, delimiter, notes = enumerate([list(map(str, cells)), *cells.apply(to_text).to_numpy().tolist()]), "", []
    else:
        delimiter, notes = _choose_delimiter(_lines(name, content)), []
        rows = _text_rows(name, _lines(name, content), delimiter)
    return ((number, row) for number, row in rows if any(map(str.strip, row))), delimiter, notes


def _choose_delimiter(lines: Iterable[str]) -> str:
    """The one that splits the most lines alike. csv.Sniffer is misled by titles and decimal commas."""
    lines = (line for line in lines if not line.isspace() and not line.startswith("# "))
    bare = [re.sub(r'"[^"]*"', "x", line) for line in islice(lines, LOOK_AHEAD)]

    def agreement(delimiter: str) -> int:
        return max(Counter(line.count(delimiter) for line in bare if delimiter in line).values(), default=0)

    best = max("\t;,|", key=agreement)
    return " " if not agreement(best) and agreement(" ") >= max(3, len(bare) - 1) else best


def _text_rows(name: str, lines: Iterator[str], delimiter: str) -> Iterator[tuple[int, Row]]:
    csv.field_size_limit(MAX_LINE_LENGTH)
    # A quotation mark in a comment opens no cell, and spaces may follow the one that closes a row.
    lines = (line.replace('"', "") if line[0] in REMARKS else re.sub(r'" +$', '"', line) for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 0
    try:
        for row in reader:
            yield (number := reader.line_num), row
    except csv.Error:
        raise InputError(
            f"{name} is cut off or has a stray quotation mark in the row that starts on line {number + 1:,}. "
            "Mend that row or export the file again."
        ) from None


def _first_rows(rows: Iterator[tuple[int, Row]]) -> list[tuple[int, Row]]:
    """Enough rows to find the header, however many remarks precede it."""
    first, wanted = [], LOOK_AHEAD
    for number, row in islice(rows, 10_000):
        first.append((number, row))
        if not row[0].startswith(REMARKS) and not (wanted := wanted - 1):
            break
    return first


def _find_header(rows: list[Row]) -> int:
    """The first row that fills most of the table's width; titles and comments do not."""
    widths = sorted((len(row) for row in rows if not row[0].startswith(REMARKS)), reverse=True)
    width = max(widths, key=widths.count, default=1)
    filled = [sum(1 for cell in row[1:500] if cell.strip()) for row in rows]
    is_gct = bool(rows) and rows[0][0].strip() in ("#1.2", "#1.3")
    for index in range(2 if is_gct else 0, len(rows) - 1):
        row, below = rows[index], rows[index + 1]
        if len(row) + 1 < width or (max(filled) and 2 * filled[index] <= max(filled)):
            continue
        # "#gene" is a header where numbers follow it at once.
        is_marked_header = re.match(r"#(?! )", row[0]) and len(below) == len(row) and not is_word(below[-1])
        if is_marked_header or not row[0].startswith(REMARKS):
            return index
    return 0


def _is_plain(line: str) -> bool:
    """Whether Arrow may take a line untidied: it forgives stray quotation marks, and keeps empty rows."""
    has_plain_quotes = '"' not in line or (line.count('"') % 2 == 0 and ' "' not in line)
    return line == "\n" or (has_plain_quotes and bool(line.strip(' \t\n,;|"')))


def _tidy(name: str, rows: Iterable[Row], width: int) -> bytes:
    """The rows as regular CSV, without comments and without empty cells past the last column."""
    text = io.StringIO()
    writer = csv.writer(text)
    for row in rows:
        if len(row) >= width and not "".join(row[width:]).strip():
            writer.writerow(row[:width])
        elif not row[0].startswith(REMARKS):
            cause = "It is cut off, or" if len(row) < width else "A name holds the delimiter, or"
            raise InputError(
                f"{name}: the row {row[0][:40]!r} has {len(row):,} cells and the header has {width:,}. "
                f"{cause} the row does not belong to the table. Mend it or export the file again."
            )
    return text.getvalue().encode() or b"\n"


def _parse(text: bytes, types: list[pa.DataType], *, delimiter: str = ",", skip: int = 0) -> pd.DataFrame:
    def skip_remark(row: pyarrow.csv.InvalidRow) -> str:
        return "skip" if row.actual_columns == 1 and row.text.startswith(REMARKS) else "error"

    columns = {str(place): kind for place, kind in enumerate(types)}
    blanks = [*MISSING, *map(str.upper, MISSING), "NaN"]
    # Each block costs a little for every column, and a large one leaves the processor's cache.
    block = 2**26 if len(types) > 5000 else 2**24
    mark = "," if delimiter == ";" else "."
    return pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(column_names=list(columns), skip_rows=skip, block_size=block, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, invalid_row_handler=skip_remark),
        pyarrow.csv.ConvertOptions(column_types=columns, null_values=blanks, decimal_point=mark),
    ).to_pandas()
