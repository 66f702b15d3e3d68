"""The forms in which users bring expression all read as the clean file does."""

import bz2
import datetime
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from biovnn_core.data.expression import read_expression
from biovnn_core.io.sources import Upload

GENES = ["TP53", "KRAS", "EGFR", "MYC", "AARS1", "SEPTIN6"]
ENTREZ = ["7157", "3845", "1956", "4609", "16", "23157"]
ENSEMBL = [f"ENSG00000{number}" for number in ["141510", "133703", "146648", "136997", "090861", "125354"]]
VALUES = [[1.5, 20.25, 0, 1300.5, 7, 0.125], [3, 0.5, 11, 2.75, 90, 4], [8, 1, 6.5, 0, 2, 33]]
CLEAN = pd.DataFrame(VALUES, ["first", "second one", "Müller"], GENES, dtype="float32")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def read(content, name="file.csv"):
    return read_expression(Upload(name, content.encode() if isinstance(content, str) else content))


def assert_same(values, expected=CLEAN):
    pd.testing.assert_frame_equal(values, expected, check_exact=True, check_names=False)


def zipped(text):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("folder/table.csv", text)
        archive.writestr("__MACOSX/._table.csv", "\0")
    return packed.getvalue()


def workbook(table, **others):
    packed = io.BytesIO()
    with pd.ExcelWriter(packed) as writer:
        for name, sheet in others.items():
            sheet.to_excel(writer, sheet_name=name)
        table.to_excel(writer, startrow=2, startcol=1)
    return packed.getvalue()


def described(table):
    return table.assign(Description="binds DNA; 5' end, mostly")


FORMS = {
    "csv": lambda table: table.to_csv(),
    "tsv": lambda table: table.to_csv(sep="\t"),
    "decimal commas": lambda table: table.to_csv(sep=";", decimal=","),
    "tabs with decimal commas": lambda table: table.to_csv(sep="\t", decimal=","),
    "thousands commas": lambda table: table.map("{:,}".format).to_csv(),
    "thousands points": lambda table: table.to_csv(sep=";", decimal=",").replace("1300,5", "1.300,5"),
    "quoted": lambda table: table.to_csv(quoting=1),
    "padded": lambda table: table.to_csv().replace(",", " , "),
    "R's write.table": lambda table: table.to_csv(sep=" ", index_label=False, quoting=2),
    "trailing delimiters": lambda table: table.to_csv().replace("\n", ",\n"),
    "gzip": lambda table: gzip.compress(table.to_csv().encode()),
    "bzip2": lambda table: bz2.compress(table.to_csv().encode()),
    "xz": lambda table: lzma.compress(table.to_csv().encode()),
    "zip": lambda table: zipped(table.to_csv()),
    "xlsx": workbook,
    "xlsx with notes": lambda table: workbook(table, notes=pd.DataFrame(columns=["Run 4"])),
    "parquet": lambda table: table.to_parquet(),
    "parquet without index": lambda table: table.reset_index().to_parquet(index=False),
    "bom": lambda table: table.to_csv().encode("utf-8-sig"),
    "utf-16": lambda table: table.to_csv(sep="\t").encode("utf-16"),
    "windows-1252": lambda table: table.to_csv().encode("cp1252"),
    "crlf": lambda table: table.to_csv(lineterminator="\r\n"),
    "cr": lambda table: table.to_csv(lineterminator="\r"),
    "no last line end": lambda table: table.to_csv().rstrip(),
    "title": lambda table: "Expression, run 4\n\n" + table.to_csv(),
    "padded title": lambda table: "Expression" + "," * table.shape[1] + "\n" + table.to_csv(),
    "comments": lambda table: '# by "tool; v2, a, b, c, d, e\n#unit: TPM\n' + table.to_csv(),
    "header with a hash": lambda table: table.to_csv(index_label="#id"),
    "empty rows": lambda table: table.to_csv().replace("\n", "\n\n,,,\n"),
    "total": lambda table: pd.concat([table, table.sum().to_frame("Total").T]).to_csv(),
    "description": lambda table: described(table).to_csv(),
    "description over two lines": lambda table: table.assign(note='a "b"\nc').to_csv(),
    "names last": lambda table: table.assign(label=table.index).to_csv(index=False),
    "row counter": lambda table: table.rename_axis("name").reset_index().to_csv(),
}


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_forms(form, transposed):
    if form.startswith("xlsx"):
        pytest.importorskip("openpyxl")
    expression = read(FORMS[form](CLEAN.T if transposed else CLEAN))
    assert_same(expression.values)
    assert expression.reports[0].orientation == ("genes in rows" if transposed else "genes in columns")


