"""Genes that are no target, co-dependent genes, the bench panel and what-ifs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import biovnn_core as biovnn
from biovnn_core import InputError, views
from biovnn_core.reference.genes import protein_coding


def with_screen(model, extra):
    screen = replace(model.dataset.screen, values=model.dataset.screen.values.join(extra.astype(np.float32)))
    return replace(model, dataset=replace(model.dataset, screen=screen))


@pytest.fixture(scope="module")
def wide(additive):
    """More screened genes than targets, by how many lines need them."""
    lines = additive.measured.values.index
    needing = {"TP53": 0, "PTEN": 1, "NF1": 3, "ALB": 50, "POLR2A": len(lines) - 2, "RPL3": len(lines)}
    return with_screen(additive, pd.DataFrame({gene: np.arange(len(lines)) < n for gene, n in needing.items()}, lines))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("p53", "no line depends on TP53"),
        ("PTEN", "only 1 line depends on it"),
        ("NF1", "only 3 lines depend on it"),
        ("ALB", "not among the targets that this model was trained on"),
        ("POLR2A", "every line but 2 needs POLR2A"),
        ("RPL3", "every line needs RPL3"),
    ],
)
def test_a_gene_that_is_no_target_has_its_reason_and_its_report(wide, name, reason):
    assert reason in biovnn.why_no_target(wide, name)
    with pytest.raises(InputError, match=reason):
        views.names.find_target(wide, name)
    report = biovnn.gene_report(wide, name).decode()
    assert reason in report
    assert "measured dependency by lineage" in report


def test_a_real_symbol_is_never_unknown(wide):
    with pytest.raises(InputError, match="XIST: it was not screened"):
        biovnn.screen_values(wide, "xist")
    with pytest.raises(InputError, match="TP53 is a known gene"):
        wide.find_target("tp53")
    old = replace(wide, manifest=wide.manifest.model_copy(update={"trained_in_format": 1}))
    with pytest.raises(InputError, match="kept the screen of those alone"):
        biovnn.screen_values(old, "XIST")


def test_codependency_is_beyond_lineage_quality_and_one_shared_line(additive):
    random, lines = np.random.default_rng(0), additive.measured.values.index
    count, lineage = len(lines), additive.lines["lineage"][lines]
    genes = [gene for gene in protein_coding() if gene not in additive.dataset.screen.values][:400]
    quality = random.uniform(0.5, 0.95, (count, 1))
    calls = np.hstack([random.random((count, 200)) < quality, random.random((count, 200)) < 0.03])
    extra = pd.DataFrame(calls, lines, genes).astype(float)
    essential, (one, partner, local, also_local, rare, also_rare) = genes[0], genes[200:206]
    extra[one] = (random.random(count) < 0.15).astype(float)
    extra[partner] = extra[one].where(random.random(count) < 0.8, 0).where(random.random(count) < 0.9)
    for gene in (local, also_local):
        extra[gene] = ((lineage == lineage.mode()[0]) & (random.random(count) < 0.8)).astype(float)
    extra[rare], extra[also_rare] = (np.isin(range(count), rows).astype(float) for rows in ([0, 1, 2], [0, 3, 4]))
    model = with_screen(additive, extra)

    found = biovnn.codependent_genes(model, one)
    assert found.index[0] == partner
    assert found["q"].iloc[0] < 1e-6
    assert found["correlation"].iloc[0] == pytest.approx(extra[one].corr(extra[partner]), abs=0.05)
    assert extra[local].corr(extra[also_local]) > 0.6
    assert biovnn.codependent_genes(model, local).at[also_local, "q"] > 0.1
    assert biovnn.codependent_genes(model, rare).at[also_rare, "q"] > 0.1
    assert extra[genes[1:200]].corrwith(extra[essential]).mean() > 0.05
    assert abs(biovnn.codependent_genes(model, essential).loc[genes[1:200], "correlation"].mean()) < 0.02


def test_a_gene_that_does_not_vary_has_no_codependent_genes(wide):
    with pytest.raises(InputError, match="fewer than 3 lines differ"):
        biovnn.codependent_genes(wide, "TP53")


def test_the_panel_pairs_dependent_lines_with_controls_of_their_lineage(genotyped):
    panel, calls = biovnn.bench_panel(genotyped, "braf", size=4), genotyped.measured.calls["BRAF"]
    dependent, controls, unscreened = (panel[panel["role"] == role] for role in ("Dependent", "Control", "Unscreened"))
    assert calls[dependent.index].tolist() == [1] * 4
    assert calls[controls.index].tolist() == [0] * 4
    assert controls["matches"].tolist() == dependent["name"].tolist()
    assert controls["lineage"].tolist() == dependent["lineage"].tolist()
    assert list(unscreened.index) == list(biovnn.lines_to_test(genotyped, "BRAF").index[:4])
    everyone = biovnn.bench_panel(genotyped, "BRAF", size=500)
    mutations = genotyped.dataset.measurements["mutation"]["BRAF"][everyone.index]
    words = mutations.map({1: "mutated", 0: "wild type"}).fillna("not measured")
    assert everyone["BRAF mutation"].tolist() == words.tolist()
    assert words.nunique() == 3


def line_with(model, gene, value):
    return model.profile((model.dataset.measurements["mutation"][gene] == value).idxmax())


@pytest.mark.parametrize(
    ("option", "gene", "carries", "target", "sign"),
    [
        ("mutate", "BRAF", 0, "BRAF", 1),
        ("wild_type", "BRAF", 1, "BRAF", -1),
        ("lose", "SMARCA4", 0, "SMARCA2", 1),
        ("restore", "SMARCA4", 1, "SMARCA2", -1),
    ],
)
def test_a_change_by_hand_moves_its_target(genotyped, option, gene, carries, target, sign):
    profile = line_with(genotyped, gene, carries)
    inputs = profile.inputs.numpy().copy()
    table = biovnn.what_if(genotyped, profile, **{option: gene.lower()})
    assert table.index[0] == target
    assert sign * table["change"].iloc[0] > 0.3
    assert table["before"].to_numpy() == pytest.approx(genotyped.predictions.loc[profile.line, table.index], abs=1e-4)
    np.testing.assert_array_equal(profile.inputs.numpy(), inputs)


def test_a_what_if_says_why_nothing_moves(genotyped, additive):
    profile = line_with(genotyped, "BRAF", 1)
    assert "has BRAF mutated already" in views.bench.what_if(genotyped, profile, {"mutated": "BRAF"}).caption
    for model, asked, reason in [
        (genotyped, {"lose": "XIST"}, "No target of this model uses"),
        (genotyped, {"mutate": "BRAF", "wild_type": ["KRAS", "braf"]}, "Choose one"),
        (genotyped, {}, "Name a gene"),
        (additive, {"mutate": "BRAF"}, "trained without mutation data"),
    ]:
        with pytest.raises(InputError, match=reason):
            biovnn.what_if(model, model.profile(profile.line), **asked)


def test_a_loss_in_a_new_sample_works_on_expression_alone(model, cohort):
    samples = model.read_samples(cohort.expression.tail(1))
    profile, genes = model.profile(samples.coverage.index[0], samples), model.preprocessing.genes[::10]
    table = biovnn.what_if(model, profile, lose=genes)
    assert table["before"].to_numpy() == pytest.approx(model.predict(samples).iloc[0][table.index])
    assert table["change"].any()
