"""Every page on every kind of model, without a browser."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import biovnn_core as biovnn
from biovnn_core.common.paths import APP
from biovnn_core.common.settings import Settings
from biovnn_core.data.outcomes import Outcome
from biovnn_core.reference.hierarchy import ROOT
from biovnn_core.storage import store
from biovnn_core.training.pipeline import train
from tests.page import show, words

VIEWS = [
    ("home", {}),
    ("targets", {}),
    ("targets", {"search": "her2, drug a", "predictable": "yes", "selective": "yes"}),
    *(
        ("gene", {"view": view, "table": "yes"})
        for view in ("why", "predictions", "pathways", "heat_map", "biomarkers", "next", "drugs")
    ),
    ("gene", {"view": "pathways", "by": "lineage"}),
    ("gene", {"view": "biomarkers", "alone": "yes"}),
    *(
        ("hierarchy", {"colour": colour, "show": show})
        for colour, show in [("evidence", "graph"), ("separation", "all"), ("state", "own"), ("contribution", "top")]
    ),
    ("reactions", {}),
    ("cell_line", {}),
    ("groups", {}),
    ("groups", {"from": "list", "lines": "SIM-00001, SIM-00002, SIM-00003"}),
    ("samples", {}),
    *(("models", {"view": view, "scan": "yes"}) for view in ("performance", "controls", "scans", "provenance")),
    *(("training", {"data": data}) for data in ("download", "files", "simulated")),
]


def test_no_page_is_left_out():
    assert {page for page, _ in VIEWS} == {path.stem for path in (APP.parents[1] / "pages").glob("*.py")}


@pytest.mark.parametrize("name", ["additive", "paper", "dense"])
def test_every_view_opens_and_says_that_it_is_simulated(stocked, name):
    for page, address in VIEWS:
        app = show(page, model=name, **address)
        assert app.title[0].value.split()[0] in {"BioVNN", "Data", "Compare", "My", page.split("_")[0].capitalize()}
        assert "Simulated data" in words(app.warning)
        assert "Unknown" not in words(app.warning)


def test_degenerate_models_get_sentences(cohort):
    labels = cohort.dependency.values.iloc[:40].assign(ITGAV=0.0, CDK4=float("nan"))
    labels.iloc[0, labels.columns.get_loc("CDK4")] = 1
    bare = replace(
        cohort,
        expression=cohort.expression.iloc[:40],
        dependency=Outcome(labels, "probability"),
        lines=cohort.lines.iloc[:40].assign(lineage=None, disease=None).astype("str"),
        reference=replace(
            cohort.reference,
            reactions=cohort.reference.reactions.head(0),
            drugs=cohort.reference.drugs.head(0),
            druggable=None,
        ),
    )
    store.save(train(bare, Settings(targets=("ITGAV", "CDK4"), folds=1)), "bare")
    said = " ".join(
        words(show(page, gene=gene, **address).info) for page, address in VIEWS for gene in ("ITGAV", "CDK4")
    )
    for sentence in ("nothing can be tested", "has no reactions", "has no drugs", "have no metadata", "No other model"):
        assert sentence in said


@pytest.mark.parametrize("key", ["model", "gene", "pathway", "line", "colour"])
def test_a_link_to_something_unknown_says_so_and_only_offers_another(stocked, key):
    app = show("hierarchy", **{"model": "additive", "colour": "state", key: "nonesuch"})
    assert "nonesuch" in words(app.warning)
    assert not app.subheader
    assert app.query_params[key] in ("nonesuch", ["nonesuch"])
    assert "on the whole hierarchy" in words(app.button[0].click().run().subheader)


def test_a_real_gene_that_is_no_target_is_not_called_unknown(stocked):
    for app in (show("gene", model="additive", gene="alb"), show("targets", model="additive", search="alb")):
        said = words([*app.warning, *app.info, *app.caption])
        assert "This model has no target ALB" in said
        assert "Unknown" not in said


def test_percentages_are_rounded(stocked, additive):
    table = show("targets", model="additive").dataframe[0]
    style = json.loads(table.proto.columns)["dependent_share"]["type_config"]
    assert not style.get("step")  # With a step, Streamlit cuts the number before it formats it.
    for gene, value in table.value[["gene", "dependent_share"]].to_numpy():
        assert style["format"] % value == f"{additive.targets.at[gene, 'dependent_share']:.0%}"


def upload(app, name, content):
    app.file_uploader[0].set_value([(name, content, "text/csv")]).run()
    assert not app.exception


def test_uploads_add_up_and_a_bad_one_loses_nothing(stocked, cohort):
    first, second = (cohort.expression.iloc[[row]].set_axis([name]).T.to_csv() for row, name in enumerate("ab"))
    app = show("samples", model="additive")
    upload(app, "first.csv", first.encode())
    app.switch_page("../pages/targets.py").run().switch_page("../pages/samples.py").run()
    upload(app, "second.csv", second.encode())
    assert "b: most unusual" in words(app.subheader)
    for name, content in [("bad.csv", b"<html><body>Sign in</body></html>"), ("again.csv", first.encode())]:
        upload(app, name, content)
        assert f"{name} was not added" in words(app.error)
        assert "b: most unusual" in words(app.subheader)
    assert "first.csv: 1 sample" in words(app.text)
    assert [button.label for button in app.main.button] == ["Remove", "Remove"]
    app.button[1].click().run()
    assert "a: most unusual" in words(app.subheader)
    assert "second.csv" not in words(app.text)


def test_gene_opens_on_its_answer_or_says_why_it_has_none(stocked):
    app = show("gene", model="additive", gene="ITGAV")
    assert "Lines depend on ITGAV when the pathway" in words(app.markdown)
    assert app.dataframe[0].value["found_in_folds"][0] == "5 of 5"
    app = show("gene", model="paper", gene="ITGAV")
    assert "has no drivers" in words(app.caption)
    assert "held-out predictions" in words(app.subheader)
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "format-1" / "additive", store.models_dir() / "old")
    app = show("gene", model="old")
    assert "did not look for drivers" in words(app.caption)
    assert app.button[0].click().run().title[0].value == "Data and training"


def test_up_returns_the_way_the_user_came(stocked, additive):
    hierarchy = additive.hierarchy
    path = [next(key for key, parents in hierarchy.parents.items() if len(parents) > 1)]
    while (parent := hierarchy.parents[path[0]][-1]) != ROOT:
        path.insert(0, parent)
    app = show("cell_line", model="additive", gene="ITGAV", within="/".join(["cell_state", *path]))
    assert words(app.subheader).endswith(hierarchy.names[path[-1]])
    assert words(app.button[0].click().run().subheader).endswith(hierarchy.names[path[-2]])


def test_an_unpredictable_gene_says_so_first(stocked, additive):
    gene = additive.targets["auroc"].idxmin()
    assert f"{gene} is not predictable" in words(show("gene", model="additive", gene=gene).warning)


def test_a_model_that_is_switched_replaced_or_deleted_leaves_no_numbers_behind(stocked, additive, paper):
    def shown(app):
        assert not app.exception
        return words([*app.success, *app.info, *app.warning])

    ours, theirs = (f"AUROC {each.targets.at['ITGAV', 'auroc']:.2f}" for each in (additive, paper))
    app = show("gene", model="paper", gene="ITGAV", view="pathways", table="yes")
    assert theirs in shown(app)
    first = app.dataframe[0].value
    assert ours in shown(app.sidebar.selectbox[0].select("additive").run())
    assert not app.dataframe[0].value.equals(first)
    store.save(paper, "additive", replace=True)
    assert theirs in shown(app.run())
    assert app.dataframe[0].value.equals(first)
    store.delete("additive")
    assert "Unknown model 'additive'" in shown(app.run())


def test_a_damaged_model_does_not_hide_the_others(stocked):
    Path(store.models_dir() / "paper" / "inputs.safetensors").write_bytes(b"x")
    Path(store.models_dir() / "dense" / "manifest.json").unlink()
    app = show("gene", model="paper", gene="ITGAV")
    assert "damaged" in words(app.sidebar.caption)
    assert app.sidebar.selectbox[0].options == ["paper", "additive"]
    assert "is predictable" in words(app.sidebar.selectbox[0].select("additive").run().success)


def test_the_app_opens_on_a_real_model_once_there_is_one(additive):
    store.save(replace(additive, manifest=additive.manifest.model_copy(update={"simulated": False})), "real")
    store.save(additive, "demo")
    app = show("targets")
    assert app.sidebar.selectbox[0].value == "real"
    assert not app.warning


def test_a_group_is_set_against_another_at_the_sizes_shown(stocked, additive):
    status = ["Mutant"] * 3 + ["mutant"] * 17 + ["wild type"] * 30 + ["amplified"] * 11
    rows = zip([*additive.lines["name"][:60], "NOSUCH"], status, strict=True)
    app = show("groups", model="additive")
    app.file_uploader[0].set_value(("kras.csv", "\n".join(["line,KRAS", *map(",".join, rows)]).encode(), "text/csv"))
    app.run().selectbox(key="pick_value").select("mutant").run()
    assert "NOSUCH" in words(app.warning)
    assert "mutant (20 screened)" in app.selectbox(key="pick_value").options
    assert "mutant (20 lines) against the rest (40 lines)" in words(app.subheader)
    app.selectbox(key="pick_against").select("KRAS=wild type").run()
    assert "against KRAS = wild type (30 lines)" in words(app.subheader)
    app.query_params.update(by="lineage", value="Lung", against="rest")  # As the back button does.
    assert "lineage = Lung (" in words(app.run().subheader)
    assert "KRAS = " in words(app.selectbox(key="pick_by").select("KRAS").run().subheader)


def test_a_model_that_knows_no_lineages_says_nothing_of_them(additive):
    genes = additive.evaluation.genes.assign(lineage_mean_auroc=float("nan"), beats_lineage=False)
    genes.loc[genes["predictable"], "verdict"] = "Predictable"
    store.save(replace(additive, evaluation=replace(additive.evaluation, genes=genes)), "blind")
    app = show("targets")
    assert "lineage" not in " ".join([*(metric.label for metric in app.metric), *app.dataframe[0].value]).lower()
    app = show("gene", gene="ITGAV", view="pathways", by="dependency", table="yes")
    assert "cannot be compared with lineage" in words(app.success)
    assert "stratified_q" not in app.dataframe[0].value
    page = biovnn.gene_report(store.load("blind"), "ITGAV").decode()
    assert "within lineage" not in page
    assert "by lineage" not in page