@pytest.mark.parametrize(
    "frame",
    [CLEAN, CLEAN.T, CLEAN.reset_index(), described(CLEAN.T).reset_index(), CLEAN.astype(object), CLEAN.astype(str)],
)
def test_frames(frame):
    values = read_expression(frame).values
    assert_same(values)
    values.iloc[0, 0] = -1
    assert CLEAN.iloc[0, 0] == 1.5


@pytest.mark.parametrize("header", ["#gene,file\n", ""])
def test_a_blank_first_value_is_no_header(header):
    np.testing.assert_array_equal(read(header + "TP53,NA\nMYC,1\nKRAS,2\n").values.loc["file"], [np.nan, 1, 2])


def test_long_rows():
    table = CLEAN.iloc[np.arange(3000) % 3].set_axis([f"ü{number}" for number in range(3000)])
    assert_same(read(table.T.to_csv()).values, table)


def test_gct():
    table = described(CLEAN.T)[["Description", *CLEAN.index]].to_csv(sep="\t", index_label="Name")
    assert_same(read("#1.2\n6\t3\n" + table).values)
    assert "may be cut off" in read("#1.2\n60\t3\n" + table).reports[0].notes[0]
    header, body = table.split("\n", 1)
    assert_same(read(f"#1.3\n6\t3\t1\t1\n{header}\ntissue\tna\tlung\tskin\tbone\n{body}").values)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    ("names", "renamed"),
    [
        ([gene.lower() for gene in GENES], 6),
        ([*GENES[:4], "AARS", "SEPT6"], 2),
        ([f"{gene} ({entrez})" for gene, entrez in zip(GENES, ENTREZ, strict=True)], 0),
        (ENTREZ, 6),
        (ENSEMBL, 6),
        ([f"{name}.12" for name in ENSEMBL], 6),
    ],
)
def test_gene_names(names, renamed, transposed):
    table = CLEAN.set_axis(names, axis=1)
    expression = read((table.T if transposed else table).to_csv())
    assert_same(expression.values)
    assert (expression.reports[0].genes, len(expression.reports[0].renamed)) == (6, renamed)


@pytest.mark.parametrize(
    "unit", [lambda tpm: np.log2(tpm + 1), np.log10, lambda tpm: tpm * 0.37, lambda tpm: (tpm * 80).round()]
)
def test_units_keep_their_ranks_with_a_gene_twice(unit):
    table = pd.concat([CLEAN, CLEAN[["MYC"]].set_axis(["KRAS"], axis=1)], axis=1)
    table["KRAS"] += 0.25
    with np.errstate(divide="ignore"):
        converted = read(unit(table).to_csv()).values
    assert np.isfinite(converted.to_numpy()).all()
    assert_same(converted.rank(axis=1), read(table.to_csv()).values.rank(axis=1))


def test_values_z_scored_within_each_sample_are_read_as_given():
    random = np.random.default_rng(0)
    levels = random.normal(size=6) * 3 + random.normal(size=(40, 6))
    scores = (levels - levels.mean(axis=1, keepdims=True)) / levels.std(axis=1, keepdims=True)
    table = pd.DataFrame(scores, [f"line {number}" for number in range(40)], GENES, dtype="float32")
    assert_same(read(table.to_csv()).values, table)


def test_rsem_and_star_files_give_their_tpm_under_their_names():
    rsem = "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n" + "".join(
        f"{gene}.3\tENST00000269305.9,ENST00000359597.8\t900.5\t700\t5\t{value}\t2\n"
        for gene, value in zip(ENSEMBL, VALUES[0], strict=True)
    )
    star = "# gene-model: GENCODE v36\n"
    star += "gene_id\tgene_name\tgene_type\tunstranded\ttpm_unstranded\tfpkm_unstranded\n"
    star += "N_unmapped\t\t\t38463\t\t\n" + "".join(
        f"{name}.3\t{gene}\tprotein_coding\t4\t{value}\t2\n"
        for name, gene, value in zip(ENSEMBL, GENES, VALUES[1], strict=True)
    )
    headerless = CLEAN.iloc[2].to_csv(sep="\t", header=False)
    expression = read_expression(
        Upload("first.genes.results.gz", gzip.compress(rsem.encode())),
        Upload("second one.rna_seq.augmented_star_gene_counts.tsv", star.encode()),
        Upload("Müller.txt", headerless.encode()),
    )
    assert_same(expression.values)
    assert "Used the column tpm_unstranded." in expression.reports[1].lines()


def test_cbioportal_ids_are_no_sample_and_stand_in_for_a_missing_symbol():
    table = CLEAN.T.set_axis(["", *GENES[1:]]).assign(Entrez_Gene_Id=ENTREZ)
    assert_same(read(table[["Entrez_Gene_Id", *CLEAN.index]].to_csv(sep="\t", index_label="Hugo_Symbol")).values)


