"""The drugs that stand in for a gene's knock-out: by the screens first, and then by DGIdb.

A drug *follows* a gene if the lines that need the gene more respond to the drug more. Blood lines respond to most
drugs, and so do some others, so both measurements first lose their lineage's mean and their trend with the line's
general sensitivity. What is left of a response is turned into normal scores, since a few very sensitive lines would
otherwise make a false correlation. With ``r`` the correlation over ``n`` lines, ``atanh(r) · sqrt(n − k − 3)`` is
standard normal for an unrelated pair, where ``k`` terms were taken out. Its variance is greater where both
measurements vary most in the same lineages, and the test allows for that.
"""

import numpy as np
import pandas as pd
import scipy

from biovnn_core.data.drug_names import drug_stem
from biovnn_core.data.read_reports import some
from biovnn_core.model.dataset import Dataset
from biovnn_core.numerics.statistics import q_values
from biovnn_core.reference.dgidb import INHIBITS, as_interactions

DRUG_NOTICE = "Drug results are research predictions from cell lines, not advice on treatment."
# Stricter than elsewhere: it holds for each gene, and a table shows thousands of genes.
FOLLOWS_FDR = 0.01
FEWEST_LINES = 20
# With fewer drugs, their average is one drug's own effect rather than a line's general sensitivity.
FEWEST_FOR_GENERAL = 10
NAMED_IN_TABLES = 5
FOLLOWS, INHIBITOR, AIMED, OTHER = "Response follows dependency", "Direct inhibitor", "Screened against it", "Other"
KINDS = [FOLLOWS, INHIBITOR, AIMED, OTHER]


def general_sensitivity(scores: np.ndarray) -> np.ndarray:
    """Each line's mean of lines × drugs of standardised sensitivity; 0 where there are too few drugs to tell."""
    known = (~np.isnan(scores)).sum(axis=1)
    return np.where(known >= FEWEST_FOR_GENERAL, np.nansum(scores, axis=1) / known.clip(min=1), 0).astype(np.float32)


def following(dataset: Dataset) -> pd.DataFrame:
    """The ``gene`` and ``drug`` of each pair in which the drug follows the gene, with ``r``, ``lines`` and ``q``."""
    outcome = dataset.outcome
    genes, drugs = (outcome.values.columns[columns] for columns in outcome.screens())
    pairs = pd.DataFrame(columns=["gene", "drug", "r", "lines", "q"])
    pairs = pairs.astype({"gene": "str", "drug": "str", "r": float, "lines": float, "q": float})
    if genes.empty or drugs.empty:
        return pairs
    graded = outcome.graded
    both = graded[genes].notna().any(axis=1) & graded[drugs].notna().any(axis=1)
    scores = ((graded[drugs] - graded[drugs].mean()) / graded[drugs].std())[both].to_numpy()
    lineages = pd.get_dummies(dataset.lines["lineage"].reindex(both.index[both]).fillna("")).to_numpy(np.float32)
    general = general_sensitivity(scores)
    need = _left_over(graded.loc[both, genes].to_numpy(), lineages, general)
    response = pd.DataFrame(_left_over(scores, lineages, general))
    normal = scipy.special.ndtri(response.rank() / (response.count() + 1)).to_numpy(np.float32)

    has_need, has_response = (np.isfinite(values).astype(np.float32) for values in (need, normal))
    need, normal = np.nan_to_num(need), np.nan_to_num(normal)
    lines = has_need.T @ has_response
    size = np.sqrt((np.square(need).T @ has_response) * (has_need.T @ np.square(normal)))
    r = (need.T @ normal / size.clip(min=1e-3)).clip(-0.9999, 0.9999)
    # A drug that was tried in few lines cannot have met every lineage.
    freedom = lines - (lineages.T @ has_response > 0).sum(axis=0) - 3
    variances = lineages.T @ np.square(need) / (lineages.T @ has_need).clip(min=1)
    inflation = variances.T @ (lineages.T @ np.square(normal)) * lines / np.square(size).clip(min=1e-6)
    p = scipy.special.ndtr(-np.arctanh(r) * np.sqrt(freedom.clip(min=0) / inflation.clip(min=1), dtype=float))
    p[lines < FEWEST_LINES] = np.nan
    q = np.ones_like(p)
    # The few drugs that were made against a gene are a question of their own.
    aimed = np.zeros(p.shape, bool)
    for place, drug in enumerate(drugs):
        known = genes.get_indexer(list(outcome.drugs[drug].genes))
        aimed[known[known >= 0], place] = True
    for family in (np.where(aimed, p, np.nan), np.where(aimed, np.nan, p)):
        for gene in np.flatnonzero((family < FOLLOWS_FDR).any(axis=1)):
            q[gene] = np.fmin(q[gene], q_values(family[gene]))
    found = np.nonzero(q < FOLLOWS_FDR)
    columns = [genes[found[0]], drugs[found[1]], r[found], lines[found], q[found]]
    return pd.DataFrame(dict(zip(pairs, columns, strict=True))).astype(pairs.dtypes)


