"""Drug screens in the layouts that their publishers and users write."""

import numpy as np
import pandas as pd
import pytest

from biovnn_core.common.errors import InputError
from biovnn_core.data.drug_names import find_drug
from biovnn_core.data.drug_screens import read_drug_screen
from biovnn_core.io.sources import Upload

IDS = [f"ACH-{number:06}" for number in range(40)]
LINES = pd.DataFrame(
    {"name": [f"HX{number}" for number in range(40)], "COSMICID": [str(20_000_001 + number) for number in range(40)]},
    pd.Index(IDS, name="line"),
)
AUC = pd.DataFrame(
    np.random.default_rng(0).beta(8, 2, (40, 3)).round(3), IDS, ["Dabrafenib", "Nutlin-3a (-)", "Trametinib"]
)
LONG = AUC.rename_axis("line").melt(var_name="drug", value_name="auc", ignore_index=False).join(LINES).reset_index()


def read(table, name="screen.csv", *, targets=None, **options):
    targets = targets and Upload("targets.csv", targets.encode())
    return read_drug_screen(Upload(name, table.to_csv(**options).encode()), LINES, targets=targets)


def same(screen, expected=AUC):
    pd.testing.assert_frame_equal(screen.values, expected, check_dtype=False, atol=1e-5)


def gdsc(**more):
    targets = LONG["drug"].map({"Dabrafenib": "BRAF", "Trametinib": "MEK1, MEK2", "Nutlin-3a (-)": "DNA damage"})
    columns = {"DATASET": "GDSC2", "COSMIC_ID": LONG["COSMICID"], "CELL_LINE_NAME": "?", "DRUG_ID": 1}
    columns |= {"DRUG_NAME": LONG["drug"], "PUTATIVE_TARGET": targets, "LN_IC50": 5 * LONG["auc"] - 3}
    return pd.DataFrame(columns | more)


@pytest.mark.parametrize(
    "table",
    [AUC, AUC.T, AUC.set_axis(LINES["name"].str.replace("X", "x-")), LINES[["name"]].join(AUC).rename_axis("ModelID")],
)
def test_a_matrix_either_way_round_and_by_any_name(table):
    same(read(table)[0])
    same(read(table, sep=";", decimal=",")[0])
    same(read_drug_screen(table, LINES)[0])


def test_the_names_need_not_come_first_and_a_drug_s_spellings_are_one():
    same(read(AUC.assign(ModelID=IDS), index=False)[0])
    curves = gdsc(AUC=LONG["auc"])
    curves.loc[:1, "DRUG_NAME"] = ["DABRAFENIB", "Dabrafenib."]
    same(read(curves, index=False)[0])


def test_gdsc_gives_its_auc_and_its_targets():
    screen, notes = read(gdsc(AUC=LONG["auc"]), index=False)
    same(screen)
    assert [set(drug.genes) for drug in screen.drugs.values()] == [{"BRAF"}, set(), {"MAP2K1", "MAP2K2"}]
    assert "The response is AUC, and low is sensitive" in notes[0]
    screen, _ = read(gdsc(), index=False)
    same(screen, 5 * AUC - 3)
    assert screen.scale_of("Dabrafenib").name == "log IC50"


def test_prism_joins_a_drug_s_screens_and_drops_lines_of_doubtful_identity():
    first = LONG.rename(columns={"line": "depmap_id", "drug": "name", "name": "ccle_name"})
    first = first.assign(screen_id="HTS002", ic50=1.0, passed_str_profiling=True)
    again = first[first["depmap_id"] >= IDS[25]].assign(screen_id="MTS010", auc=lambda rows: rows["auc"] - 0.2)
    doubtful = first.head(3).assign(auc=0.0, passed_str_profiling=False)
    screen, notes = read(pd.concat([first[first["depmap_id"] < IDS[35]], again, doubtful]), index=False)
    same(screen)
    assert "3 curves of lines that failed STR" in " ".join(notes)


def test_a_line_found_by_its_id_keeps_its_responses_from_a_namesake():
    namesake = gdsc(AUC=0.0).head(1).assign(COSMIC_ID=5, CELL_LINE_NAME="H-X0")
    same(read(pd.concat([namesake, gdsc(AUC=LONG["auc"])]), index=False)[0])


@pytest.mark.parametrize(
    ("table", "name", "expected"),
    [(1 - AUC, "ctrp_aac.csv", AUC), (np.exp(9 * AUC), "IC50.csv", 9 * AUC), (AUC.rename_axis("pIC50"), "x.csv", -AUC)],
)
def test_low_always_means_sensitive(table, name, expected):
    same(read(table, name)[0], expected)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (1 - AUC, "whether low or high is sensitive"),
        (AUC * 9, "whether low or high is sensitive"),
        ((AUC < 0.7).astype(int), "only 0 and 1"),
        (AUC.rename(index=lambda line: f"other {line}"), "only 0 of the lines.*other ACH"),
        (pd.concat([AUC, AUC.head(1)]), "duplicate lines: ACH-000000"),
        (pd.concat([AUC, AUC], axis=1).set_axis(["KRAS", "BRAF", "MYC", "TP53", "MET", "ALK"], axis=1), "of genes"),
        (gdsc().drop(columns="LN_IC50"), "no column of responses"),
    ],
)
def test_what_cannot_be_told_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        read(table)


def test_drugs_that_teach_nothing_are_left_out_and_one_named_like_a_gene_is_kept_apart():
    screen, notes = read(AUC.assign(Rare=AUC.iloc[:5, 0], Inert=1.0, Met=AUC.iloc[:, 0]), targets="Met,KRAS\nx,MYC")
    assert list(screen.drugs) == ["Dabrafenib", "Met (drug)", "Nutlin-3a (-)", "Trametinib"]
    assert screen.genes_behind("Met (drug)") == {"KRAS"}
    assert "fewer than 20 lines: Rare" in " ".join(notes) and "in all lines: Inert" in " ".join(notes)


@pytest.mark.parametrize(
    "text",
    [
        "drug,targets\nnutlin-3a,MDM2\nTRAMETINIB,MEK1;MAP2K2",
        "gene\tcompound\nMDM2\tNutlin-3a (-)\nMAP2K1\tTrametinib\nmap2k2\tTrametinib",
        'Nutlin-3a (-),MDM2\nTrametinib,"MAP2K1, MAP2K2"',
    ],
)
def test_tables_of_targets(text):
    screen, _ = read(AUC, targets=text)
    assert [set(drug.genes) for drug in screen.drugs.values()] == [set(), {"MDM2"}, {"MAP2K1", "MAP2K2"}]


def test_drugs_are_found_in_any_case_and_punctuation():
    drugs = ["Nutlin-3a (-)", "Bleomycin", "Bleomycin (50 uM)", "(+)-JQ1", "(-)-JQ1"]
    assert [find_drug(name, drugs) for name in ("nutlin 3A", "bleomycin", "(-)-jq1", "nutlin")] == [
        *("Nutlin-3a (-)", "Bleomycin", "(-)-JQ1", None)
    ]
    with pytest.raises(InputError, match="fits several drugs"):
        find_drug("jq1", drugs)
