"""What cannot be read is refused with its cause, and nothing but InputError escapes."""

import gzip
import io
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biovnn_core.common.errors import InputError
from biovnn_core.data.expression import read_expression
from biovnn_core.data.lines import read_lines, read_names
from biovnn_core.data.outcomes import read_dependency
from biovnn_core.io import sources
from biovnn_core.io.sources import Upload
from biovnn_core.reference.genes import approved
from biovnn_core.reference.knowledge import read_reference

GOOD = b"gene,a,b\nTP53,1.5,2\nKRAS,3,4\nMYC,5,6\nEGFR,7,8\n"


def zipped(**files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


CASES = {
    "duplicate sample names: a": GOOD.replace(b",b", b",a"),
    "duplicate sample names: x": b",TP53,KRAS\nx,1,2\nx,3,4\n",
    "has values and no name": b",TP53,KRAS\nx,1,2\n,3,4\n",
    "too few known genes": b"probe,a,b\n1007_s_at,1,2\n1053_at,3,4\n",
    "neither its header": b",a,b\n1,1,2\n2,3,4\n3,5,6\n",
    "mouse genes, such as ENSMUSG": b"gene,a\nENSMUSG00000059552.3,1\nENSMUSG00000030265,2\n",
    "mouse genes, such as Gm": GOOD + b"".join(b"Gm%d,1,2\n" % number for number in range(100, 120)),
    "another species": b",ENSRNOG00000010756,ENSRNOG00000009338\na,1,2\n",
    "transcript ids, such as ENST": b"transcript_id,gene_id,TPM\nENST00000269305.9,ENSG00000141510,1\n",
    "transcript ids, such as NM_": b",NM_000546.6,NM_004985.5\na,1,2\n",
    "is empty": b" \n",
    "no rows below": b"gene,a,b\n",
    "'EGFR' has 2 cells.*cut off": GOOD[:-3],
    "damaged or cut off": gzip.compress(GOOD)[:-12],
    "cut off or has a stray quotation": GOOD + b'"BRAF,1',
    "web page": b"\n<!DOCTYPE html><html><body>Are you human?</body></html>",
    "not text": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0",
    "archive of 2 files": zipped(a=GOOD, b=GOOD),
    "'#DIV/0!' in row 'MYC', column 'b' is not a number": GOOD.replace(b"6", b"#DIV/0!"),
    "KRAS in 'a' is infinite": GOOD.replace(b",3", b",Inf"),
    "'1,234' may be a decimal mark or a thousands": b"gene\ta\nTP53\t1,234\nKRAS\t17\n",
    "'1.234' may be a decimal mark or a thousands": b"gene;a\nTP53;1.234\nKRAS;17\n",
    "has no header": GOOD.split(b"\n", 1)[1],
    "no column of names": b"TP53,KRAS\n1.5,2\n3,4\n",
    "text where numbers should be": b"gene,a\nTP53,high\nKRAS,low\n",
    "has no values": b"gene,a\nTP53,\nKRAS,NA\n",
    "in row 'TP53', column 'a' is not a number": b"g,a\nTP53," + b"1" * 300_000 + b"x\nMYC,2\nKRAS,3\n",
    "250,000 genes": b"gene,a\n" + b"TP53,1\n" * 250_001,
    "100,000 samples": b",TP53,KRAS\n" + b"".join(b"line %d,1,2\n" % number for number in range(100_001)),
    "characters a line": gzip.compress(b"1" * 20_000_000),
}


@pytest.mark.parametrize("message", CASES)
def test_refusals(message):
    with pytest.raises(InputError, match=f"^mine.csv.*{message}"):
        read_expression(Upload("mine.csv", CASES[message]))


def test_one_name_in_two_files():
    with pytest.raises(InputError, match=r"across files: a, b \(x.csv, y.csv\)"):
        read_expression(Upload("x.csv", GOOD), Upload("y.csv", GOOD))


def test_paths_that_are_no_files(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="Cannot read"):
            read_expression(path)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(table=content)])
def test_bombs(pack, monkeypatch):
    monkeypatch.setattr(sources, "SMALL", 10**6)
    bomb = pack(b"gene" + b",a" * 999 + (b"\nTP53" + b",0" * 999) * 4000)
    with pytest.raises(InputError, match="too large: its content passes the limit"):
        read_expression(Upload("bomb", bomb))


def test_a_file_past_the_byte_limit(monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", len(GOOD) - 1)
    with pytest.raises(InputError, match="too large"):
        read_expression(Upload("large", GOOD))


def test_workbooks_with_a_far_cell_or_two_tables():
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("counts")):
        for row in GOOD.decode().split():
            sheet.append(row.split(","))
    for message in ("several sheets: 'Sheet', 'counts'", "too large"):
        book.save(packed := io.BytesIO())
        with pytest.raises(InputError, match=message):
            read_expression(Upload("book.xlsx", packed.getvalue()))
        book.active["XFD1048576"] = 1


def test_z_scores_per_gene():
    ribosomal = [f"RPL{number}" for number in (3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 14, 15)]
    others = sorted(set(filter(None, approved(map(str, range(1, 1800))))) - set(ribosomal))
    random = np.random.default_rng(0)
    levels = np.r_[np.full(12, 12), random.gamma(2, 2, len(others))] + random.normal(size=(40, 12 + len(others)))
    table = pd.DataFrame(levels, [f"line {number}" for number in range(40)], ribosomal + others)
    scores = (table - table.mean()) / table.std()
    # A panel, part of a cohort, and a single sample each show it in another way.
    for refused in (scores.iloc[:, 20:60], scores.iloc[:20, 12:], scores.iloc[:1], table - table.median()):
        with pytest.raises(InputError, match="z-scored"):
            read_expression(refused)
    for accepted in (table - 0.5, table.sub(table.mean(axis=1), axis=0), (table - 4).iloc[:1]):
        np.testing.assert_allclose(read_expression(accepted).values, accepted, rtol=1e-6)


PIECES = [*',,;\t\n\n\r"# .-01', "TP53", "7157", "1.5", "1,5", "NA", "inf", "ModelID", "TPM", "#1.3\n", "é", "\0"]


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 4), st.sampled_from(PIECES)), max_size=8))
def test_only_input_errors_escape(edits):
    text = GOOD.decode()
    for place, length, piece in edits:
        text = text[:place] + piece + text[place + length :]
    upload = Upload("edited", text.encode())
    for read in (read_dependency, read_lines, read_names, lambda source: read_reference(gene_sets=source)):
        with suppress(InputError):
            read(upload)
    with suppress(InputError):
        values = read_expression(upload).values
        assert values.index.is_unique and values.columns.is_unique
        assert not np.isinf(values.to_numpy()).any()
