"""Find lines whose expression is so alike that one gives the other away: replicates, subclones and mix-ups."""

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components

from biovnn_core.data.ranks import percentiles

# Tissue makes unrelated lines correlate too, so what many lines share is damped first. Among DepMap's lines, the
# pairs that pass this are mostly those of one patient; noise of half a gene's standard deviation leaves about 0.6.
LEAST_SIMILARITY, DAMPING = 0.5, 2.0
MOST_GENES = 6000


def replicate_sets(expression: pd.DataFrame) -> np.ndarray:
    """A number for each line, which near-identical lines share."""
    scores = percentiles(expression.to_numpy()[:, :: 1 + expression.shape[1] // MOST_GENES])
    scores = np.nan_to_num(scores - pd.DataFrame(scores).mean().to_numpy())
    scores /= np.linalg.norm(scores, axis=0).clip(min=1e-6)
    scores /= np.linalg.norm(scores, axis=1, keepdims=True).clip(min=1e-6)
    correlation = scores @ scores.T
    damped = linalg.solve(correlation + DAMPING * np.eye(len(scores), dtype=np.float32), correlation, assume_a="pos")
    size = np.sqrt(damped.diagonal().clip(min=1e-12))
    # With few genes, unrelated lines correlate by chance.
    least = np.clip(5 / scores.shape[1] ** 0.5, LEAST_SIMILARITY, 0.99)
    return connected_components(sparse.csr_array(damped / size / size[:, None] > least), directed=False)[1]


def related_sets(replicates: np.ndarray, patients: pd.Series) -> np.ndarray:
    """A number for each line, shared by lines that are joined through replicates or patients."""
    patient = pd.factorize(patients)[0]
    known = patient >= 0
    # A graph of replicate sets and patients, with an edge for each line that has both.
    size = 2 * len(replicates)
    edges = sparse.coo_array(
        (np.ones(known.sum()), (replicates[known], len(replicates) + patient[known])), (size, size)
    )
    return connected_components(edges, directed=False)[1][replicates]
