"""A gene's drugs, and searching among genes and drugs."""

from collections.abc import Sequence

import pandas as pd

from biovnn_core.data.drug_names import drugs_named
from biovnn_core.data.headers import plain
from biovnn_core.explain.cache import cached
from biovnn_core.explain.screen import find_screened
from biovnn_core.model.gene_drugs import FOLLOWS
from biovnn_core.model.model import Model
from biovnn_core.reference.genes import approved


def gene_drugs(model: Model, target: str) -> pd.DataFrame:
    """A gene's drugs, or a screened drug's genes, best first.

    Returns
    -------
    DataFrame
        ``gene``, ``drug`` and ``kind``: the drug's response follows the gene's dependency (by ``r`` over ``lines``, at
        ``q``); it is a direct inhibitor (by DGIdb's ``interaction``, ``score`` and ``approved``); it was screened
        against the gene (``known_target``); or DGIdb only lists it, and its place says little.

    Examples
    --------
    >>> gene_drugs(model, "MDM2")["drug"].iloc[0]
    'Nutlin-3a (-)'
    """
    target, table = find_screened(model, target), model.gene_drugs
    if target in model.measured.drugs:
        return table[table["drug"] == target].sort_values(["kind", "r"], ascending=[True, False], ignore_index=True)
    return table[table["gene"] == target].reset_index(drop=True)


def one_screen(model: Model, table: pd.DataFrame, *, drugs: bool) -> pd.DataFrame:
    """The rows of the genes, or of the ``drugs``. A table that has only one of the two is kept whole."""
    rows = table[table.index.isin(model.measured.drugs) == drugs]
    return rows if len(rows) else table


def search_targets(model: Model, words: Sequence[str]) -> list[str]:
    """The targets that some words find, best first.

    First come those that a word names; then a named drug's targets and a named gene's drugs; then those with a word
    in their name; then the genes of a drug that has a word in its name.
    """
    pairs, (names, drug_names) = model.gene_drugs, _plain_names(model)
    genes = [gene for gene in approved(words) if gene]
    drugs = [drug for found in drugs_named(words, drug_names.index).values() for drug in found]
    wanted = "|".join(filter(None, map(plain, words)))
    if not wanted:
        return []
    acting = pairs[pairs["known_target"] | (pairs["kind"] != FOLLOWS)]
    acting = acting.sort_values("known_target", ascending=False, kind="stable")
    # MET is part of a hundred drugs' names, whose targets have nothing to do with it.
    parts = [plain(word) for word in words if word.upper() not in genes and plain(word)]
    partly = drug_names.index[drug_names.str.contains("|".join(parts))] if parts else []
    found = [
        *(word for word in map(str.upper, words) if word in genes),
        *drugs,
        *genes,
        *acting.loc[acting["drug"].isin(drugs), "gene"],
        *acting.loc[acting["gene"].isin(genes) & acting["known_target"], "drug"],
        *names.index[names.str.contains(wanted)],
        *acting.loc[acting["drug"].isin(partly), "gene"],
        *pairs.loc[pairs["drug"].isin(drugs), "gene"],
    ]
    return [target for target in dict.fromkeys(found) if target in names.index]


@cached
def _plain_names(model: Model) -> tuple[pd.Series, pd.Series]:
    """The targets, the best predicted first, and all drugs, each without case and punctuation."""
    targets = model.targets.sort_values("auroc_low", ascending=False).index
    drugs = {*model.measured.drugs, *model.gene_drugs["drug"].unique()}
    return pd.Series(targets.map(plain), targets), pd.Series({drug: plain(drug) for drug in sorted(drugs)}, dtype="str")
