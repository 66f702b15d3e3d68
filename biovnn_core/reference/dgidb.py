"""DGIdb's drug interactions and gene categories, in every layout from version 3 on."""

import re
from collections.abc import Mapping

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.io.sources import Source, name_of, read_text
from biovnn_core.reference.genes import approved

COLUMNS = {"gene": "str", "drug": "str", "approved": "boolean", "interaction": "str", "score": "float64"}
# The interaction types by which a drug lowers a gene's activity, as a knock-out does.
INHIBITS = r"inhibit|antagonist|blocker|negative|inverse agonist|antibody|antisense|cleavage|suppressor|degrader"
# Ids that stand where a name should: CHEMBL72862, CHEMBL:CHEMBL1627429, IUPHAR.LIGAND:392, or a source's row number.
_PLACEHOLDER = r"(?i:(CHEMBL|CID|SID|ZINC)?\d+|DB\d{5}|[A-Z._]+:[A-Z]*\d+)"
_PREFIX = re.compile(r"^(NCBI\.?GENE|ENTREZ|ENSEMBL):", re.I)
_APPROVAL = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


def as_interactions(table: pd.DataFrame) -> pd.DataFrame:
    """The rows with a named drug, in all of ``COLUMNS``. What a table does not say is missing."""
    table = table.reindex(columns=list(COLUMNS)).astype(COLUMNS)
    return table.assign(drug=_named(table["drug"])).dropna(subset="drug")


def read_interactions(source: Source) -> tuple[pd.DataFrame, dict[str, str]]:
    """A row of ``COLUMNS`` for each gene and named drug, and the gene that each name in the file stands for."""
    table = _read(
        source,
        {"gene": ["gene_name"], "drug": ["drug_name"]},
        optional={
            "claim": ["gene_claim_name"],
            "primary_name": ["drug_claim_primary_name"],
            "claimed_name": ["drug_claim_name"],
            "approved": ["drug_is_approved", "approved"],
            "interaction": ["interaction_types", "interaction_type"],
            "score": ["interaction_score", "interaction_group_score"],
        },
    )
    # Some sources claim genes by numbers of their own, which are not Entrez ids.
    unresolved = table["claim"][table["gene"].isna() & ~table["claim"].str.isdecimal()]
    table = _with_genes(source, table, _symbols(table["gene"].fillna(unresolved)))
    claimed = _named(table["primary_name"]).fillna(table["claimed_name"]).str.upper()
    rows = as_interactions(
        table.assign(
            drug=_named(table["drug"]).fillna(claimed),
            approved=table["approved"].str.lower().map(_APPROVAL),
            interaction=table["interaction"].str.lower().mask(lambda types: types.isin(["n/a", "other/unknown"])),
            score=pd.to_numeric(table["score"], errors="coerce"),
        )
    )
    # Sources may disagree about a drug; one that reports approval or inhibition settles it.
    rows = rows.sort_values("interaction", key=lambda types: ~types.str.contains(INHIBITS), kind="stable")
    drugs = rows.groupby(["gene", "drug"]).agg({"approved": "max", "interaction": "first", "score": "max"})
    claims = table.dropna(subset="claim")
    genes = dict(zip(claims["claim"].tolist(), claims["gene"].tolist(), strict=True))
    return drugs.reset_index(), genes | {gene: gene for gene in table["gene"].unique()}


def read_categories(source: Source, claims: Mapping[str, str] | None = None) -> frozenset[str]:
    """The genes that have a category. HGNC's table has no UniProt ids: the interactions' ``claims`` resolve those."""
    wanted = {
        "gene": ["gene_name", "entrez_gene_symbol", "gene_claim_name", "name"],
        "category": ["gene_category_name", "category", "name-2"],
    }
    table = _read(source, wanted, optional={})
    symbols = _symbols(table["gene"]).fillna(table["gene"].map(claims or {}).astype("str"))
    return frozenset(_with_genes(source, table, symbols).dropna()["gene"])


def _named(drugs: pd.Series) -> pd.Series:
    return drugs.mask(drugs.str.fullmatch(_PLACEHOLDER))


def _symbols(claims: pd.Series) -> pd.Series:
    names = claims.dropna().unique().tolist()
    return claims.map(dict(zip(names, approved(_PREFIX.sub("", name) for name in names), strict=True))).astype("str")


def _with_genes(source: Source, table: pd.DataFrame, symbols: pd.Series) -> pd.DataFrame:
    if symbols.isna().all():
        raise InputError(f"{name_of(source)} names no known gene. Download it again.")
    return table.assign(gene=symbols).dropna(subset="gene")


def _read(source: Source, required: dict[str, list[str]], *, optional: dict[str, list[str]]) -> pd.DataFrame:
    """The wanted columns. DGIdb does not quote, and its names hold quotes."""
    rows = pd.DataFrame(
        [line.split("\t") for line in read_text(source) if "\t" in line and line[0] != "#"], dtype="str"
    )
    found = {str(cells[0]).strip(' "').lower(): cells[1:] for _, cells in rows.items()}
    table = pd.DataFrame(index=rows.index[1:], columns=[*required, *optional], dtype="str")
    for column, titles in (required | optional).items():
        if title := next((title for title in titles if title in found), None):
            table[column] = found[title].str.strip(' "').mask(lambda cells: cells.isin(["", "NULL"]))
        elif column in required:
            raise InputError(
                f"{name_of(source)} has no column {' or '.join(titles)}. "
                "It should be DGIdb's tab-separated file of that name: download it again."
            )
    return table