def _left_over(values: np.ndarray, lineages: np.ndarray, general: np.ndarray) -> np.ndarray:
    """Each column's residuals from lineage and general sensitivity, fitted on the lines that it has."""
    known = np.isfinite(values)
    sizes = (lineages.T @ known).clip(min=1)

    def centred(table: np.ndarray) -> np.ndarray:
        table = np.where(known, table, 0)
        return np.where(known, table - lineages @ (lineages.T @ table / sizes), 0)

    left, trend = centred(values), centred(general[:, None])
    slope = (left * trend).sum(axis=0) / np.square(trend).sum(axis=0).clip(min=1e-9)
    return np.where(known, left - slope * trend, np.float32("nan"))


def rank_drugs(dataset: Dataset, interactions: pd.DataFrame) -> pd.DataFrame:
    """Every gene's drugs, best first: their ``kind``, what the screens found, and what DGIdb says."""
    aimed = [(gene, name) for name, drug in dataset.outcome.drugs.items() for gene in sorted(drug.genes)]
    screened = following(dataset).merge(
        pd.DataFrame(aimed, columns=["gene", "drug"], dtype="str").assign(known_target=True), how="outer"
    )
    listed = as_interactions(interactions)
    listed = _with_stems(listed.assign(inhibits=listed["interaction"].str.contains(INHIBITS)))
    listed = listed.sort_values(["inhibits", "score"], ascending=False).drop_duplicates(["gene", "stem"])
    table = _with_stems(screened).merge(listed, "outer", ["gene", "stem"], suffixes=("", "_listed"))
    table["known_target"] = table["known_target"].notna()
    kinds = np.select([table["q"].notna(), table["inhibits"].eq(True), table["known_target"]], KINDS[:3], OTHER)
    table["kind"] = pd.Categorical(kinds, KINDS)
    table["drug"] = table["drug"].fillna(table["drug_listed"].str.capitalize().where(_is_word, table["drug_listed"]))
    table = table.sort_values(
        ["gene", "kind", "r", "score", "approved", "drug"], ascending=[True, True, False, False, False, True]
    )
    columns = ["gene", "drug", "kind", "r", "q", "lines", "known_target", "interaction", "score", "approved"]
    return table[columns].reset_index(drop=True)


def _is_word(names: pd.Series) -> pd.Series:
    """DGIdb writes all names in capitals. Codes such as PLX-4720 keep them."""
    return names.str.fullmatch(r"[A-Za-z]{5,}( [a-z]{3,})*")


def _with_stems(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(
        stem=table["drug"].map({name: drug_stem(name) for name in table["drug"].unique()}).astype("str")
    )


def drug_lists(ranked: pd.DataFrame) -> pd.Series:
    """By gene, the first drugs that follow or inhibit it as one cell of a table."""
    named = ranked[ranked["kind"].isin([FOLLOWS, INHIBITOR])]
    drugs: dict[str, list[str]] = {}
    for gene, drug in zip(named["gene"].tolist(), named["drug"].tolist(), strict=True):
        drugs.setdefault(gene, []).append(drug)
    return pd.Series({gene: some(names, most=NAMED_IN_TABLES) for gene, names in drugs.items()}, dtype="str")
