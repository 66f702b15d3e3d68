"""Cells of text as numbers, with blanks and local number formats."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biovnn_core.common.errors import InputError

MISSING = ["", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", "-", "--", ".", "?"]
# Patterns that take the thousands separator and the decimal mark, or the mark alone.
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}([{0} '\x{{a0}}\x{{202f}}]\d{{3}})+([{1}]\d*)?$"
_NUMBER = r"(?i)^[-+]?((\d+[{0}]?\d*|[{0}]\d+)(e[-+]?\d+)?|inf|infinity)$"
_NUMBER_LIKE = re.compile(r"\s*[-+]?inf(inity)?\s*|[^a-z\d]*\d[^a-z]*(e[-+]?\d+\s*)?", re.I)


def is_word(cell: str) -> bool:
    """Whether a cell is neither blank nor a number in any format."""
    return not (_NUMBER_LIKE.fullmatch(cell) or cell.strip().lower() in MISSING)


@dataclass
class NumberParser:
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
            marked = marked.filter(pc.match_substring_regex(marked, rf"^[^a-df-z]*[{mark}][^.,]*$"))
            grouping = pc.match_substring_regex(marked, _GROUPED.format(mark, other))
            if not pc.all(grouping, min_count=0).as_py():
                return mark
            if pc.any(pc.greater(pc.count_substring(marked, mark), 1)).as_py():
                return other
            if len(marked) and (mark == ",") != (self.delimiter == ";"):
                doubtful = marked
        if len(doubtful):
            raise InputError(
                f"{self.name}: the mark in {doubtful[0].as_py()!r} may be a decimal mark or a thousands "
                "separator. Save the numbers without thousands separators, as CSV with commas."
            )
        return "," if pc.any(pc.match_substring(cells, ",")).as_py() else ""
