"""Excel workbooks and Parquet files. Both are packed, so their size is checked before they are read."""

import io
import re
import zipfile
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

from biovnn_core.common.errors import InputError
from biovnn_core.io.sources import check_size

MAX_WORKBOOK_BYTES = 500 * 10**6
MAX_SHEET_CELLS = 30_000_000


def is_workbook(content: bytes) -> bool:
    """Whether this is an xlsx file."""
    return content.startswith(b"PK\x03\x04")


def is_parquet(content: bytes) -> bool:
    """Whether this is a Parquet file, and not a text that starts with the gene PAR1."""
    return content.startswith(b"PAR1\x15")


def read_sheet(name: str, content: bytes) -> tuple[Iterator[list[str]], list[str]]:
    """The rows of the workbook's table as text, and a note that names any much shorter sheets."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    try:
        _check_workbook(name, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(title, load_merged_cells=False) for title in shown]
        # One sample is as long as a cohort, though far narrower.
        longest = max(max(sheet.height, sheet.width) for sheet in sheets)
        tables = [sheet for sheet in sheets if 4 * max(sheet.height, sheet.width) > longest and sheet.height > 1]
        tables = tables or sheets[:1]
        rows = tables[0].to_python()
    except InputError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # A panic in calamine's Rust is no Exception.
        raise InputError(f"{name} is damaged or no workbook ({error}). Save it as CSV.") from None
    if len(tables) > 1:
        titles = ", ".join(repr(sheet.name) for sheet in tables)
        raise InputError(f"{name} has tables on several sheets: {titles}. Save the one you need alone.")
    others = ", ".join(repr(sheet.name) for sheet in sheets if sheet.height and sheet not in tables)
    notes = [f"Read the sheet {tables[0].name!r}, and not the smaller {others}."] if others else []
    return (list(map(_as_text, row)) for row in rows), notes


def _as_text(cell: object) -> str:
    return cell if isinstance(cell, str) else str(cell).removesuffix(".0").removesuffix(" 00:00:00")


def read_parquet(name: str, content: bytes) -> pd.DataFrame:
    """The table, with the index that pandas stored in it."""
    import pyarrow.parquet as pq

    try:
        about = (file := pq.ParquetFile(pa.BufferReader(content))).metadata
        size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        check_size(name, max(size, about.num_rows * about.num_columns), packed=len(content))
        table = file.read()
        table.validate(full=True)
        return table.to_pandas()
    except InputError:
        raise
    except Exception as error:  # Damaged pandas metadata raises nearly anything.
        raise InputError(f"{name} is damaged or cut off ({error}). Export it again.") from None


def _check_workbook(name: str, content: bytes) -> None:
    archive = zipfile.ZipFile(io.BytesIO(content))
    check_size(name, sum(item.file_size for item in archive.infolist()), packed=len(content), limit=MAX_WORKBOOK_BYTES)
    # calamine allocates each sheet's whole rectangle, so one far-off cell can exhaust the memory.
    cells = 0
    for item in archive.infolist():
        text = archive.open(item).read(item.file_size)
        columns = set(re.findall(rb"\sr=[\"']([A-Za-z]+)", text))
        rows = set(re.findall(rb"\sr=[\"'][A-Za-z]*(\d+)", text))
        width = max((sum(26**i * (c - 64) for i, c in enumerate(title.upper()[::-1])) for title in columns), default=0)
        cells += width * max(map(int, rows), default=0)
    if cells > MAX_SHEET_CELLS:
        raise InputError(f"{name} is too large: its sheets span over {MAX_SHEET_CELLS:,} cells. Save it as CSV.")
