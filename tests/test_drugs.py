"""Drugs and effect sizes, from the files to the answers, on simulated screens whose causes are known."""

from dataclasses import replace
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import biovnn_core as biovnn
from biovnn_core import views
from biovnn_core.cli import app
from biovnn_core.explain.drugs import search_targets
from biovnn_core.explain.pathways import own_pathways
from biovnn_core.explain.wording import accuracy_sentence
from biovnn_core.model.gene_drugs import FOLLOWS, INHIBITOR

NUTLIN = "Nutlin-3a (-)"


def z_score(values):
    return (values - values.mean()) / values.std()


@pytest.fixture(scope="module")
def inputs(cohort):
    """Gene effect in the first 200 lines, and drugs in the last 220, of which some lines respond to all."""
    random, scores = np.random.default_rng(0), z_score(cohort.expression)
    cause = scores.iloc[:, :6].set_axis(["MDM2", "ITGAV", "CDK4", "MET", "PRMT5", "general"], axis=1)
    cause["ITGAV"] = z_score(cohort.lines["lineage"].eq("Blood").astype(float))
    cause["CDK4"] = cause["general"]
    effect = -0.3 - 0.3 * cause.drop(columns="general") + random.normal(0, 0.1, (260, 5))
    effect["PRMT5"] -= 1.5
    auc = pd.DataFrame(random.normal(0.75, 0.03, (260, 12)), scores.index).add_prefix("Toxin ")
    auc = auc.rename(columns={"Toxin 0": NUTLIN, "Toxin 1": "Trametinib"}).sub(0.05 * cause["general"], axis=0)
    auc[NUTLIN] -= 0.08 * cause["MDM2"]
    auc["Trametinib"] -= 0.08 * cause["ITGAV"]
    return effect.iloc[:200], auc.iloc[40:]


@pytest.fixture(scope="module")
def both(cohort, inputs):
    listed = pd.DataFrame(
        [
            ("MDM2", "ASPIRIN", True, None, 9.0),
            ("MDM2", "ALRIZOMADLIN", False, "inhibitor", 1.0),
            ("MDM2", "IDASANUTLIN", False, "antagonist", 3.0),
            ("MDM2", "CHEMBL1627429", False, "inhibitor", 8.0),
            ("MET", "ALCOHOL", True, "agonist", 1.0),
        ],
        columns=["gene", "drug", "approved", "interaction", "score"],
    )
    read = biovnn.read_cohort(
        cohort.expression,
        inputs[0],
        drugs=inputs[1],
        drug_targets=pd.DataFrame({"drug": ["nutlin-3a", "Toxin 2"], "targets": ["MDM2", "CDK4"]}),
        samples=cohort.lines,
        reference=replace(cohort.reference, drugs=listed),
    )
    return biovnn.train(read)


def run(*words, code=0):
    result = CliRunner().invoke(app, list(map(str, words)))
    assert result.exit_code == code, (result.output, result.exception)
    return result


def test_a_gene_s_drugs_start_with_the_evidence(both):
    drugs = biovnn.gene_drugs(both, "MDM2")
    assert drugs["drug"].tolist() == [NUTLIN, "Idasanutlin", "Alrizomadlin", "Aspirin"]
    assert drugs["kind"].tolist()[:3] == [FOLLOWS, INHIBITOR, INHIBITOR]
    # ITGAV shares only a lineage with a drug, and CDK4 only the sensitivity to all.
    assert both.targets["drugs"].replace("", None).dropna().to_dict() == {
        "MDM2": f"{NUTLIN}, Idasanutlin, Alrizomadlin"
    }
    assert "DGIdb lists 1 other drug" in views.drugs.evidence(both, "MDM2").caption
    assert views.drugs.others(both, "MDM2").table.index.tolist() == ["Aspirin"]


def test_drugs_that_cannot_be_ranked_are_counted_and_not_named(additive):
    view = views.drugs.evidence(additive, "ITGAV")
    assert view.table.empty and views.drugs.others(additive, "ITGAV").table.empty
    assert "DGIdb lists 1 drug for ITGAV" in view.caption
    assert not additive.targets["drugs"].any()


