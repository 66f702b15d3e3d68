import pytest

from biovnn_core.common.errors import InputError
from biovnn_core.reference.genes import approved, find_gene, gene_name, other_symbols, protein_coding

NAMES = {
    "TP53": [" tp53 ", "p53", "7157", "7157.0", "ENSG00000141510.18", "TP53 (Unknown)", "TP53|7157", "MYC (7157)"],
    "C1orf21": ["C1ORF21"],
    "HLA-A": ["HLA.A"],
    "QARS1": ["QARS"],
    "SEPTIN6": ["SEPT6", "6-Sep", "06-Sep", "Sep-06", "6. Sep", "2024-09-06", "2024-09-06 00:00:00"],
    "MARCHF5": ["5-Mar"],
    None: ["", "NOT_A_GENE", "NA", "NaN", "007157", "1-Mar", "2-Mar", "2006-09-01", "2024-01-05", "(" * 5000],
}


@pytest.mark.parametrize("symbol", NAMES)
def test_approved(symbol):
    assert approved(NAMES[symbol]) == [symbol] * len(NAMES[symbol])


def test_an_approved_symbol_outranks_another_gene_s_alias():
    assert approved(["MET", "SLTM"]) == ["MET", "SLTM"]


def test_find_gene():
    assert find_gene("her2", ["ERBB2", "KRAS"]) == "ERBB2"
    assert find_gene("simulated", ["simulated"]) == "simulated"
    with pytest.raises(InputError, match=r"'ERBB'\. Did you mean ERBB2"):
        find_gene("ERBB", ["ERBB2", "KRAS"])


def test_descriptions():
    assert {"TP53", "MALAT1"}.intersection(protein_coding()) == {"TP53"}
    assert "AARS" in other_symbols("AARS1")
    assert gene_name("TP53") == "tumor protein p53"
    assert (other_symbols("nothing"), gene_name("nothing")) == ([], "")
