"""Tables as CSV that a spreadsheet can open safely."""

from io import BytesIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

# A spreadsheet runs a cell that starts with one of these as a formula; an apostrophe makes it text.
FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8, with the index as the first column if it has a name."""
    table = table.reset_index(drop=table.index.name is None, allow_duplicates=True)
    columns = [
        pa.array(values if pd.api.types.is_numeric_dtype(values) else _as_text(values), from_pandas=True)
        for _, values in table.items()
    ]
    content = BytesIO()
    pyarrow.csv.write_csv(pa.table(columns, list(_as_text(table.columns))), content)
    return content.getvalue()


def _as_text(values: pd.Series | pd.Index) -> pd.Series | pd.Index:
    return values.astype("str").str.replace(FORMULA, r"'\1", regex=True)
