"""The knowledge that a model is built on: pathways, reactions and drugs."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.io.folders import find_file
from biovnn_core.io.sources import Source, Upload, name_of
from biovnn_core.reference import dgidb, reactome
from biovnn_core.reference.genes import EMBEDDED
from biovnn_core.reference.hierarchy import ROOT, Hierarchy

_GENE_SETS = (r"ReactomePathways\.gmt", r".*\.gmt")


@dataclass(frozen=True, eq=False)
class Reference:
    """Pathways, reactions and drugs, all by approved symbol.

    Attributes
    ----------
    hierarchy
        The gene sets under one root.
    reactions
        ``gene``, ``reaction_id`` and ``reaction``; empty without Reactome's reactions.
    drugs
        ``gene``, ``drug``, and where DGIdb says, ``approved``, ``interaction`` and ``score``; empty without DGIdb.
    druggable
        The genes with a DGIdb category and an interaction; None unless both files were there.
    files
        The files that were read. Uploads are not among them.
    notes
        What the user should know about them, as sentences.
    """

    hierarchy: Hierarchy
    reactions: pd.DataFrame
    drugs: pd.DataFrame
    druggable: frozenset[str] | None
    files: list[Path]
    notes: list[str] = field(default_factory=list)


def read_reference(
    folder: str | Path | None = None, *, gene_sets: Source | None = None, relations: Source | None = None
) -> Reference:
    """Read Reactome and DGIdb. The embedded Reactome serves where no gene sets are given.

    Parameters
    ----------
    folder
        Files under their publishers' names, plain or compressed.
    gene_sets
        Any GMT, in place of the folder's.
    relations
        A parent and a child on each line, in place of the folder's.
    """

    def find(*patterns: str) -> Path | None:
        return None if folder is None else find_file(folder, *patterns)

    reactions = find(r"NCBI2ReactomeReactions\.txt")
    interactions, categories = find(r"interactions\.tsv"), find(r"categories\.tsv")
    if folder is not None and not (reactions or interactions or find(*_GENE_SETS)):
        raise InputError(
            f"{folder} holds no reference files. It should hold ReactomePathways.gmt or another GMT, "
            "NCBI2ReactomeReactions.txt, or DGIdb's interactions.tsv and categories.tsv."
        )
    own_sets = gene_sets or find(*_GENE_SETS)
    sets = own_sets or EMBEDDED / "ReactomePathways.gmt.gz"
    names = None
    if reactome.is_reactome(sets):
        # Without relations Reactome would be flat, so the embedded ones stand in; its ids are stable.
        names = (own_sets and find(r"ReactomePathways\.txt")) or EMBEDDED / "ReactomePathways.txt.gz"
        relations = relations or (own_sets and find(r"ReactomePathwaysRelation\.txt")) or reactome.RELATIONS
    elif gene_sets is None:
        relations = relations or find(r"(?!Reactome).*relations?\.(txt|tsv|csv)")
    hierarchy = reactome.read_hierarchy(sets, relations=relations, names=names)
    notes = []
    if relations and (top := len(hierarchy.children[ROOT])) > len(hierarchy) / 2:
        notes.append(
            f"{name_of(relations)} gives no parent to {top:,} of the {len(hierarchy) - 1:,} gene sets, so the "
            "hierarchy is nearly flat. Check that it is whole and belongs with the GMT."
        )
    drugs = dgidb.as_interactions(pd.DataFrame())
    druggable = None
    if interactions:
        drugs, claims = dgidb.read_interactions(interactions)
        druggable = dgidb.read_categories(categories, claims).intersection(claims.values()) if categories else None
    read = [sets, relations, names, reactions, interactions, interactions and categories]
    return Reference(
        hierarchy,
        reactome.read_reactions(reactions) if reactions else pd.DataFrame(columns=reactome.REACTION, dtype="str"),
        drugs,
        druggable,
        [Path(file).expanduser() for file in read if file and not isinstance(file, Upload)],
        notes,
    )
