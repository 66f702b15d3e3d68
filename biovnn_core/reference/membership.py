"""Gene sets as a matrix."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import scipy


def membership(sets: Sequence[Collection[str]], genes: Sequence[str]) -> scipy.sparse.csr_array:
    """Sets × genes, 1 where a set holds a gene. A gene may have several columns."""
    columns_of = defaultdict(list)
    for index, gene in enumerate(genes):
        columns_of[gene].append(index)
    rows = [sorted(index for gene in members for index in columns_of.get(gene, ())) for members in sets]
    starts = np.cumsum([0, *map(len, rows)])
    columns = np.array([index for row in rows for index in row], dtype=np.int64)
    return scipy.sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(sets), len(genes)))
