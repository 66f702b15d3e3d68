"""How genes feed the pathways that hold them directly, and pathways their parents."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import scipy
import torch
from torch import Tensor

from biovnn_core.architectures.base import Blueprint
from biovnn_core.reference.hierarchy import ROOT, Hierarchy
from biovnn_core.reference.membership import membership

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Wiring:
    """What all folds share. Pathways are positions in the hierarchy.

    Attributes
    ----------
    link_pathway, link_feature
        Both ends of each link from a gene into a pathway, sorted by pathway.
    unit_pathway
        A pathway has a unit for each thing that it receives: its links, then its children. A last one holds their sum,
        which it passes on. Without that one, a PCA of independent genes would show two of them and not the pathway.
    unit_links
        Units × links: the share of each link's value that arrives in a unit.
    """

    link_pathway: Tensor
    link_feature: Tensor
    unit_pathway: Tensor
    unit_links: csr_array

    def unit_weights(self, link_weights: Tensor, units: Tensor | None) -> csr_array:
        """Units × features: the weights with which some units, by default all, sum the activations."""
        links = scipy.sparse.csr_array(
            (link_weights.numpy(), self.link_feature.numpy(), np.arange(len(link_weights) + 1))
        )  # Every feature has a link.
        return (self.unit_links if units is None else self.unit_links[units.numpy()]) @ links

    def links_under(self, pathway: int) -> np.ndarray:
        """Whether each link leads into a pathway or one of its descendants."""
        return self.unit_links[[int(torch.searchsorted(self.unit_pathway, pathway, right=True)) - 1]].toarray()[0] > 0


@lru_cache(maxsize=4)
def wire(blueprint: Blueprint) -> Wiring:
    """The wiring of a hierarchy. A child with several parents sends each an equal share of its sum."""
    hierarchy = blueprint.hierarchy
    link_pathway, link_feature = membership(list(hierarchy.direct_genes.values()), blueprint.genes).nonzero()
    links = scipy.sparse.eye_array(len(link_pathway), format="csr", dtype=np.float32)
    edges = upward(hierarchy, 1.0)
    child, parent = edges.nonzero()
    sums = (ancestry(hierarchy, 1.0).T.tocsc()[:, link_pathway]).tocsr()
    unit_pathway = np.r_[link_pathway, parent, np.arange(len(hierarchy))]
    order = np.argsort(unit_pathway, kind="stable")
    received = scipy.sparse.diags_array(edges[child, parent]) @ sums[child]
    unit_links = scipy.sparse.vstack([links, received, sums], "csr", np.float32)[order]
    pathways, features, units = (
        torch.tensor(array).long() for array in (link_pathway, link_feature, unit_pathway[order])
    )
    return Wiring(pathways, features, units, unit_links)


def upward(hierarchy: Hierarchy, share: float) -> csr_array:
    """Children × parents: a share, divided equally among each child's parents."""
    parents = membership(list(hierarchy.parents.values()), hierarchy.ids)
    return (scipy.sparse.diags_array(share / parents.sum(axis=1).clip(min=1)) @ parents).tocsr()


def ancestry(hierarchy: Hierarchy, share: float) -> csr_array:
    """Pathways × pathways: how much of one reaches itself and each ancestor, if each step passes on a share."""
    step = upward(hierarchy, share)
    reached = total = scipy.sparse.eye_array(len(hierarchy), format="csr")
    for _ in range(hierarchy.level[ROOT]):
        reached = reached @ step
        total = total + reached
    return total
