"""Tables as CSV, TSV, xlsx or Parquet. In each, text stays text when a spreadsheet opens it."""

import gzip
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import PurePath

import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv

from biovnn_core.common.errors import InputError

# A spreadsheet runs a cell that starts with one of these as a formula; an apostrophe makes it text.
FORMULA = r"^(\s*[=+\-@]|[\t\r])"
DELIMITERS = {"": ",", ".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
SHEET_ROWS, SHEET_COLUMNS = 2**20, 2**14


def table_format(name: str) -> Callable[[pd.DataFrame], bytes]:
    """The function that writes a table as this file name says. A name with no ending means CSV.

    >>> table_format("predictions.tsv.gz")(table)
    """
    path = PurePath(name.lower())
    if path.suffix in DELIMITERS:
        return partial(to_csv, delimiter=DELIMITERS[path.suffix])
    if path.suffix == ".gz" and PurePath(path.stem).suffix in DELIMITERS:
        return lambda table: gzip.compress(table_format(path.stem)(table), compresslevel=6, mtime=0)
    if path.suffix == ".xlsx":
        return _to_xlsx
    if path.suffix == ".parquet":
        return _to_parquet
    raise InputError(
        f"A table cannot be written as {name}. End its name in .csv, .tsv, .csv.gz, .tsv.gz, .xlsx or .parquet."
    )


def to_csv(table: pd.DataFrame, *, delimiter: str = ",") -> bytes:
    """UTF-8, with the index as the first column if it has a name."""
    columns = _as_arrow(table)
    header = _defused(pa.array(columns.column_names, pa.large_string())).to_pylist()
    content = BytesIO()
    pyarrow.csv.write_csv(
        pa.table(list(map(_defused, columns.columns)), header), content, pyarrow.csv.WriteOptions(delimiter=delimiter)
    )
    return content.getvalue()


def _to_parquet(table: pd.DataFrame) -> bytes:
    import pyarrow.parquet

    content = BytesIO()
    pyarrow.parquet.write_table(_as_arrow(table), content)
    return content.getvalue()


def _to_xlsx(table: pd.DataFrame) -> bytes:
    from xlsxwriter import Workbook

    columns = _as_arrow(table)
    if columns.num_rows >= SHEET_ROWS or columns.num_columns > SHEET_COLUMNS:
        raise InputError(
            f"A sheet holds {SHEET_ROWS:,} rows and {SHEET_COLUMNS:,} columns, and this table has "
            f"{columns.num_rows + 1:,} and {columns.num_columns:,}. Write it as .csv or .parquet."
        )
    content = BytesIO()
    with Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        # By default, text that looks like a formula or an address would become one.
        sheet.add_write_handler(str, type(sheet).write_string)
        for place, (name, values) in enumerate(zip(columns.column_names, columns.columns, strict=True)):
            sheet.write_column(0, place, [name, *values.to_pylist()])
    return content.getvalue()


def _as_arrow(table: pd.DataFrame) -> pa.Table:
    """Columns of numbers or of text, the index first if it has a name."""
    named = [*([(table.index.name, table.index)] if table.index.name is not None else []), *table.items()]
    columns = [
        pa.array(values if pd.api.types.is_numeric_dtype(values) else values.astype("str"), from_pandas=True)
        for _, values in named
    ]
    return pa.table(columns, [str(name) for name, _ in named])


def _defused(values: pa.Array) -> pa.Array:
    if values.type not in (pa.string(), pa.large_string()):
        return values
    return pyarrow.compute.replace_substring_regex(values, FORMULA, r"'\1")
