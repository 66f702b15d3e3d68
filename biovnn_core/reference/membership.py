"""Gene sets as a matrix."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy import sparse


def membership(sets: Sequence[Collection[str]], genes: Sequence[str]) -> sparse.csr_array:
    """Sets × genes, 1 where a set holds a gene."""
    column = {gene: index for index, gene in enumerate(genes)}
    rows = [sorted(column[gene] for gene in members if gene in column) for members in sets]
    starts = np.cumsum([0, *map(len, rows)])
    columns = np.array([index for row in rows for index in row], dtype=np.int64)
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(sets), len(genes)))
