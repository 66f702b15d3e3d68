"""Estimate the cancer cells' expression from that of the tissue.

In activations, with everything learnt from simulated tumours::

    cancer cells  x = W h + u            a few factors of cell state, and each gene's own part
    tissue        y = d × x + B z + e    diluted, plus a few factors of infiltrate and each gene's own noise

All terms are taken to be normal, so the mean of ``x`` given the measured genes of ``y`` is one linear solve. A gene
that the infiltrate swamps is thereby inferred from the others. Being a mean, the estimate is only as far from the
average line as the evidence warrants, which keeps probabilities calibrated.
"""

from functools import lru_cache

import numpy as np

from biovnn_core.common.threads import CORES, share_out
from biovnn_core.data.ranks import percentiles, to_levels
from biovnn_core.model.corrections.mixtures import KINDS, Mixer
from biovnn_core.model.corrections.training_lines import TrainingLines, factors
from biovnn_core.reference import markers

MIXTURES, SHARES = 2000, (0.15, 0.85)
STATE_FACTORS, INFILTRATE_FACTORS = 120, 30
# Real infiltrates vary more than simulated ones, and real cancer cells are further from lines.
INFILTRATE_DEVIATION, CONFIDENCE = 3.0, 0.9
STAND_INS, CEILING_FACTOR, CEILING_TPM = 40, 1.0, 1.0
MOST_DILUTION = 3.0
RAISED_ACTIVATION = 0.3
# So many fit in the processor's cache.
ROWS_AT_ONCE = 4


class Purifier:
    """Takes the infiltrate out of samples.

    Attributes
    ----------
    infiltrate_genes
        A mask of the genes that stroma and immune cells raise.
    """

    def __init__(self, lines: TrainingLines) -> None:
        self._lines = lines
        mixer = Mixer(lines, slice(None))
        hosts, _, mixtures = mixer.tumours(MIXTURES, *SHARES)
        parts = np.array_split(mixtures, MIXTURES // ROWS_AT_ONCE)
        mixed = np.vstack([*share_out(lambda some: lines.activate(to_levels(percentiles(some))), parts, CORES)])
        pure = lines.activate(lines.levels)[hosts]
        self._pure_mean, self._mixed_mean = pure.mean(axis=0), mixed.mean(axis=0)
        pure -= self._pure_mean
        mixed -= self._mixed_mean
        dilution = ((pure * mixed).sum(axis=0) / (np.square(pure).sum(axis=0) + 1e-6)).clip(0, 1.5)
        # A line is diluted several times, but counts once.
        self._state, own = factors(pure[: len(set(hosts))], STATE_FACTORS)
        infiltrate, noise = factors(mixed - dilution * pure, INFILTRATE_FACTORS)
        self._loadings = np.hstack([dilution[:, None] * self._state, INFILTRATE_DEVIATION * infiltrate])
        self._variance = dilution**2 * own + noise
        self._own_gain = dilution * own / self._variance
        self._solver = lru_cache(maxsize=2)(self._solve)

        is_marker = lines.genes.isin(markers.INFILTRATE)
        highest = np.max([mixer.cells(kind, STAND_INS).mean(axis=0) for kind in KINDS], axis=0)
        self._ceiling = np.where(is_marker, np.inf, CEILING_FACTOR * highest + CEILING_TPM)
        self.infiltrate_genes = is_marker | (self._mixed_mean - self._pure_mean > RAISED_ACTIVATION)

    def purify(self, levels: np.ndarray) -> np.ndarray:
        """The activations of one sample's cancer cells. An unmeasured gene stays NaN."""
        observed = self._lines.activate(levels)
        centred = observed - self._mixed_mean
        measured = ~np.isnan(levels)
        hidden = self._solver(measured.tobytes()) @ centred[measured]
        estimate = self._pure_mean + self._state @ hidden[: self._state.shape[1]]
        estimate += self._own_gain * (centred - self._loadings @ hidden)
        # Dilution hides only so much: what is silent in the tissue is silent in its cancer cells.
        estimate = np.minimum(estimate, self._lines.activate(np.log2(MOST_DILUTION * (np.exp2(levels) - 1) + 1)))
        # A normal model doubts outliers. But a level that no infiltrate reaches (amplified ERBB2) is the cancer's.
        trust = (1 - self._ceiling / np.exp2(levels)).clip(0, 1)
        return CONFIDENCE * (estimate + trust * (observed - estimate))

    def _solve(self, pattern: bytes) -> np.ndarray:
        """The matrix that takes these measured genes to the mean of ``h`` and ``z``."""
        measured = np.frombuffer(pattern, bool)
        loadings = self._loadings[measured].astype(float)
        weighted = loadings.T / self._variance[measured]
        return (np.linalg.inv(weighted @ loadings + np.eye(len(weighted))) @ weighted).astype(np.float32)
