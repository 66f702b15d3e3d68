"""What a model's pathways hold."""

import numpy as np
import pandas as pd
import scipy

from biovnn_core.architectures.base import OUTSIDE
from biovnn_core.explain.cache import cached
from biovnn_core.model.model import Model
from biovnn_core.reference.membership import membership


@cached
def members(model: Model) -> scipy.sparse.csr_array:
    """Pathways × features: 1 where a pathway or one of its descendants holds a feature's gene."""
    return membership(list(model.hierarchy.genes.values()), model.blueprint.genes)


def own_genes(model: Model, target: str) -> frozenset[str]:
    """A knock-out's gene, or a drug's known targets."""
    return model.measured.genes_behind(model.find_target(target))


def own_pathways(model: Model, gene: str) -> list[str]:
    """The pathways that hold a gene or any of a drug's targets, smallest first. The genes in no pathway are none."""
    hierarchy = model.hierarchy
    held = [hierarchy.pathways_of(each) for each in sorted(own_genes(model, gene))]
    pathways = dict.fromkeys(pathway for found in held if OUTSIDE not in found for pathway in found)
    return sorted(pathways, key=lambda pathway: len(hierarchy.genes[pathway]))


def pathway_table(model: Model, gene: str) -> pd.DataFrame:
    """By pathway: ``name``, how many measured ``genes`` it has, its ``depth``, and if it is the gene's ``own``."""
    hierarchy = model.hierarchy
    table = pd.DataFrame({"name": list(hierarchy.names.values())}, pd.Index(hierarchy.ids, name="pathway_id"))
    return table.assign(
        genes=np.diff(members(model).indptr),
        depth=[hierarchy.depth[pathway] for pathway in hierarchy.ids],
        own=table.index.isin(own_pathways(model, gene)),
    )
