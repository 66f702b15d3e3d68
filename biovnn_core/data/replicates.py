"""Find lines whose expression is so alike that one gives the other away: replicates, subclones and mix-ups."""

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from biovnn_core.data.ranks import percentiles
from biovnn_core.numerics.ridge import Precision, centre

# Tissue makes unrelated lines correlate too, so what many lines share is damped first. Among DepMap's lines, the
# pairs that pass this are mostly those of one patient; noise of half a gene's standard deviation leaves about 0.6.
LEAST_SIMILARITY, DAMPING = 0.5, 2.0
MOST_GENES = 6000


def replicate_sets(expression: pd.DataFrame) -> np.ndarray:
    """A number for each line, which near-identical lines share."""
    scores = centre(torch.from_numpy(percentiles(expression.to_numpy()[:, :: 1 + expression.shape[1] // MOST_GENES])))
    scores /= scores.norm(dim=0).clamp(min=1e-6)
    scores /= scores.norm(dim=1, keepdim=True).clamp(min=1e-6)
    # With C for the correlations, this is (C + DAMPING)⁻¹ C.
    damped = Precision(scores @ scores.T, DAMPING).matrix.mul_(-DAMPING)
    size = damped.diagonal().add_(1).clamp(min=1e-6).sqrt()
    # With few genes, unrelated lines correlate by chance.
    least = np.clip(5 / scores.shape[1] ** 0.5, LEAST_SIMILARITY, 0.99)
    is_alike = damped.div_(size).div_(size[:, None]) > least
    return connected_components(sparse.csr_array(is_alike.numpy()), directed=False)[1]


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
