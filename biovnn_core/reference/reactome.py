"""Reactome's files, and gene sets from elsewhere in the same formats."""

import re
from collections.abc import Collection, Iterator

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.io.sources import Source, name_of, read_text
from biovnn_core.io.tables import read_rows
from biovnn_core.reference.genes import EMBEDDED, Match, approved, identify
from biovnn_core.reference.hierarchy import ROOT, Hierarchy

HUMAN = "R-HSA-"
RELATIONS = EMBEDDED / "ReactomePathwaysRelation.txt.gz"
# Between releases, a few of the top pathways gain a parent.
MOST_ORPHANS = 10
REACTION = ["gene", "reaction_id", "reaction"]
_REACTOME_ID = re.compile(r"R-[A-Z]{3}-\d+")
_ONTOLOGY_ID = re.compile(r"\b[A-Z]{2,5}:\d{5,}\b")
# Genes of influenza and Candida whose names were once human symbols.
_PATHOGENS = {"NP", "PA", "SSA1", "SSA2"}


def is_reactome(gene_sets: Source) -> bool:
    """Whether a GMT's sets carry Reactome's ids."""
    return any(_key_and_title(*row[:2])[0].startswith(HUMAN) for row in _rows(gene_sets, holding=HUMAN) if len(row) > 1)


def read_hierarchy(gene_sets: Source, *, relations: Source | None, names: Source | None) -> Hierarchy:
    """Read a GMT, with its (parent, child) relations and Reactome's list of pathways where there are any."""
    members, titles = _read_gmt(gene_sets)
    if names is not None:
        listed = {row[0]: row[1] for row in _rows(names, holding=HUMAN) if len(row) > 1}
        titles = listed | titles
    edges = [] if relations is None else _read_relations(relations, titles)
    if relations is not None and relations != RELATIONS:
        _refuse_incomplete(name_of(relations), edges, members)
    # A parent may have no line in the GMT; its genes are those of its children.
    nodes = dict.fromkeys((node for edge in edges for node in edge), frozenset[str]()) | members
    whole = Hierarchy.build(nodes, edges, titles)
    return whole.keep(node for node, genes in whole.genes.items() if genes)


def read_reactions(source: Source) -> pd.DataFrame:
    """The human rows of NCBI2ReactomeReactions.txt, as ``gene``, ``reaction_id`` and ``reaction``."""
    rows = [row for row in _rows(source, holding=HUMAN, most=4) if len(row) > 3 and row[0].isdigit()]
    if not rows:
        raise InputError(
            f"{name_of(source)} has no human reactions. It should be Reactome's NCBI2ReactomeReactions.txt: "
            "download it again."
        )
    table = pd.DataFrame([(row[0], row[1], row[3]) for row in rows], columns=REACTION)
    ids = table["gene"].unique().tolist()
    table["gene"] = table["gene"].map(dict(zip(ids, approved(ids), strict=True))).astype("str")
    return table.dropna().drop_duplicates(["gene", "reaction_id"], ignore_index=True)


def _rows(source: Source, *, holding: str = "", most: int | None = None) -> Iterator[list[str]]:
    for line in read_text(source):
        if holding in line and not line.startswith("#"):
            # Spreadsheets quote a name that has a comma.
            yield [cell.strip().strip('"') for cell in line.split("\t")[:most]]


def _read_gmt(source: Source) -> tuple[dict[str, frozenset[str]], dict[str, str]]:
    members: dict[str, frozenset[str]] = {}
    titles: dict[str, str] = {}
    symbols: dict[tuple[str, bool], str | None] = {}
    for row in _rows(source):
        if len(row) < 2 or not row[0]:
            continue
        key, title = _key_and_title(row[0], row[1])
        if _REACTOME_ID.fullmatch(key) and not key.startswith(HUMAN):
            continue
        strict = key.startswith(HUMAN)
        for name in row[2:]:
            if (name, strict) not in symbols:
                symbols[name, strict] = _human_symbol(name) if strict else identify(name)[0]
        genes = frozenset(symbol for name in row[2:] if (symbol := symbols[name, strict]))
        if members.setdefault(key, genes) != genes:
            raise InputError(f"{name_of(source)} has two different gene sets called {key!r}. Rename one.")
        titles[key] = title
    if not any(members.values()):
        raise InputError(
            f"{name_of(source)} has no sets of known human genes. A GMT has a set on each line: "
            "its name, an id or description, then its genes, with tabs between them."
        )
    return members, titles


def _key_and_title(first: str, second: str) -> tuple[str, str]:
    """Ids are stable and unique where names are not, and publishers put them in different places."""
    for pattern in (_REACTOME_ID, _ONTOLOGY_ID):
        if pattern.fullmatch(second):
            return second, first
        if pattern.fullmatch(first):
            return first, second if second and "://" not in second else first
        if found := pattern.search(first):
            return found[0], first.replace(found[0], "").replace("()", "").strip(" %")
    # The hierarchy keeps this id for its own root.
    return (f"{ROOT} set" if first == ROOT else first), first


def _human_symbol(name: str) -> str | None:
    """Reactome lists pathogens' genes too: HIV's tat and influenza's PB1 are not TAT and PBRM1."""
    symbol, match = identify(name)
    has_human_case = name.replace("orf", "").isupper() or name.isdigit() or name == symbol
    return symbol if match <= Match.PREVIOUS and has_human_case and name not in _PATHOGENS else None


def _read_relations(source: Source, titles: dict[str, str]) -> list[tuple[str, str]]:
    rows, _ = read_rows(source)
    if len(rows) > 1 and len(rows[-1]) < 2 <= len(rows[-2]) and any(key.startswith(rows[-1][0]) for key in titles):
        raise InputError(f"{name_of(source)} is cut off: its last row has no child. Export or download it again.")
    pairs = [(row[0], row[1]) for row in rows if len(row) > 1 and row[0] and row[1]]
    if pairs and "child" in pairs[0][0].lower() and "parent" in pairs[0][1].lower():
        pairs = [(parent, child) for child, parent in pairs]
    # A relation may give a set's name where the GMT has an id too.
    keys = {title: key for key, title in titles.items()} | {key: key for key in titles}
    edges = [(keys.get(parent, parent), keys.get(child, child)) for parent, child in pairs]
    if not any(child in titles for _, child in edges):
        raise InputError(
            f"{name_of(source)} names none of the gene sets as a child. Each line needs a parent's id and "
            "a child's id, as the GMT spells them."
        )
    return edges


def _refuse_incomplete(file: str, edges: list[tuple[str, str]], sets: Collection[str]) -> None:
    """A file that is cut at the end of a row looks whole, but the embedded relations show what it lacks."""
    orphans = {child for parent, child in _rows(RELATIONS) if parent in sets and child in sets}
    orphans.difference_update(child for _, child in edges)
    if len(orphans) > MOST_ORPHANS:
        raise InputError(
            f"{file} is cut off or from another release: it gives no parent to {len(orphans):,} Reactome pathways "
            f"that have one, such as {min(orphans)}. Download it again, or leave it out to use the embedded relations."
        )
