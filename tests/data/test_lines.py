import pandas as pd
import pytest

from biovnn_core.common.errors import InputError
from biovnn_core.data.lines import find_line, find_lines, read_lines, read_names, split_names
from biovnn_core.io.sources import Upload

MODEL = """ModelID,PatientID,CellLineName,StrippedCellLineName,OncotreeLineage,OncotreePrimaryDisease,CCLEName
ACH-1,PT-1,HL-60,HL60,Myeloid,"Leukemia, acute",HL60_BLOOD
ACH-2,PT-2,KM-H2,KMH2,Lymphoid,Lymphoma,KMH2_BLOOD
ACH-3,PT-3,KMH-2,KMH2,Thyroid,,
"""


def upload(text):
    return Upload("lines.csv", text.encode())


@pytest.mark.parametrize(
    "text",
    [
        MODEL,
        'DepMap_ID,stripped_cell_line_name,CCLE Name,lineage,disease\nACH-1,HL60,x,Myeloid,"Leukemia, acute"',
        "CCLE_Name;DepMap_ID;stripped_cell_line_name;primary_disease;lineage\nx;ACH-1;HL60;Leukemia, acute;Myeloid",
    ],
)
def test_depmap_layouts(text):
    lines = read_lines(upload(text))
    assert list(lines)[:4] == ["name", "lineage", "disease", "patient"]
    assert lines.loc["ACH-1"].tolist()[:3] == ["HL60", "Myeloid", "Leukemia, acute"]


def test_a_lab_s_table():
    lines = read_lines(upload("culture;KRAS;dose;plate\n001;mutant;1,5;007\nNA;;NA;8\n"))
    assert lines.index.tolist() == lines["name"].tolist() == ["001", "NA"]
    assert lines.loc["001"].tolist()[4:] == ["mutant", 1.5, "007"]
    assert lines.loc["NA"].iloc[1:6].isna().all()
    pd.testing.assert_frame_equal(read_lines(lines), lines)


@pytest.mark.parametrize(
    ("text", "message"),
    [("id,a\nx,1\nx,2\n", "duplicate ids: x"), ("id,a\nx,1\n,2\n", "row 2"), ("id,a,a\nx,1,2\n", "columns: a")],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        read_lines(upload(text))


def test_find_line():
    lines = read_lines(upload(MODEL))
    assert {find_line(text, lines) for text in ["ACH-1", "ach1", "hl 60", "HL-60", "hl60_blood"]} == {"ACH-1"}
    assert find_line("KMH-2", lines) == "ACH-3"
    assert find_lines(["hl 60", "kmh2", "HL66"], lines) == ["ACH-1", None, None]
    with pytest.raises(InputError, match=r"several lines: ACH-2 \(KMH2\), ACH-3"):
        find_line("kmh2", lines)
    with pytest.raises(InputError, match="Did you mean HL60"):
        find_line("HL66", lines)


@pytest.mark.parametrize(
    "text",
    [
        "KRAS\nAAMP (14)\nMYC",
        "Essentials\r\nKRAS\r\nAAMP (14)\r\n\r\nMYC\r\nKRAS\r\n",
        "# mine\nKRAS, AAMP (14),\nMYC",
        "gene,why\nKRAS,driver\nAAMP (14),control\nMYC,driver",
        '"","x"\n"1","KRAS"\n"2","AAMP (14)"\n"3","MYC"',
    ],
)
def test_read_names(text):
    assert read_names(upload(text)) == ["KRAS", "AAMP (14)", "MYC"]


def test_split_names():
    assert split_names(" KRAS,MYC;\n\nHCT 116\tKRAS") == ["KRAS", "MYC", "HCT 116"]


NAMED = pd.DataFrame(
    [
        ["NCIH1299", "Lung", "NCIH1299_LUNG", None, "CVCL_0060"],
        ["A375", "Skin", None, None, None],
        ["A375SKINCJ1", "Skin", "A375_SKIN_CJ1_RESISTANT", None, None],
        ["PLCPRF5", "Liver", "ALEXANDERCELLS_LIVER", "PLC, Alexander", None],
        ["TT", "Esophagus", "TT_OESOPHAGUS", None, None],
        ["H460", "Lung", None, "PLC", None],
        ["H82", "Brain", None, None, None],
        ["NCIH82", "Lung", None, None, None],
    ],
    list("abcdefgh"),
    ["name", "lineage", "CCLEName", "alias", "RRID"],
)


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("a", ["H1299", "h-1299", "NCI-H1299", "NCIH1299_LUNG", "CVCL_0060"]),
        ("b", ["A375", "A375_SKIN", "a-375"]),
        ("d", ["Alexander", "Alexander cells", "PLC/PRF/5"]),
        ("f", ["NCI-H460"]),
        ("g", ["H82"]),
        (None, ["H129", "1299", "A375_SKIN_CJ", "A375_LUNG", "A375_resistant", "TT_THYROID", "PLC", "NCI", "", "-"]),
    ],
)
def test_a_line_goes_by_any_of_its_names_and_by_no_near_one(line, names):
    assert find_lines(names, NAMED) == [line] * len(names)


@pytest.mark.parametrize("header", ["", "cell line\n", "ModelID\n", "# melanoma\n"])
@pytest.mark.parametrize("names", [["HS294T", "A375", "697"], ["A375"], ["HCT 116", "SW 480", "Hs 578T"]])
def test_a_list_keeps_its_first_line(header, names):
    assert read_lines(upload(header + "\n".join(names))).index.tolist() == names


@pytest.mark.parametrize("text", ["ACH-000001,mutant\nACH-000002,wild type\n", "A375,mutant\nRKO,mutant\nHT29,no\n"])
def test_a_table_without_a_header_is_refused(text):
    with pytest.raises(InputError, match="has no header"):
        read_lines(upload(text))


@pytest.mark.parametrize(
    "text",
    [
        ",cell line,KRAS\n1,A549,yes\n2,H23,yes\n",
        "KRAS,cell line\nyes,A549\nyes,H23\n",
        "IC50,KRAS,cell line\n1.5,yes,A549\n2,yes,H23\n",
    ],
)
def test_the_names_need_not_come_first(text):
    assert read_lines(upload(text))["KRAS"].to_dict() == {"A549": "yes", "H23": "yes"}


def test_an_id_outranks_a_name_that_stands_before_it():
    assert list(read_lines(upload("dose,name,id\n1.5,A549,ACH-1\n2,H23,ACH-2\n")).index) == ["ACH-1", "ACH-2"]


def test_text_that_looks_the_same_is_the_same():
    lines = read_lines(upload("id,KRAS\nMu\u0308ller,wild\xa0type\nb,wild type\n"))
    assert lines["KRAS"].tolist() == ["wild type"] * 2
    assert find_lines(["Müller"], lines) == [lines.index[0]]


@pytest.mark.parametrize("index", [True, False])
def test_metadata_and_lists_are_read_from_parquet(cohort, tmp_path, index):
    table = cohort.lines if index else cohort.lines.reset_index()
    table.to_parquet(tmp_path / "lines.parquet", index=index)
    pd.testing.assert_frame_equal(read_lines(tmp_path / "lines.parquet"), read_lines(cohort.lines))
    assert read_names(tmp_path / "lines.parquet") == list(cohort.lines.index)
