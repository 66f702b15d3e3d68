"""Mutations, copy number and traits, as users bring them."""

import numpy as np
import pandas as pd
import pytest

from biovnn_core.common.errors import InputError
from biovnn_core.data.cohort import read_cohort
from biovnn_core.data.genotype import read_genotype
from biovnn_core.io.sources import Upload
from biovnn_core.reference.genes import protein_coding

SAMPLES = pd.Index(["A", "B", "C"])
CORE = [f"RPL{number}" for number in (3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 14, 15)]
GENES = [*CORE, *(gene for gene in protein_coding()[::40] if not gene.startswith(("RP", "GC")))]
LINES = pd.Index([f"L{number}" for number in range(30)])


def upload(text):
    return Upload("given.csv", text.encode())


def mutations(*texts, samples=SAMPLES):
    return read_genotype(samples, mutations=list(map(upload, texts)))[0]["mutation"]


def matrix(values):
    return pd.DataFrame(values, LINES, GENES)


def matrices():
    random, shape = np.random.default_rng(0), (len(LINES), len(GENES))
    is_core = np.isin(GENES, CORE)
    return {
        "expression": matrix(np.where(is_core, 11, random.uniform(0, 8, len(GENES))) + random.uniform(0, 1, shape)),
        "mutations": matrix(random.random(shape) < 0.02).astype(float),
        "copy number": matrix(random.normal(0, 0.35, shape)),
        "dependency": matrix(random.uniform(0, 0.1, shape) + 0.9 * is_core),
    }


@pytest.mark.parametrize(
    ("gene", "change", "expected"),
    [
        ("BRAF", "p.V600E", 1),
        ("BRAF", "V600E", 1),
        ("BRAF", "ENSP00000288602.6:p.(Val600Glu)", 1),
        ("BRAF", "p.V600V", 0),
        ("BRAF", "p.P403L", 0),
        ("BRAF", "p.P403Lfs*8", 0),
        ("KRAS", "p.G12*", 0),
        ("EGFR", "p.E746_A750del", 1),
        ("EGFR", "p.E746K", 0),
        ("MET", "p.X1010_splice", 1),
        ("TP53", "p.R175H", 1),
        ("TP53", "p.P72R", 0),
        ("TP53", "p.Arg342Ter", 1),
        ("APC", "R1450X", 1),
        ("APC", "p.M1?", 1),
        ("APC", "p.*2844Qext*5", 0),
        ("TTN", "p.A100T", 0),
        ("KRAS", "", np.nan),
    ],
)
def test_only_losses_and_hotspots_count(gene, change, expected):
    found = mutations(f"sample,gene,protein change\nA,{gene},{change}\nB,NRAS,Q61K\n")
    np.testing.assert_equal(found[gene].tolist(), [expected, 0, np.nan])


def test_a_maf_is_read_by_its_classes_and_the_notes_give_the_rule():
    rows = [
        "#version 2.4",
        "Hugo_Symbol\tEntrez_Gene_Id\tVariant_Classification\tVariant_Type\tTumor_Sample_Barcode\tHGVSc\tHGVSp_Short",
        "RB1\t5925\tSplice_Site\tSNP\t001\tc.1+1G>A\t",
        "MLL2\t8085\tFrame_Shift_Del\tDEL\t001\tc.5del\tp.P2fs",
        "KRAS\t3845\tMissense_Mutation\tSNP\t001\tc.35G>A\tp.G12D",
        "KRAS\t3845\tMissense_Mutation\tSNP\t002\tc.491G>A\tp.R164Q",
        "RB1\t5925\tIntron\tSNP\t002\tc.1+90G>A\t",
    ]
    genotype, notes = read_genotype(pd.Index(["001", "002"]), mutations=upload("\n".join(rows)))
    assert genotype["mutation"].to_dict("list") == {"KMT2D": [1, 0], "KRAS": [1, 0], "RB1": [1, 0]}
    assert "2 loss-of-function changes, and 1 at known hotspots" in " ".join(notes)
    assert "never names is not measured" in " ".join(notes)


def test_a_gene_that_an_exome_never_names_is_wild_type():
    found = mutations("sample,gene,change\n" + "".join(f"A,{gene},p.A50T\n" for gene in GENES))
    np.testing.assert_equal(found["KRAS"].tolist(), [0, np.nan, np.nan])


def test_files_are_joined_gene_by_gene():
    found = mutations("id,KRAS,TP53\nA,2,0\nB,0,0\nZ,1,1\n", "id,TP53,RB1\nA,1,0\nC,0,1\n")
    np.testing.assert_equal(found.to_numpy(), [[1, 0, 1], [0, np.nan, 0], [np.nan, 1, 0]])
    assert list(found) == ["KRAS", "RB1", "TP53"]
    assert set(found.dtypes) == {np.dtype("float32")}


