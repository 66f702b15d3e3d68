"""A user's samples as a cohort."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import biovnn_core as biovnn
from biovnn_core import views
from biovnn_core.cli import app
from biovnn_core.io.sources import Upload
from biovnn_core.storage import store

NAMES = [f"TCGA-AA-{number:04}-01A" for number in range(60)]


@pytest.fixture(scope="module")
def expression(cohort):
    return cohort.expression.head(60).set_axis(NAMES)


@pytest.fixture(scope="module")
def calls(cohort):
    return cohort.dependency.calls.head(60).set_axis(NAMES)


@pytest.fixture(scope="module")
def status(calls):
    return pd.DataFrame({"tissue": calls["ITGAV"].map({1: "<b>needy</b>", 0: "calm"})}).rename_axis("sample")


@pytest.fixture(scope="module")
def mine(additive, expression, status):
    return biovnn.predict_cohort(additive, expression, metadata=status)


def test_the_planted_dependency_leads_its_group(mine, status):
    table = biovnn.compare_samples(mine, "Tissue=<b>needy</b>")
    first, second = (mine.predictions["ITGAV"][status["tissue"] == side] for side in ("<b>needy</b>", "calm"))
    assert table.index[0] == "ITGAV"
    assert table["difference"].iloc[0] == pytest.approx(first.mean() - second.mean(), abs=1e-6)
    assert table["p"].iloc[0] == pytest.approx(stats.mannwhitneyu(first, second).pvalue)
    assert (table["caveat"] != "").is_monotonic_increasing
    assert (table["caveat"][~mine.model.targets["predictable"]] != "").all()
    pd.testing.assert_frame_equal(biovnn.compare_samples(mine, list(first.index), against=list(second.index)), table)


def test_a_silent_target_leads_nothing(additive, expression, status):
    silent = biovnn.predict_cohort(additive, expression.assign(ITGAV=expression.min().min()), metadata=status)
    assert biovnn.compare_samples(silent, "tissue=calm").at["ITGAV", "caveat"] == "Not expressed"
    assert biovnn.standing_out(silent, NAMES[0]).at["ITGAV", "caveat"] == "Not expressed"
    assert "ITGAV" not in views.cohorts.heat_map(silent).table


def test_annotations_are_matched_and_losses_named(additive, expression):
    rows = [f"{name[:12]};{'[Not Available]' if row < 3 else 'ab'[row % 2]};x" for row, name in enumerate(NAMES[1:])]
    text = "\n".join(["patient;arm;site", *rows, "stranger;a;x"])
    read = biovnn.predict_cohort(
        additive, expression.assign(batch=["p", "q"] * 30), metadata=Upload("a.csv", text.encode())
    )
    assert read.groups["arm"].value_counts().to_dict() == {"a": 28, "b": 28, "Unknown": 4}
    assert read.groups["batch"].tolist() == ["p", "q"] * 30
    assert all(words in " ".join(read.notes) for words in ["covers 59 of the 60", NAMES[0], "stranger"])
    assert biovnn.compare_samples(read, "arm=a").attrs["notes"] == ["On neither side: 4 samples."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,arm\nx,a\ny,b", "a.csv names none of the samples"),
        (f"id,arm\n{NAMES[0]},a\n{NAMES[0]},b", "a.csv has duplicate ids"),
        (f"{NAMES[0]},a\n{NAMES[1]},b", "needs a header"),
    ],
)
def test_bad_annotations_are_refused_by_name(mine, text, message):
    with pytest.raises(biovnn.InputError, match=message):
        biovnn.predict_cohort(mine.model, mine.samples, metadata=Upload("a.csv", text.encode()))


def test_a_sample_is_set_against_the_others_and_lands_on_its_line(mine, cohort):
    table = biovnn.standing_out(mine, NAMES[0])
    assert table.at["ITGAV", "in_cohort"] == pytest.approx(mine.predictions["ITGAV"].iloc[1:].mean())
    places = biovnn.cohort_map(mine)[["PC1", "PC2"]]
    assert places.loc[NAMES].corrwith(places.loc[cohort.expression.index[:60]].set_axis(NAMES)).min() > 0.95


def test_a_screen_of_three_is_judged_beside_the_typical_line(mine, calls):
    screen = biovnn.read_screen(mine, calls.head(3).T)
    table, known = biovnn.screen_agreement(screen), calls.iloc[0].dropna()
    assert list(table.index) == NAMES[:3]
    assert "flatters" in screen.notes[-1]
    assert table["auroc"].iloc[0] == pytest.approx(roc_auc_score(known, mine.predictions.iloc[0][known.index]))
    assert table["hits"].sum() > table["typical_hits"].sum()
    assert np.all((table["hits_low"] <= table["hits"] + 1e-9) & (table["hits"] <= table["hits_high"] + 1e-9))


def test_commands_compare_and_report(genotyped, genotyped_simulation, expression, status, calls, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store.save(genotyped, "m")
    mutations = genotyped_simulation.cohort.genotype["mutation"].reindex(genotyped_simulation.cohort.expression.index)
    for name, table in {
        "x": expression,
        "a": status,
        "s": calls.head(3),
        "k": mutations.head(60).set_axis(NAMES),
    }.items():
        table.to_csv(f"{name}.csv")
    for line in [
        "group m --file x.csv --metadata a.csv --where tissue=<b>needy</b> --against tissue=calm --out g.csv",
        "group m --file x.csv --mutations k.csv --mutated kras --out kras.csv",
        "cohort m x.csv --metadata a.csv --screen s.csv --out r.html",
    ]:
        result = CliRunner().invoke(app, line.split())
        assert result.exit_code == 0, result.exception
    assert [pd.read_csv(file)["gene"][0] for file in ("g.csv", "kras.csv")] == ["ITGAV", "KRAS"]
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert all(words in report for words in ["vary most", "First for tissue=", "Agreement with your screen"])
    assert "<b>needy" not in report
