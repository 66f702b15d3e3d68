"""Predicting users' samples, end to end."""

import gzip
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from biovnn_core.common.errors import InputError
from biovnn_core.io.sources import Upload
from biovnn_core.model.dataset import HELD_OUT, UNSCREENED
from biovnn_core.reference.genes import EMBEDDED


@pytest.fixture(scope="module")
def samples(cohort):
    return cohort.expression.tail(4).astype(float).round(3)


def same(left, right):
    np.testing.assert_allclose(left, right, atol=2e-5)


@pytest.mark.parametrize(
    "unit", [lambda x: 2**x - 1, lambda x: x * np.log10(2), lambda x: (2**x - 1) * 0.37], ids=["TPM", "log10", "FPKM"]
)
def test_the_unit_does_not_matter(model, samples, unit):
    same(model.predict(unit(samples)), model.predict(samples))


def test_other_samples_in_the_file_do_not_matter(model, samples):
    gapped = samples.copy()
    gapped.iloc[0, ::3] = gapped.iloc[2, ::2] = np.nan
    together = model.predict(gapped)
    for name in gapped.index:
        same(model.predict(gapped.loc[[name]].dropna(axis="columns")), together.loc[[name]])
    assert not np.allclose(together.iloc[1], together.iloc[3])


def as_xlsx(table):
    content = BytesIO()
    table.to_excel(content)
    return content.getvalue()


def by_id(table, column, pattern):
    hgnc = (
        pd.read_csv(EMBEDDED / "hgnc.tsv.gz", sep="\t", dtype=str, index_col=0)[column]
        .dropna()
        .drop_duplicates(keep=False)
    )
    return (
        table.rename(columns=lambda gene: pattern.format(gene=gene, id=hgnc[gene]) if gene in hgnc else gene)
        .to_csv()
        .encode()
    )


FORMS = {
    "rows.csv": lambda table: table.T.to_csv().encode(),
    "german.csv": lambda table: table.T.to_csv(sep=";", decimal=",", lineterminator="\r\n").encode("utf-8-sig"),
    "unicode.txt": lambda table: ("My samples\n\n" + table.T.to_csv(sep="\t")).encode("utf-16"),
    "packed.tsv.gz": lambda table: gzip.compress(table.to_csv(sep="\t").encode()),
    "book.xlsx": lambda table: as_xlsx(table.T),
    "table.parquet": lambda table: table.to_parquet(),
    "lower.csv": lambda table: table.rename(columns=str.lower).iloc[:, ::-1].to_csv().encode(),
    "depmap.csv": lambda table: by_id(table, "entrez_id", "{gene} ({id})"),
    "ensembl.csv": lambda table: by_id(table, "ensembl_gene_id", "{id}.7"),
}


@pytest.mark.parametrize("name", FORMS)
def test_the_form_of_the_file_does_not_matter(additive, samples, name):
    predicted = additive.predict(Upload(name, FORMS[name](samples)))
    assert list(predicted.index) == list(samples.index)
    same(predicted, additive.predict(samples))


def test_a_missing_gene_is_not_read_as_unexpressed(additive, simulation, samples):
    gene = simulation.truth.query("mechanism == 'own expression'").index[0]
    missing, silent = (additive.predict(samples.assign(**{gene: value}))[gene] for value in (np.nan, 0))
    assert (silent < 0.05).all()
    assert (missing > 2 * silent).all()


def test_a_panel_of_high_genes_keeps_its_place_in_the_distribution(additive, samples):
    high = samples.mean().nlargest(350).index
    kept = np.isin(additive.blueprint.genes, high)
    panel, whole = (additive.read_samples(table).inputs[:, kept] for table in (samples[high], samples))
    assert (panel - whole).abs().mean() < 0.02


def test_unusable_samples_are_refused_by_name(additive, samples):
    with pytest.raises(InputError, match="too few known genes"):
        additive.predict(samples.iloc[:, :60])
    with pytest.raises(InputError, match=f"same value in '{samples.index[1]}'"):
        additive.predict(samples.mul([1, 0, 1, 1], axis=0))


def test_a_screened_line_shows_its_held_out_prediction_and_predict_uses_all_lines(additive, cohort):
    fresh = additive.predict(cohort.expression)
    same(fresh[additive.status == UNSCREENED], additive.predictions[additive.status == UNSCREENED])
    held_out = additive.status == HELD_OUT
    labels = additive.measured.calls >= 0.5
    assert ((fresh[held_out] - labels) ** 2).mean(axis=None) < 0.96 * (
        (additive.predictions[held_out] - labels) ** 2
    ).mean(axis=None)


def test_spread_is_the_deviation_among_networks(additive, samples):
    inputs = additive.read_samples(samples).inputs
    votes = np.array([network.log_odds(inputs).sigmoid().numpy() for network in additive.all_networks])
    same(additive.spread(samples), votes.std(axis=0, ddof=1))


def test_names_are_found_in_any_spelling_or_refused_with_near_matches(additive):
    assert additive.find_target("her2") == "ERBB2"
    line, name = next(additive.lines["name"].items())
    assert additive.profile(f"{name[:3]}-{name[3:]}".lower()).line == line
    with pytest.raises(InputError, match=r"Did you mean.*ITGAV"):
        additive.find_target("ITGAVV")