def test_barcodes_match_the_same_tumour_only():
    samples = ["TCGA-AA-0001-01A-11R", "TCGA-AA-0001-11A", "TCGA.AA.0002.01A", "TCGA-AA-0003-01", "TCGA-AA-0003-06"]
    rows = ["TCGA-AA-0001", "TCGA-AA-0002-01A-21D-A271-08", "TCGA-AA-0003"]
    found = mutations(
        "sample,gene,change\n" + "".join(f"{row},BRAF,V600E\n" for row in rows), samples=pd.Index(samples)
    )
    np.testing.assert_equal(found["BRAF"].tolist(), [1, np.nan, 1, np.nan, np.nan])


def test_lines_match_by_name_and_a_file_of_strangers_is_refused():
    lines = pd.DataFrame({"name": ["HT29", "RKO"]}, ["ACH-1", "ACH-2"])
    assert mutations("id,BRAF,KRAS\nrko,1,0\nHT-29,0,0\n", samples=lines)["BRAF"].tolist() == [0, 1]
    with pytest.raises(InputError, match="names none of the samples"):
        mutations("id,BRAF,KRAS\nX,1,0\nY,0,0\n")


@pytest.mark.parametrize(
    ("scale", "name"),
    [
        (lambda ratio: np.log2(ratio), "log2 ratios"),
        (lambda ratio: ratio, "linear"),
        (lambda ratio: np.log2(ratio + 1), "log2(ratio + 1)"),
        (lambda ratio: 3 * ratio, "absolute"),
    ],
)
def test_copy_number_on_any_scale_becomes_a_log_ratio(scale, name):
    expected = matrices()["copy number"]
    genotype, notes = read_genotype(LINES, copy_number=scale(2**expected))
    np.testing.assert_allclose(genotype["copy_number"][GENES], expected, atol=0.08)
    assert name in " ".join(notes)


def test_gistic_calls_keep_their_order():
    genotype, notes = read_genotype(SAMPLES, copy_number=upload("Gene Symbol,A,B\nMTAP,-2,-1\nERBB2,2,1\nTP53,0,\n"))
    np.testing.assert_allclose(genotype["copy_number"], [[2, -3, 0], [0.5, -0.7, np.nan], [np.nan] * 3], rtol=1e-3)
    assert "GISTIC" in " ".join(notes)


@pytest.mark.parametrize(
    "text",
    [
        "sample,MSI\nA,1\nB,0\nC,\n",
        "sample,msi status\nA,MSI-H\nB,MSI-L\nC,Indeterminate\n",
        "sample;MSI\nA;msi\nB;MSS\nC;NA\n",
        ",MSIScore,Ploidy\nA,65.2,2\nB,2.5,3\nC,,2\n",
        ",ModelID,IsDefaultEntryForModel,MSIScore\n0,A,No,1\n1,A,Yes,70\n2,B,Yes,3\n",
    ],
)
def test_microsatellite_instability_is_always_one_trait(text):
    traits = read_genotype(SAMPLES, traits=upload(text))[0]["trait"]
    np.testing.assert_equal(traits["MSI"].tolist(), [1, 0, np.nan])


def test_other_traits_are_numbers_or_two_classes():
    text = "id,Ploidy,ER,Sex,Site\nA,2.5,Positive,Male,x\nB,,negative,Female,y\nC,3,,Female,z\n"
    traits = read_genotype(SAMPLES, traits=upload(text))[0]["trait"]
    expected = {"ER": [1, 0, np.nan], "Ploidy": [2.5, np.nan, 3], "Sex (male)": [1, 0, 0]}
    np.testing.assert_equal(traits.to_dict("list"), expected)
    with pytest.raises(InputError, match=r"MSI is '3\.5' for 'A'"):
        read_genotype(SAMPLES, traits=upload("id,MSI\nA,3.5\nB,0.2\n"))


@pytest.mark.parametrize("role", ["expression", "mutations", "copy_number", "traits", "dependency"])
@pytest.mark.parametrize("given", ["expression", "mutations", "copy number", "dependency"])
def test_a_matrix_is_taken_in_its_own_role_only(role, given):
    tables = matrices()
    # As a ratio, which the reader of expression cannot take for z-scores.
    tables["copy number"] = 2 ** tables["copy number"]
    arguments = {"expression": tables["expression"], "dependency": tables["dependency"], role: tables[given]}
    if role == given.replace(" ", "_"):
        assert read_cohort(**arguments).genotype.keys() <= {"mutation", "copy_number"}
    else:
        with pytest.raises(InputError, match=role.replace("_", " ")):
            read_cohort(**arguments)


def test_a_gene_typed_with_a_full_stop_or_wide_letters_is_not_left_wild_type():
    found = mutations("sample,gene,change\nA,KRAS.,G12D\nB,\uff2bRAS,G12V\nC,KRAS,R164Q\n")
    assert found["KRAS"].tolist() == [1, 1, 0]


def test_a_remark_is_no_trait():
    assert list(read_genotype(SAMPLES, traits=upload("id,MSI,Remarks\nA,1,checked\nB,0,\n"))[0]["trait"]) == ["MSI"]


def test_a_few_genes_of_expression_are_no_copy_number():
    with pytest.raises(InputError, match="given as copy number, and looks like expression"):
        read_genotype(SAMPLES, copy_number=upload("id,MYC,TP53\nA,140.5,38\nB,96,51.2\n"))
