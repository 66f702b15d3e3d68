"""The candidate causes, and where to look first for a target's, before any label is seen."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from biovnn_core.architectures.additive.sets import WIDTHS
from biovnn_core.architectures.additive.wiring import ancestry
from biovnn_core.architectures.base import OUTSIDE, Blueprint
from biovnn_core.data.features import COPY_NUMBER, EXPRESSION, MUTATION, TRAIT
from biovnn_core.numerics.scratch import Scratch
from biovnn_core.reference.hierarchy import ROOT
from biovnn_core.reference.membership import membership

# Prior odds against "no cause", each shared among the candidates that it covers.
# For each kind of feature: any at all, a target's own gene's, its family's, and its small pathways' genes'.
FEATURE_ODDS = {
    EXPRESSION: (0.25, 0.3, 0.3, 0.1),
    MUTATION: (0.1, 0.3, 0.1, 0.1),
    COPY_NUMBER: (0.05, 0.3, 0.2, 0.02),
    TRAIT: (0.05, 0, 0, 0),
}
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
    expressed
        How many of the features are expression.
    members
        Each candidate pathway's expression features, its descendants' included, then -1.
    common, particular
        The odds that all targets share, and targets × candidates of odds to add.
    """

    expressed: int
    pathways: Tensor
    members: Tensor
    common: np.ndarray
    particular: sparse.csr_array
    _scratch: Scratch = field(default_factory=Scratch, init=False)

    def of(self, targets: np.ndarray) -> Priors:
        """The same for some targets."""
        return replace(self, particular=self.particular[targets])

    def log_odds(self, targets: Tensor) -> Tensor:
        """Candidates × some targets, on their device. It holds until the next call."""
        added = self.particular[targets.cpu().numpy()].tocoo()
        common, rows, columns, odds = (
            torch.as_tensor(array, device=targets.device) for array in (self.common, added.col, added.row, added.data)
        )
        log_odds = self._scratch.table(len(common), len(targets), like=common).copy_(common.log()[:, None])
        return log_odds.index_put_((rows, columns), (common[rows] + odds).log())


@lru_cache(maxsize=1)
def prior_odds(blueprint: Blueprint) -> Priors:
    """Favour a target's own genes, their likely paralogues, their small pathways' genes, and their pathways."""
    hierarchy, targets = blueprint.hierarchy, blueprint.target_genes
    holds = membership(list(hierarchy.genes.values()), blueprint.genes[: blueprint.expressed])
    sizes = np.diff(holds.indptr)
    is_pathway = ~np.isin(hierarchy.ids, [ROOT, OUTSIDE])
    pathways = np.flatnonzero(is_pathway & (sizes >= FEWEST_GENES) & (sizes <= WIDTHS[-1]))
    members = np.full((len(pathways), WIDTHS[-1]), -1)
    members[np.arange(WIDTHS[-1]) < sizes[pathways, None]] = holds[pathways].indices

    whole_sizes = np.array([len(held) for held in hierarchy.genes.values()]).clip(min=1)
    specific = (whole_sizes**SIZE_POWER * LEVEL_SHARE ** np.array(list(hierarchy.level.values())))[pathways]

    behind = sorted(frozenset().union(*targets))
    acts_on = membership(targets, behind)
    is_small = is_pathway & (whole_sizes <= LARGEST_NEIGHBOURHOOD)
    small = [held for held, kept in zip(hierarchy.genes.values(), is_small, strict=True) if kept]
    closeness = (
        acts_on
        @ membership(small, behind).T
        @ sparse.diags_array(whole_sizes[is_small] ** -2.0, shape=(len(small),) * 2)
    )
    flat, on_features = [], []
    for kind, features in groupby(blueprint.features, lambda feature: feature.kind):
        genes, (anywhere, own, family, neighbours) = [feature.name for feature in features], FEATURE_ODDS[kind]
        flat.append(np.full(len(genes), anywhere / len(genes)))
        on_features.append(
            own * _shared(membership(targets, genes))
            + family * _shared(acts_on @ _families(behind, genes))
            + neighbours * _shared(closeness @ membership(small, genes))
        )
    common = np.concatenate([*flat, ANY_PATHWAY * specific / specific.sum()])
    own_pathways = (
        acts_on @ membership(list(hierarchy.direct_genes.values()), behind).T @ ancestry(hierarchy, PARENT_SHARE)
    )
    particular = sparse.hstack([*on_features, OWN_PATHWAYS * _shared(own_pathways[:, pathways])], "csr", np.float32)
    return Priors(
        blueprint.expressed,
        torch.from_numpy(pathways),
        torch.from_numpy(members),
        common.astype(np.float32),
        particular,
    )


def _families(targets: list[str], genes: list[str]) -> sparse.csr_array:
    """Targets × genes: 1 for the other genes with the same stem, which are mostly paralogues."""
    families = pd.Series(genes).groupby([MEMBER_SUFFIX.sub("", gene) for gene in genes]).agg(set).to_dict()
    return membership([families.get(MEMBER_SUFFIX.sub("", gene), set()) - {gene} for gene in targets], genes)


def _shared(matrix: sparse.sparray) -> sparse.csr_array:
    return sparse.diags_array(1 / np.maximum(matrix.sum(axis=1), 1e-12)) @ matrix