@pytest.mark.parametrize("order", [1, -1])
def test_depmap_from_25q3_keeps_each_line_s_default_row(order):
    about = {
        "SequencingID": ["CDS-a", "CDS-b", "CDS-c"],
        "ModelID": ["ACH-1", "ACH-1", "ACH-2"],
        "IsDefaultEntryForModel": ["No", "Yes", "Yes"],
        "ModelConditionID": ["MC-1", "MC-2", "MC-3"],
        "IsDefaultEntryForMC": ["Yes", "Yes", "No"],
    }
    table = pd.concat([pd.DataFrame(about).iloc[:, ::order], CLEAN.reset_index(drop=True)], axis=1)
    assert_same(read(table.to_csv()).values, CLEAN.iloc[1:].set_axis(["ACH-1", "ACH-2"]))


@pytest.mark.parametrize("cells", ["text", "dates"])
def test_dates_are_recovered_or_named(cells):
    table = pd.concat([CLEAN.T, CLEAN.T.iloc[:1]])
    if cells == "text":
        content, doubtful = table.set_axis([*GENES[:5], "6-Sep", "1-Mar"]).to_csv(), "1-Mar"
    else:
        pytest.importorskip("openpyxl")
        dates = [datetime.datetime(2024, 9, 6), datetime.datetime(2024, 3, 1)]
        content, doubtful = workbook(table.set_axis([*GENES[:5], *dates])), "2024-03-01"
    expression = read(content)
    assert_same(expression.values)
    assert expression.reports[0].unknown == [doubtful]
    assert "MARCHF1 or MTARC1" in expression.reports[0].notes[-1]


def test_duplicates_blanks_and_missing_genes():
    first = Upload("a.csv", b"gene,a,b\nTP53,1,9\nTP53,5,\nAARS,70,70\nAARS1,2,3\nMYC,NA,4\nNOT_A_GENE,1,1\n")
    expression = read_expression(first, Upload("b.csv", b"gene,c\nKRAS,6\nMYC,7\n"))
    expected = [[5, 2, np.nan, np.nan], [9, 3, 4, np.nan], [np.nan, np.nan, 7, 6]]
    assert_same(expression.values, pd.DataFrame(expected, list("abc"), ["TP53", "AARS1", "MYC", "KRAS"], "float32"))
    report = expression.reports[0]
    assert (report.duplicated, report.blank_cells, report.unknown) == (["TP53", "AARS1"], 1, ["NOT_A_GENE"])
    assert report.lines()[0] == "a.csv: 2 samples and 3 genes, genes in rows."
    assert "Read 1 blank cell as missing, not as zero." in report.lines()


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    "names",
    [
        ["001", "NA", "=A1", "<b>x</b>", "Müller", "#4", "1.50", "TRUE", "β", "1-Mar"],
        [str(number) for number in range(1, 200)],
        [str(number) for number in range(1000, 9000, 7)],
        [f"S{number}" for number in range(1, 31)],
        ["C2", "C3", "C5"],
        ["Start", "End", "TPM", "Total"],
    ],
)
def test_sample_names_stay_as_typed(names, transposed):
    table = CLEAN.iloc[np.arange(len(names)) % 3].set_axis(names)
    assert_same(read((table.T if transposed else table).to_csv()).values, table)


def test_one_decimal_mark_holds_for_all_columns():
    values = read("gene\ta\tb\nTP53\t0\t0\nKRAS\tNA\t1\nMYC\t0,5\t2\nEGFR\t1,250\t3\n").values
    np.testing.assert_array_equal(values, [[0, np.nan, 0.5, 1.25], [0, 1, 2, 3]])


@seeded
@given(
    st.lists(st.text(st.characters(categories="LNPS"), min_size=1, max_size=8), min_size=2, max_size=5, unique=True),
    st.data(),
    st.sampled_from([{}, {"sep": "\t"}, {"sep": ";", "decimal": ","}, {"quoting": 1}]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
)
def test_any_table_comes_back(samples, data, options, encoding, transposed):
    numbers = data.draw(arrays("float32", (len(samples), 6), elements=st.floats(0, 1e6, width=32) | st.just(np.nan)))
    numbers[:, 0] = 0.5
    # The digit keeps a name from being a header with a meaning, such as Description.
    table = pd.DataFrame(numbers, [f"{name}7" for name in samples], GENES)
    assert_same(read((table.T if transposed else table).to_csv(**options).encode(encoding)).values, table)


@seeded
@given(st.permutations(range(9)), st.integers(0, 2))
def test_a_sample_depends_on_neither_row_order_nor_other_samples(order, sample):
    table = pd.concat([CLEAN.T, CLEAN.T.iloc[:3].set_axis(["MYC", "AARS", "7157"])])
    alone = read(table.iloc[order, [sample]].to_csv()).values
    assert_same(alone[GENES], read(table.to_csv()).values.iloc[[sample]])
