"""Gene sets arranged under one root."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from biovnn_core.common.errors import InputError

ROOT = "root"


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Pathways, their genes and their children, keyed by id. Make one with :meth:`build`.

    Every mapping lists children before their parents, with the root last. A pathway's genes include
    those of its descendants, and a pathway can have several parents.
    """

    names: dict[str, str]
    genes: dict[str, frozenset[str]]
    children: dict[str, tuple[str, ...]]

    @classmethod
    def build(
        cls,
        genes: Mapping[str, Iterable[str]],
        relations: Iterable[tuple[str, str]] = (),
        names: Mapping[str, str] | None = None,
    ) -> Hierarchy:
        """Join gene sets by (parent, child) relations, and put those without a parent under the root.

        Relations that name a pathway absent from ``genes`` are ignored.
        """
        below: dict[str, set[str]] = {pathway: set() for pathway in sorted(genes) if pathway != ROOT}
        for parent, child in relations:
            if parent in below and child in below:
                below[parent].add(child)
        below[ROOT] = set(below).difference(*below.values())
        children = {pathway: tuple(sorted(found)) for pathway, found in below.items()}
        try:
            order = list(TopologicalSorter(children).static_order())
        except CycleError as error:
            cycle = " → ".join(reversed(error.args[1]))
            raise InputError(f"The hierarchy has a cycle: {cycle}. Remove one of these relations.") from None
        whole: dict[str, frozenset[str]] = {}
        for pathway in order:
            whole[pathway] = frozenset(genes.get(pathway, ())).union(*map(whole.__getitem__, children[pathway]))
        names = {**(names or {}), ROOT: "All pathways"}
        return cls(
            {pathway: names.get(pathway, pathway) for pathway in order},
            whole,
            {pathway: children[pathway] for pathway in order},
        )

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def ids(self) -> list[str]:
        """Pathway ids, children first. Every per-pathway array follows this order."""
        return list(self.names)

    @cached_property
    def position(self) -> dict[str, int]:
        """Each pathway's place in :attr:`ids`."""
        return {pathway: index for index, pathway in enumerate(self.names)}

    @cached_property
    def relations(self) -> list[tuple[str, str]]:
        """All (parent, child) edges, the root's included."""
        return [(parent, child) for parent, children in self.children.items() for child in children]

    @cached_property
    def parents(self) -> dict[str, list[str]]:
        """Each pathway's parents; only the root has none."""
        parents: dict[str, list[str]] = {pathway: [] for pathway in self.names}
        for parent, child in self.relations:
            parents[child].append(parent)
        return parents

    @cached_property
    def level(self) -> dict[str, int]:
        """The longest way down to a leaf; leaves are level 0."""
        level: dict[str, int] = {}
        for pathway, children in self.children.items():
            level[pathway] = 1 + max((level[child] for child in children), default=-1)
        return level

    @cached_property
    def depth(self) -> dict[str, int]:
        """The shortest way up to the root, which has depth 0."""
        depth: dict[str, int] = {}
        for pathway in reversed(self.names):
            depth[pathway] = 1 + min((depth[parent] for parent in self.parents[pathway]), default=-1)
        return depth

    @cached_property
    def direct_genes(self) -> dict[str, frozenset[str]]:
        """The genes of each pathway that none of its children holds."""
        return {
            pathway: self.genes[pathway].difference(*map(self.genes.__getitem__, children))
            for pathway, children in self.children.items()
        }

    @cached_property
    def _pathways_by_gene(self) -> dict[str, list[str]]:
        pathways = defaultdict(list)
        for pathway in sorted(self.names, key=lambda pathway: len(self.genes[pathway])):
            for gene in self.genes[pathway]:
                pathways[gene].append(pathway)
        return dict(pathways)

    def pathways_of(self, gene: str) -> list[str]:
        """The pathways that hold a gene, smallest first, ending with the root."""
        return self._pathways_by_gene.get(gene, [])

    def keep(self, pathways: Iterable[str]) -> Hierarchy:
        """The hierarchy of these pathways alone. A dropped child's genes stay in its parents."""
        return Hierarchy.build({pathway: self.genes[pathway] for pathway in pathways}, self.relations, self.names)
