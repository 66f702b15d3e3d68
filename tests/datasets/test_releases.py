import pytest

from biovnn_core.common.errors import InputError
from biovnn_core.datasets.releases import Files, find_files

TPM = "OmicsExpressionProteinCodingGenesTPMLogp1"


def folder_of(path, names):
    for name in names:
        (path / name).touch()
    return path


@pytest.mark.parametrize(
    "names",
    [
        "CCLE_expression.csv Achilles_gene_dependency.csv sample_info.csv CCLE_expression_full.csv",
        "CCLE_expression_v2.csv CRISPR_gene_dependency.csv sample_info.csv Achilles_gene_dependency.csv",
        f"{TPM}.csv CRISPRGeneEffect.csv Model.csv CRISPRGeneDependency.csv {TPM}BatchCorrected.csv",
        f"{TPM}.csv CRISPRGeneDependency.csv Model.csv {TPM}.csv.gz",
        "OmicsExpressionTPMLogp1HumanProteinCodingGenes.csv.gz CRISPRGeneEffect.csv Model.csv",
    ],
)
def test_layouts(tmp_path, names):
    expected = Files(*(tmp_path / name for name in names.split()[:3]))
    assert find_files(folder_of(tmp_path, names.split())) == expected


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([f"{TPM}BatchCorrected.csv", "CRISPRGeneEffect.csv"], "BatchCorrected.csv, name it with --expression"),
        ([f"{TPM}.csv"], "no dependency file"),
        ([f"{TPM}.csv", f"{TPM} (1).csv", "CRISPRGeneEffect.csv"], "Keep one"),
        ([f"{TPM}.csv", "CCLE_expression.csv", "CRISPRGeneEffect.csv"], "mixes DepMap releases"),
    ],
)
def test_refusals(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        find_files(folder_of(tmp_path, names))


def test_probabilities_and_a_drug_screen_on_request(tmp_path):
    folder_of(tmp_path, [f"{TPM}.csv", "CRISPRGeneEffect.csv", "CRISPRGeneDependency.csv"])
    assert find_files(tmp_path, effect=False).dependency.name == "CRISPRGeneDependency.csv"
    with pytest.raises(InputError, match="no drugs file"):
        find_files(tmp_path, drugs=True)
    folder_of(tmp_path, ["GDSC2_fitted_dose_response_27Oct23.xlsx"])
    assert (find_files(tmp_path).drugs, find_files(tmp_path, drugs=True).drugs.suffix) == (None, ".xlsx")


def test_named_files_are_not_searched_for(tmp_path):
    folder_of(tmp_path, [f"{TPM}.csv", "CCLE_expression.csv", "Model.csv"])
    named = {"expression": tmp_path / "mine.csv", "dependency": tmp_path / "screen.csv"}
    assert find_files(tmp_path, **named) == Files(**named, samples=tmp_path / "Model.csv")
