"""Cells as numbers or as text, with blanks and local number formats."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biovnn_core.common.errors import InputError

MISSING = ["", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", "-", "--", ".", "?"]
_SEPARATOR = {".": r"[, '\x{a0}\x{202f}]", ",": r"[. '\x{a0}\x{202f}]"}
_NUMBER = r"(?i)^[-+]?((\d+[{0}]?\d*|[{0}]\d+)(e[-+]?\d+)?|inf|infinity|[1-9]\d{{0,2}}({1}\d{{3}})+([{0}]\d*)?)$"
_NUMBER_LIKE = re.compile(r"\s*[-+]?inf(inity)?\s*|(?!.*\d[-:/]\d)[^a-z\d]*\d[^a-z]*(e[-+]?\d+\s*)?", re.I)


def is_word(cell: str) -> bool:
    """Whether a cell is neither blank nor a number in any format. Dates and ranges are words."""
    return not (_NUMBER_LIKE.fullmatch(cell) or cell.strip().lower() in MISSING)


def to_text(cells: pd.Series) -> pd.Series:
    """Cells without surrounding spaces, and blanks as "". Ids with gaps are stored as floats: 7157.0 is 7157."""
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).map(
            lambda cell: str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell), "ignore"
        )
    return cells.astype("str").fillna("").str.strip()


def to_numbers(name: str, cells: pd.DataFrame, rows: pd.Series, *, delimiter: str) -> np.ndarray:
    """A table as float32, with NaN for blanks. ``rows`` names the rows in a message."""
    typed = cells.dtypes.map(pd.api.types.is_numeric_dtype).to_numpy(bool)
    with np.errstate(over="ignore"):
        given = cells.iloc[:, typed].to_numpy(np.float32, na_value=np.nan, copy=True)
    if typed.all():
        return given
    # The columns are laid end to end, so that one decimal mark holds for all, and many cost no more than few.
    columns = (column.array.astype("str", copy=False) for _, column in cells.iloc[:, ~typed].items())
    text = pa.chunked_array([chunk for column in columns for chunk in column.__arrow_array__().chunks], "large_string")
    parsed = _parse(name, text, usual="," if delimiter == ";" else ".")
    if isinstance(parsed, int):
        column, row = divmod(parsed, len(cells))
        raise InputError(
            f"{name}: {text[parsed].as_py()[:40]!r} in row {rows.iloc[row][:40]!r}, column "
            f"{cells.columns[~typed][column]!r} is not a number. Correct it or leave the cell blank."
        )
    numbers = np.empty(cells.shape, np.float32, order="F")
    numbers[:, typed], numbers[:, ~typed] = given, parsed.reshape(-1, len(cells)).T
    return numbers


def _parse(name: str, text: pa.ChunkedArray, *, usual: str) -> np.ndarray | int:
    """The numbers, or else the place of the first cell that is none."""
    text = pc.utf8_trim_whitespace(text)
    text = pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(MISSING)), None, text)
    with suppress(pa.ArrowInvalid):
        if usual == ".":
            return text.cast(pa.float32()).to_numpy()
    text = pc.replace_substring(text, "−", "-")
    distinct, other = text.unique().drop_null(), "." if usual == "," else ","
    misfits = {
        mark: distinct.filter(pc.invert(pc.match_substring_regex(distinct, _NUMBER.format(mark, _SEPARATOR[mark]))))
        for mark in (usual, other)
    }
    mark = min(misfits, key=lambda mark: len(misfits[mark]))
    if len(misfits[mark]):
        return pc.index(text, misfits[mark][0]).as_py()
    if not any(map(len, misfits.values())) and len(doubtful := distinct.filter(pc.match_substring(distinct, other))):
        raise InputError(
            f"{name}: the mark in {doubtful[0].as_py()!r} may be a decimal mark or a thousands "
            "separator. Save the numbers without thousands separators, as CSV with commas."
        )
    text = pc.replace_substring(pc.replace_substring_regex(text, _SEPARATOR[mark], ""), mark, ".")
    return text.cast(pa.float32()).to_numpy()
