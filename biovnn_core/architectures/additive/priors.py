"""Where to look first for a target's biomarkers, before any label is seen."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import sparse

from biovnn_core.architectures.base import Blueprint
from biovnn_core.reference.membership import membership

# Prior odds against "no focused effect", each shared among the genes or pathways that it covers.
ANY_GENE, OWN_GENE, FAMILY, NEIGHBOURS = 0.1, 0.3, 0.3, 0.1
ANY_PATHWAY, OWN_PATHWAYS = 0.1, 0.1
LARGEST_NEIGHBOURHOOD = 100
# What follows a family's stem in its symbols: CDK4, VPS4A, ATP6V1C1, LDHA.
MEMBER_SUFFIX = re.compile(r"(?<=\d)[A-Z]{1,2}\d*$|\d+$|(?<=[A-Z]{3})[AB]$")


@dataclass(frozen=True)
class Priors:
    """Odds added to the flat ones for each target: targets × features, and targets × pathways."""

    genes: sparse.csr_array
    pathways: sparse.csr_array


@lru_cache(maxsize=1)
def prior_odds(blueprint: Blueprint) -> Priors:
    """Favour the target itself, its likely paralogues, its small pathways' genes, and its pathways."""
    features, targets = blueprint.genes, blueprint.targets
    own = membership(blueprint.target_genes, features)
    families = pd.Series(features).groupby([MEMBER_SUFFIX.sub("", gene) for gene in features]).agg(set).to_dict()
    family = membership([families.get(MEMBER_SUFFIX.sub("", gene), set()) - {gene} for gene in targets], features)
    small = [genes for genes in blueprint.hierarchy.genes.values() if 0 < len(genes) <= LARGEST_NEIGHBOURHOOD]
    closeness = sparse.diags_array(np.array([len(genes) ** -2.0 for genes in small]), shape=(len(small),) * 2)
    neighbours = membership(small, targets).T @ closeness @ membership(small, features)
    holds = membership(list(blueprint.hierarchy.direct_genes.values()), targets).T
    return Priors(
        (OWN_GENE * own + FAMILY * _shared(family) + NEIGHBOURS * _shared(neighbours)).astype(np.float32).tocsr(),
        (OWN_PATHWAYS * _shared(holds)).astype(np.float32).tocsr(),
    )


def _shared(matrix: sparse.sparray) -> sparse.csr_array:
    return sparse.diags_array(1 / np.maximum(matrix.sum(axis=1), 1e-12)) @ matrix
