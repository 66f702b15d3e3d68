"""DGIdb's drug interactions and gene categories, in every layout from version 3 on."""

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.io.sources import Source, name_of, read_text
from biovnn_core.reference.genes import approved

_APPROVAL = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


def read_interactions(source: Source) -> tuple[pd.DataFrame, frozenset[str]]:
    """The table of ``gene``, ``drug`` and ``approved``, and the genes with any interaction, named or not."""
    table = _read(
        source, {"gene": ["gene_name"], "drug": ["drug_name"]}, optional={"approved": ["drug_is_approved", "approved"]}
    )
    table["approved"] = table["approved"].str.lower().map(_APPROVAL).astype("boolean")
    # Sources may disagree about a drug; one that reports approval settles it.
    drugs = table.dropna(subset="drug").sort_values(["gene", "drug", "approved"], ascending=[True, True, False])
    return drugs.drop_duplicates(["gene", "drug"], ignore_index=True), frozenset(table["gene"])


def read_categories(source: Source) -> frozenset[str]:
    """The genes that have a category."""
    wanted = {
        "gene": ["gene_name", "entrez_gene_symbol", "gene_claim_name", "name"],
        "category": ["gene_category_name", "category", "name-2"],
    }
    return frozenset(_read(source, wanted, optional={}).dropna()["gene"])


def _read(source: Source, required: dict[str, list[str]], *, optional: dict[str, list[str]]) -> pd.DataFrame:
    """The wanted columns of the rows with a known gene. DGIdb does not quote, and its names hold quotes."""
    rows = pd.DataFrame(
        [line.split("\t") for line in read_text(source) if "\t" in line and line[0] != "#"], dtype="str"
    )
    found = {str(cells[0]).strip(' "').lower(): cells[1:] for _, cells in rows.items()}
    table = pd.DataFrame(index=rows.index[1:], columns=[*required, *optional], dtype="str")
    for column, titles in (required | optional).items():
        if title := next((title for title in titles if title in found), None):
            table[column] = found[title].str.strip(' "').replace(["", "NULL"], None)
        elif column in required:
            raise InputError(
                f"{name_of(source)} has no column {' or '.join(titles)}. "
                "It should be DGIdb's tab-separated file of that name: download it again."
            )
    names = table["gene"].dropna().unique().tolist()
    table["gene"] = table["gene"].map(dict(zip(names, approved(names), strict=True))).astype("str")
    if table["gene"].isna().all():
        raise InputError(f"{name_of(source)} names no known gene. Download it again.")
    return table.dropna(subset="gene")
