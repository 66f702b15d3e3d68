"""The candidate causes, and where to look first for a target's, before any label is seen."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from biovnn_core.architectures.additive.evidence import WIDTHS
from biovnn_core.architectures.additive.wiring import ancestry
from biovnn_core.architectures.base import OUTSIDE, Blueprint
from biovnn_core.reference.hierarchy import ROOT
from biovnn_core.reference.membership import membership

# Prior odds against "no cause", each shared among the candidates that it covers.
ANY_GENE, OWN_GENE, FAMILY, NEIGHBOURS = 0.15, 0.3, 0.3, 0.1
ANY_PATHWAY, OWN_PATHWAYS = 0.15, 0.1
ANY_LINEAGE = 0.3
# What each step up the hierarchy leaves of the odds of a pathway that holds the target.
PARENT_SHARE = 0.5
# Of two pathways with the same measured genes, the lower and smaller one is named.
LEVEL_SHARE, SIZE_POWER = 0.85, -0.2
FEWEST_GENES, LARGEST_NEIGHBOURHOOD = 4, 100
# What follows a family's stem in its symbols: CDK4, VPS4A, ATP6V1C1, LDHA, DDX3Y.
MEMBER_SUFFIX = re.compile(r"(?<=\d)[A-Z]{1,2}\d*$|\d+$|(?<=[A-Z]{3})[AB]$")


@dataclass(frozen=True)
class Priors:
    """The candidates are the features, then ``pathways``, which are positions in the hierarchy.

    Attributes
    ----------
    members
        Each candidate pathway's features, its descendants' included, then -1.
    common, particular
        The odds that all targets share, and targets × candidates of odds to add.
    """

    pathways: Tensor
    members: Tensor
    common: np.ndarray
    particular: sparse.csr_array

    def log_odds(self, targets: slice) -> Tensor:
        """Some targets × candidates."""
        return torch.from_numpy(self.particular[targets].toarray() + self.common).log_()


@lru_cache(maxsize=1)
def prior_odds(blueprint: Blueprint) -> Priors:
    """Favour a target's own genes, their likely paralogues, their small pathways' genes, and their pathways."""
    hierarchy, genes, targets = blueprint.hierarchy, blueprint.genes, blueprint.target_genes
    holds = membership(list(hierarchy.genes.values()), genes)
    sizes = np.diff(holds.indptr)
    is_pathway = ~np.isin(hierarchy.ids, [ROOT, OUTSIDE])
    pathways = np.flatnonzero(is_pathway & (sizes >= FEWEST_GENES) & (sizes <= WIDTHS[-1]))
    members = np.full((len(pathways), WIDTHS[-1]), -1)
    members[np.arange(WIDTHS[-1]) < sizes[pathways, None]] = holds[pathways].indices

    whole_sizes = np.array([len(held) for held in hierarchy.genes.values()]).clip(min=1)
    specific = (whole_sizes**SIZE_POWER * LEVEL_SHARE ** np.array(list(hierarchy.level.values())))[pathways]
    common = np.r_[np.full(len(genes), ANY_GENE / len(genes)), ANY_PATHWAY * specific / specific.sum()]

    behind = sorted(frozenset().union(*targets))
    acts_on = membership(targets, behind)
    is_small = is_pathway & (whole_sizes <= LARGEST_NEIGHBOURHOOD)
    closeness = sparse.diags_array(np.where(is_small, whole_sizes**-2.0, 0))
    neighbours = acts_on @ membership(list(hierarchy.genes.values()), behind).T @ closeness @ holds
    on_genes = (
        OWN_GENE * _shared(membership(targets, genes))
        + FAMILY * _shared(acts_on @ _families(behind, genes))
        + NEIGHBOURS * _shared(neighbours)
    )
    own_pathways = (
        acts_on @ membership(list(hierarchy.direct_genes.values()), behind).T @ ancestry(hierarchy, PARENT_SHARE)
    )
    particular = sparse.hstack([on_genes, OWN_PATHWAYS * _shared(own_pathways[:, pathways])], "csr", np.float32)
    return Priors(torch.from_numpy(pathways), torch.from_numpy(members), common.astype(np.float32), particular)


def _families(targets: list[str], genes: list[str]) -> sparse.csr_array:
    """Targets × genes: 1 for the other genes with the same stem, which are mostly paralogues."""
    families = pd.Series(genes).groupby([MEMBER_SUFFIX.sub("", gene) for gene in genes]).agg(set).to_dict()
    return membership([families.get(MEMBER_SUFFIX.sub("", gene), set()) - {gene} for gene in targets], genes)


def _shared(matrix: sparse.sparray) -> sparse.csr_array:
    return sparse.diags_array(1 / np.maximum(matrix.sum(axis=1), 1e-12)) @ matrix
