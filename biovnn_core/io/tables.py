"""Delimited text and workbooks as a header and rows of text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.io.numbers import is_word
from biovnn_core.io.sources import Content, Source, Upload, open_source
from biovnn_core.io.workbooks import is_parquet, is_workbook, read_parquet, read_sheet

__all__ = ["CELL", "Source", "Table", "Upload", "open_table", "parse_table", "read_table", "split_rows"]

# A row travels as one string with this between its cells: a list of 19,000 strings costs ten times more.
CELL = "\n"
LOOK_AHEAD = 40
MAX_CELLS = 50_000_000


@dataclass(frozen=True)
class Table:
    """A header, and rows that each hold as many cells as it does, joined by ``CELL``."""

    name: str
    header: list[str]
    rows: Iterator[str]
    preamble: list[list[str]]
    delimiter: str


@contextmanager
def open_table(source: Source) -> Iterator[Table | pd.DataFrame]:
    """Open a table for one pass over its rows. Parquet has types of its own and comes as a DataFrame."""
    with open_source(source) as content:
        yield read_parquet(content) if is_parquet(content) else parse_table(content)


def read_table(source: Source) -> pd.DataFrame:
    """A small table, with every cell of a text file kept as text."""
    with open_table(source) as table:
        if isinstance(table, pd.DataFrame):
            return table
        most = MAX_CELLS // len(table.header)
        rows = list(islice(table.rows, most + 1))
        if len(rows) > most:
            raise InputError(f"{table.name} has over {MAX_CELLS:,} cells. Check that it is the file you meant.")
        cells = [[cell.strip() for cell in row.split(CELL)] for row in rows]
        return pd.DataFrame(cells, columns=table.header, dtype="str")


def split_rows(content: Content) -> tuple[Iterator[str], str]:
    """The rows that are not empty, and the delimiter that they had (none in a workbook)."""
    rows: Iterator[str]
    if is_workbook(content):
        rows, delimiter = map(_join, read_sheet(content)), ""
    else:
        lines = content.lines()
        first = list(islice(lines, LOOK_AHEAD))
        delimiter = _choose_delimiter(first)
        rows = _split(content.name, chain(first, lines), delimiter)
    return (row for row in rows if row and not row.isspace()), delimiter


def parse_table(content: Content) -> Table:
    """Find the header below any titles and comments, and hold every later row to its width."""
    rows, delimiter = split_rows(content)
    first = list(islice(rows, LOOK_AHEAD))
    if len(first) < 2:
        raise InputError(f"{content.name} is empty or cut off: it has no rows below a header. Export it again.")
    start = _find_header(first)
    header = [cell.strip() for cell in first[start].split(CELL)]
    body = first[start + 1 :]
    # R leaves out the header of its row names.
    if body and all(_width(row) == len(header) + 1 for row in body) and any(row[-1] != CELL for row in body):
        header.insert(0, "")
    preamble = [row.split(CELL) for row in first[:start]]
    return Table(content.name, header, _even(content.name, chain(body, rows), len(header)), preamble, delimiter)


def _width(row: str) -> int:
    # NumPy counts a long row four times as fast as str does.
    if len(row) > 10_000:
        return 1 + int(np.count_nonzero(np.frombuffer(row.encode(), np.uint8) == ord(CELL)))
    return 1 + row.count(CELL)


def _join(cells: list[str]) -> str:
    row = CELL.join(cells)
    return row if row.count(CELL) < len(cells) else CELL.join(cell.replace(CELL, " ") for cell in cells)


def _choose_delimiter(lines: list[str]) -> str:
    """The one that splits the most lines alike. Commas lose a tie, since they may be decimal marks."""
    bare = [re.sub(r'"[^"]*"', "x", line) for line in lines if not line.startswith("# ")]

    def agreement(delimiter: str) -> int:
        counts = Counter(line.count(delimiter) for line in bare if delimiter in line)
        return max(counts.values(), default=0)

    best = max("\t;,|", key=agreement)
    return " " if not agreement(best) and agreement(" ") >= max(3, len(bare) - 1) else best


def _split(name: str, lines: Iterator[str], delimiter: str) -> Iterator[str]:
    for line in lines:
        if '"' not in line or line.startswith("#"):
            yield line.replace(delimiter, CELL)
            continue
        # A quoted cell may run on over further lines.
        more = (part + "\n" for part in chain([line.rstrip(" ")], lines))
        try:
            yield _join(next(csv.reader(more, delimiter=delimiter, skipinitialspace=True, strict=True)))
        except csv.Error:
            raise InputError(
                f"{name} is cut off or has a stray quotation mark in the row that starts {line[:40]!r}. "
                "Mend that row or export the file again."
            ) from None


def _find_header(rows: list[str]) -> int:
    """The first row that fills most of the table's width; titles and comments do not."""
    widths = sorted(_width(row) for row in rows if not row.startswith("#")) or [1]
    width = max(widths[::-1], key=widths.count)
    filled = [len(cells := [cell.strip() for cell in row.split(CELL, 500)[1:500]]) - cells.count("") for row in rows]
    is_gct = re.fullmatch(r"#1\.[23]\s*", rows[0]) is not None
    for index in range(2 * is_gct, len(rows) - 1):
        row = rows[index]
        if _width(row) + 1 < width or (max(filled) and 2 * filled[index] <= max(filled)):
            continue
        if not row.startswith("#"):
            return index
        # "#gene" is a header where numbers follow it at once.
        below = rows[index + 1].split(CELL)
        if row[1:2] != " " and len(below) == _width(row) and not is_word(below[-1]):
            return index
    return 0


def _even(name: str, rows: Iterator[str], width: int) -> Iterator[str]:
    for row in rows:
        count = _width(row)
        if count > width and not "".join((cells := row.split(CELL))[width:]).strip():
            yield CELL.join(cells[:width])
        elif count == width:
            yield row
        elif not row.startswith("#"):
            cause = "It is cut off, or" if count < width else "A name holds the delimiter, or"
            raise InputError(
                f"{name}: the row {row.partition(CELL)[0][:40]!r} has {count:,} cells and the header has "
                f"{width:,}. {cause} the row does not belong to the table. Mend it or export the file again."
            )
