"""Drugs by the names that people type, and the genes that they are known to act on."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

import pandas as pd

from biovnn_core.common.errors import InputError, unknown
from biovnn_core.data.headers import plain
from biovnn_core.data.read_reports import count, some
from biovnn_core.io.numbers import to_text
from biovnn_core.io.sources import Source, name_of
from biovnn_core.io.tables import read_table, with_index
from biovnn_core.reference.genes import Match, find_gene, identify

# Best first, as `plain` spells them.
DRUG_TITLES = ["drugname", "drug", "drugs", "compoundname", "compound", "cpdname", "treatmentid", "treatment", "name"]
TARGET_TITLES = [
    *("targets", "target", "putativetarget", "targetgenes", "targetgene", "genetargets", "genetarget", "drugtargets"),
    *("genesymbolofproteintarget", "genes", "gene", "genename", "genesymbol", "symbol"),
]


def drug_stem(name: str) -> str:
    """A name without case, punctuation or what it has in brackets: "Nutlin-3a (-)" is "nutlin3a"."""
    return plain(re.sub(r"\([^()]*\)", "", name)) or plain(name)


_SPELLINGS: tuple[Callable[[str], str], ...] = (str.strip, lambda name: name.strip().casefold(), plain, drug_stem)


def drugs_named(names: Iterable[str], drugs: Collection[str]) -> dict[str, list[str]]:
    """For each name, the ``drugs`` that it fits by the most exact spelling that fits any."""
    found: dict[str, list[str]] = {name: [] for name in names}
    for spell in _SPELLINGS:
        index = defaultdict(list)
        for drug in drugs:
            index[spell(drug)].append(drug)
        # What is typed in brackets counts: "(-)-JQ1" is not "(+)-JQ1".
        typed = plain if spell is drug_stem else spell
        found = {name: known or index.get(typed(name), []) for name, known in found.items()}
    return found


def find_drug(name: str, drugs: Collection[str]) -> str | None:
    """The one of ``drugs`` that a name stands for, in any case and punctuation, or None."""
    found = drugs_named([name], drugs)[name]
    if len(found) > 1:
        raise InputError(f"{name!r} fits several drugs: {some(found)}. Give the whole name.")
    return found[0] if found else None


def find_gene_or_drug(name: str, among: Collection[str], drugs: Collection[str]) -> str:
    """The member of ``among`` that a name stands for: a symbol, else one of its ``drugs``, else an alias."""
    for typed in (name, name.strip().upper()):
        if typed in among:
            return typed
    if drug := find_drug(name, drugs):
        return drug
    if drugs and identify(name)[0] is None:
        raise unknown("gene or drug", name, among)
    return find_gene(name, among)


def apart_from_genes(name: str) -> str:
    """A drug's name as a target, which no gene's symbol may share."""
    return f"{name} (drug)" if identify(name) == (name.upper(), Match.CURRENT) else name


def titled(table: pd.DataFrame, titles: Iterable[str]) -> list[pd.Series]:
    """The columns that have one of these titles, in the order of the titles."""
    return [cells for title in titles for name, cells in table.items() if plain(str(name)) == title]


def target_genes(drugs: pd.Series, cells: pd.Series) -> tuple[dict[str, frozenset[str]], list[str]]:
    """Each drug's genes from cells such as "MEK1, MEK2", and the names in them that are no gene."""
    genes: dict[str, frozenset[str]] = defaultdict(frozenset)
    others: dict[str, None] = {}
    for drug, cell in dict.fromkeys(zip(drugs.tolist(), to_text(cells).tolist(), strict=True)):
        names = [name.strip() for name in re.split(r"[,;|/\n]", cell) if name.strip() not in ("", "NA")]
        for name in names:
            # The 2 of "AKT1/2" is no Entrez id.
            symbols = [None if name.isdigit() and not names[0].isdigit() else identify(name)[0]]
            if symbols == [None] and " " in name:
                symbols = [word if identify(word)[0] == word else None for word in name.split()]
            if all(symbols):
                genes[drug] |= set(filter(None, symbols))
            else:
                others[name] = None
    return dict(genes), list(others)


def read_drug_targets(
    source: Source | pd.DataFrame, drugs: Collection[str]
) -> tuple[dict[str, frozenset[str]], list[str]]:
    """The target genes of some ``drugs``, from a row for each drug or for each pair; and how the file was read."""
    file = "The table of drug targets" if isinstance(source, pd.DataFrame) else name_of(source)
    table = with_index(source) if isinstance(source, pd.DataFrame) else read_table(source)
    names, cells = titled(table, DRUG_TITLES), titled(table, TARGET_TITLES)
    if not (names and cells):
        if table.shape[1] != 2:
            raise InputError(f"{file} needs the columns drug and targets, with ; between a drug's genes.")
        # Two columns need no header, and a header that is taken for a row names no drug.
        names, cells = ([pd.Series([title, *column])] for title, column in table.items())
    given = to_text(names[0])
    fits = drugs_named(given.unique(), drugs)
    # A name without its dose or its screen stands for the drug at each.
    pairs = pd.DataFrame({"drug": given.map(fits), "cell": cells[0]}).explode("drug").dropna(subset="drug")
    if pairs.empty:
        raise InputError(
            f"{file} names none of the screen's drugs: it has {some(list(fits), most=2)}, and the screen has "
            f"{some(list(drugs), most=2)}. Put the drugs in a column headed drug."
        )
    genes, others = target_genes(pairs["drug"], pairs["cell"])
    if not genes:
        raise InputError(f"{file} names no known gene: it has {some(others, most=3)}. Give symbols such as BRAF.")
    notes = [f"{file} gives the target genes of {count(len(genes), 'drug')}."]
    if others:
        notes.append(f"Left out for being no gene: {some(others)}.")
    if absent := [name for name, found in fits.items() if not found]:
        notes.append(f"Not among the screen's drugs: {some(absent)}.")
    return genes, notes
