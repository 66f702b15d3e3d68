"""Excel workbooks and Parquet files. Both are read whole, so their size is checked first."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.io.sources import CHUNK, Content

MAX_WORKBOOK_BYTES = 500 * 10**6
MAX_SHEET_CELLS = 30_000_000


def is_workbook(content: Content) -> bool:
    """Whether this is an xlsx file."""
    return content.head.startswith(b"PK\x03\x04")


def is_parquet(content: Content) -> bool:
    """Whether this is a Parquet file, and not a text that starts with the gene PAR1."""
    return content.head.startswith(b"PAR1\x15")


def read_sheet(content: Content) -> Iterator[list[str]]:
    """The rows of the workbook's table, as text. Much smaller sheets are taken for notes."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    packed = _load(content)
    try:
        _check_workbook(content, zipfile.ZipFile(packed))
        packed.seek(0)
        book = CalamineWorkbook.from_filelike(packed)
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in shown]
        largest = max(sheet.height * sheet.width for sheet in sheets)
        tables = [sheet for sheet in sheets if 4 * sheet.height * sheet.width > largest]
        rows = tables[0].to_python() if tables else []
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in calamine's Rust is no Exception.
        raise InputError(f"{content.name} is damaged or no workbook ({error}). Save it as CSV.") from None
    if len(tables) > 1:
        names = ", ".join(repr(sheet.name) for sheet in tables)
        raise InputError(f"{content.name} has tables on several sheets: {names}. Save the one you need alone.")
    return ([_as_text(cell) for cell in row] for row in rows)


def read_parquet(content: Content) -> pd.DataFrame:
    """The table, with the index that pandas stored in it."""
    import pyarrow.parquet as pq

    packed = _load(content)
    try:
        file = pq.ParquetFile(packed)
        cells = file.metadata.num_rows * file.metadata.num_columns
        content.check_size(cells)
        content.check_size(sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)))
        table = file.read()
        table.validate(full=True)
        return table.to_pandas()
    except InputError:
        raise
    except Exception as error:  # Damaged pandas metadata raises nearly anything.
        raise InputError(f"{content.name} is damaged or cut off ({error}). Export it again.") from None


def _load(content: Content) -> io.BytesIO:
    loaded = io.BytesIO()
    while chunk := content.stream.read(CHUNK):
        loaded.write(chunk)
        content.check_size(loaded.tell())
    return loaded


def _check_workbook(content: Content, archive: zipfile.ZipFile) -> None:
    content.check_size(sum(item.file_size for item in archive.infolist()), limit=MAX_WORKBOOK_BYTES)
    # calamine allocates each sheet's whole rectangle, so one far-off cell can exhaust the memory.
    cells = 0
    for item in archive.infolist():
        with archive.open(item) as part:
            text = part.read(item.file_size)
        columns = set(re.findall(rb"\sr=[\"']([A-Za-z]+)", text))
        rows = set(re.findall(rb"\sr=[\"'][A-Za-z]*(\d+)", text))
        width = max((sum(26**i * (c - 64) for i, c in enumerate(name.upper()[::-1])) for name in columns), default=0)
        cells += width * max(map(int, rows), default=0)
    if cells > MAX_SHEET_CELLS:
        raise InputError(
            f"{content.name} is too large: its sheets span over {MAX_SHEET_CELLS:,} cells. Save it as CSV."
        )


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)
