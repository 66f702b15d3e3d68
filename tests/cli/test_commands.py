import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from biovnn_core.storage import store


def test_train_evaluate_predict_explain(biovnn, files, cohort):
    options = " ".join(f"--{role} {files / role}.csv" for role in ("expression", "dependency", "samples"))
    code, _, remarks = biovnn(
        f"train m {options} --reference {files / 'reference'} --targets selective --folds 3 --seed 1 --device cpu"
    )
    assert code == 0
    assert "Fold 3 of 3" in remarks
    model = store.load("m")

    summary = json.loads(biovnn("evaluate m --json")[1])
    assert summary["targets"] == len(model.targets)
    assert min(summary["pathways"], summary["parameters"], summary["training_pairs_per_second"]) > 0
    assert set(summary["methods"]["ridge"]) == {"pooled_auroc", "pooled_auprc", "per_gene_auroc", "brier"}
    assert summary["methods"]["model"]["per_gene_auroc"] > summary["methods"]["gene_mean"]["per_gene_auroc"] == 0.5

    biovnn(f"predict m {files / 'expression.csv'} --out p.csv --spread s.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv("p.csv", index_col=0), model.predict(cohort.expression), check_dtype=False, atol=1e-6
    )
    assert pd.read_csv("s.csv", index_col=0).shape == model.predictions.shape

    line = model.lines.index[0]
    biovnn(f"explain m --gene itgav --sample {line} --out e.csv")
    table = pd.read_csv("e.csv")
    assert list(table.columns) == ["pathway_id", "name", "contribution"]
    assert (table["pathway_id"] == "baseline").sum() == 1
    assert table["contribution"].sum() == pytest.approx(logit(model.predictions.at[line, "ITGAV"]), abs=1e-4)
    biovnn("explain m --gene ITGAV --out r.csv")
    assert list(pd.read_csv("r.csv").columns[:2]) == ["pathway_id", "name"]
    assert len(pd.read_csv("r.csv")) == len(model.hierarchy)


ANALYSES = {
    "explain {} --gene ITGAV --sample SIM-00001 --genes": "contribution",
    "states {} --gene ITGAV --within disease": "within_q",
    "states {} --gene ITGAV --pathway 'ECM proteoglycans' --within lineage": "PC2",
    "states {} --gene ITGAV --line SIM-00001 --line SIM-00260": "parent",
    "states {} --gene ITGAV --heat-map": "root",
    "reactions {} --gene ITGAV": "paper_p",
    "biomarkers {} --gene ITGAV": "within_auroc",
    "biomarkers {} --gene ITGAV --feature CDK4": "expression",
    "lines {} --gene ITGAV": "status",
    "lines {} --gene ITGAV --untested": "spread",
    "rank {} --sample SIM-00260": "excess",
    "group {} --where lineage=Skin": "difference",
    "scan {} separation": "paper_q",
    "scan {} reactions": "partners",
}


@pytest.mark.parametrize(
    ("line", "column"),
    [
        *((line.format(name), column) for line, column in ANALYSES.items() for name in ("additive", "paper")),
        ("drivers additive --gene ITGAV", "probability"),
        ("scan dense clusters", "by_chance"),
        ("scan dense weights --beside paper", "density"),
        ("compare paper dense", "epochs"),
    ],
)
def test_each_analysis_writes_its_table_and_figure_and_says_that_they_are_simulated(biovnn, stocked, line, column):
    assert biovnn(f"{line} --out t.csv --figure f.html")[0] == 0
    table = pd.read_csv("t.csv")
    assert table[column].notna().any()
    assert table["source"].str.contains("Simulated data").all()
    assert "Simulated data" in Path("f.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate additve", "Did you mean additive"),
        ("explain additive --gene ITGAVV", "Did you mean ITGAV"),
        ("explain additive --gene ITGAV --sample nobody", "Unknown line"),
        ("drivers paper --gene ITGAV", "has no drivers"),
        ("biomarkers additive --gene ITGAV --feature 'TP53 mutation'", "without mutation data"),
        ("explain dense --gene ITGAV", "dense control"),
        ("explain additive --gene ITGAV --out absent/x.csv", "Cannot write"),
        ("predict additive absent.csv", "absent.csv"),
        ("predict additive mine.csv --out mine.csv", "one of the input files"),
        ("train additive --from .", "exists"),
        ("train ../m --from .", "cannot name a model"),
        ("train m", "Give an expression and a dependency file"),
        ("train m --from . --folds 0", "Bad folds 0"),
        ("train m --from . --targets drugable", "none of these"),
        ("train m --from . --architecture papr", "'paper'"),
        ("evaluate additive --samples x.csv", "needs both"),
        ("add-reference additive", "either a folder"),
        ("resume m", "no unfinished run"),
        ("compare additive papre", "Did you mean paper"),
        ("download 18Q1 --yes", "24Q4"),
    ],
)
def test_bad_input_gives_one_message(biovnn, stocked, line, message):
    code, output, _ = biovnn(line)
    assert message in code
    assert output == ""
    assert not list(stocked.glob("runs/*/job.json"))


def test_with_nothing_to_list_a_table_is_its_header(biovnn, stocked, additive):
    gene = additive.targets["auroc"].idxmin()
    assert biovnn(f"drivers additive --gene {gene} --out t.csv --figure f.html")[0] == 0
    [header] = Path("t.csv").read_text(encoding="utf-8").splitlines()
    assert header.replace('"', "").startswith("kind,id,name,direction,probability,alternatives")
    assert "no candidate new partners" in biovnn(f"reactions additive --gene {gene} --candidates --out t.csv")[2]
    assert pd.read_csv("t.csv").empty


def test_the_forest_is_added_to_the_stored_evaluation(biovnn, files):
    Path("genes.txt").write_text("ITGAV\n")
    biovnn(f"train m --from {files} --reference {files / 'reference'} --targets genes.txt --folds 1")
    before = store.load("m")
    biovnn("evaluate m --forest")
    after = store.load("m")
    assert after.evaluation.methods.at["forest", "per_gene_auroc"] > 0.6
    np.testing.assert_array_equal(after.predictions, before.predictions)


def test_models_are_listed_and_deleted(biovnn, stocked):
    biovnn("delete paper")
    assert [line.split("\t")[0] for line in biovnn("models")[1].splitlines()] == ["additive", "dense"]


def test_the_cut_is_the_users_and_the_report_stays_with_the_model(biovnn, files):
    remarks = biovnn(f"train m --from {files} --reference {files / 'reference'} --folds 1 --cut 0.7")[2]
    model = store.load("m")
    assert model.measured.cut == 0.7
    assert any("0.7" in sentence for sentence in model.manifest.report)
    assert all(remarks.count(sentence) == 1 for sentence in model.manifest.report)
    assert "\n".join(model.manifest.report) in biovnn("evaluate m")[1]


def test_a_later_release_is_set_against_lineage_only_with_its_metadata(biovnn, files, cohort):
    cohort.expression.head(140).to_csv("early.csv")
    later = f"--expression {files / 'expression.csv'} --dependency {files / 'dependency.csv'}"
    biovnn(f"train m --from {files} --expression early.csv --reference {files / 'reference'} --folds 2")
    samples = f"--samples {files / 'samples.csv'}"
    bare, described = (json.loads(biovnn(f"evaluate m --json {later} {extra}")[1]) for extra in ("", samples))
    assert ("lineage_mean" in bare["methods"], bare["beat_lineage"]) == (False, None)
    assert "lineage_mean" in described["methods"]
    assert biovnn(f"compare m {later} {samples}")[0] == 0