def test_a_search_finds_a_drug_with_its_targets_and_a_gene_before_a_drug_that_holds_its_name(both):
    assert search_targets(both, ["nutlin-3a"]) == [NUTLIN, "MDM2"]
    assert search_targets(both, ["met"]) == ["MET", "Trametinib"]
    assert search_targets(both, ["aspirin"]) == ["MDM2"]


def test_a_drug_s_targets_are_its_own_genes_and_it_is_spoken_of_as_a_drug(both):
    assert own_pathways(both, "toxin-2") == own_pathways(both, "CDK4") != []
    assert biovnn.partner_tests(both, "Toxin 2")["pathway_id"].isin(own_pathways(both, "CDK4")).all()
    assert biovnn.answer(both, "nutlin3a").startswith(f"Lines respond to {NUTLIN} when")
    for view in (views.genes.by_group, views.genes.against_measured, views.genes.expression, views.pathways.states):
        chart = view(both, NUTLIN)
        words = " ".join([chart.title, chart.caption, *(trace.get("name", "") for trace in chart.spec["data"])])
        assert "Sensitive" in words and "ependen" not in words
    assert views.bench.panel(both, NUTLIN).table["role"].iloc[0] == "Sensitive"
    assert b"research predictions from cell lines" in biovnn.gene_report(both, "nutlin-3a")


def test_a_gene_that_every_line_needs_is_judged_and_ranked_by_strength(both):
    assert both.targets.loc["PRMT5", ["dependent_share", "predictable"]].tolist() == [1, True]
    assert "How strongly is predictable" in accuracy_sentence(both, "PRMT5")
    line = both.measured.values["PRMT5"].idxmin()
    assert biovnn.ranked_dependencies(both, both.profile(line)).at["PRMT5", "excess"] > 0.3
    assert biovnn.lines_to_test(both, "PRMT5")["value"].is_monotonic_increasing


def test_a_line_that_responds_to_everything_has_no_drug_that_stands_out(both, inputs):
    line = inputs[1].filter(like="Toxin").mean(axis=1).idxmin()
    toxins = biovnn.ranked_dependencies(both, both.profile(line)).filter(like="Toxin", axis=0)
    assert (toxins["general"] > 1).all() and (toxins["predicted"] > 0.7).all()
    assert toxins["excess"].mean() == pytest.approx(0, abs=0.25)


def test_commands_on_a_drug_screen_alone(files, inputs, cohort, tmp_path):
    inputs[1].T.to_csv(tmp_path / "screen.csv")
    sources = ["--expression", files / "expression.csv", "--reference", files / "reference", "--folds", 3]
    assert "Pearson r" in run("train", "m", *sources, "--drugs", tmp_path / "screen.csv").stdout
    drivers = pd.read_csv(StringIO(run("drivers", "m", "--drug", "NUTLIN 3A").stdout))
    assert cohort.expression.columns[0] in drivers["id"].tolist()
    assert drivers["source"].str.contains("research predictions").all()
    assert "Trametinib" in str(run("drivers", "m", "--drug", "trametnib", code=1).exception)

    cohort.expression.head(40).to_csv(tmp_path / "new.csv")
    outputs = {name: tmp_path / f"{name}.csv" for name in ("out", "effect", "intervals")}
    run("predict", "m", tmp_path / "new.csv", *(word for name in outputs for word in (f"--{name}", outputs[name])))
    probability, effect, intervals = (pd.read_csv(path, index_col=0) for path in outputs.values())
    assert sorted(effect.columns) == sorted(probability.columns) == sorted(inputs[1].columns)
    assert effect[NUTLIN].corr(cohort.expression.iloc[:40, 0]) < -0.6
    assert intervals["value"].between(intervals["low"], intervals["high"]).all() and len(intervals) == effect.size
    assert len(pd.read_csv(StringIO(run("rank", "m", "--sample", "SIM-00001").stdout))) == 12


def test_effect_sizes_need_values_and_training_needs_a_screen(additive, cohort):
    with pytest.raises(biovnn.InputError, match="probabilities alone"):
        additive.predict_effect(cohort.expression.head(2))
    with pytest.raises(biovnn.InputError, match="a dependency file, a drug screen or both"):
        biovnn.read_cohort(cohort.expression)
