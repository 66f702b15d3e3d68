"""Simulated tumours: training lines diluted with stand-ins for stroma and immune cells.

A stand-in is the training line most like that kind of cell, found by markers and not by metadata. Half of the time
its markers are raised to the level of real cells, since no line is a macrophage or a vessel. Where a cohort has no
such line, another line stands in, always with the markers raised.
"""

from typing import NamedTuple

import numpy as np

from biovnn_core.model.corrections.training_lines import TrainingLines
from biovnn_core.reference import markers

MARKER_LEVEL = 6.0
STAND_IN_LEVEL = 3.5
FEWEST_STAND_INS = 5


class _Kind(NamedTuple):
    """A kind of cell: its Dirichlet weight in the infiltrate, its markers, and those that choose its stand-ins."""

    weight: float
    raised: list[str]
    chosen_by: list[str]
    blood: bool


KINDS = [
    _Kind(1.5, markers.FIBROBLAST, markers.FIBROBLAST, blood=False),
    _Kind(0.5, markers.ENDOTHELIAL, markers.ENDOTHELIAL, blood=False),
    _Kind(0.5, markers.LEUKOCYTE + markers.T_CELL, markers.LEUKOCYTE, blood=True),
    _Kind(0.5, markers.LEUKOCYTE + markers.B_CELL, markers.LEUKOCYTE, blood=True),
    _Kind(0.7, markers.LEUKOCYTE + markers.MYELOID, markers.MYELOID, blood=True),
]
# Any line at all stands in for the normal cells of the organ.
OTHER_CELLS = 0.3


class Mixer:
    """Draws cells and mixtures, as TPM of some of the model's genes (``columns``). The same ones on every run."""

    def __init__(self, lines: TrainingLines, columns: np.ndarray | slice) -> None:
        self._lines, self._genes = lines, lines.genes[columns]
        self._tpm = np.exp2(lines.levels[:, columns]) - 1
        self._random = np.random.default_rng(0)
        self._blood = lines.score(markers.LEUKOCYTE) > np.maximum(lines.score(markers.ADHERENT), 2)
        self._solid = np.flatnonzero(~self._blood | self._blood.all())

    def cells(self, kind: _Kind, count: int) -> np.ndarray:
        """Pure cells of one kind."""
        pool, real = self._stand_ins(kind)
        cells = self._tpm[self._random.choice(pool, count)]
        if not real:
            cells[:, self._genes.isin(markers.EPITHELIAL + (markers.ADHERENT if kind.blood else []))] *= 0.01
        raised = np.ix_(self._random.random(count) < (0.5 if real else 1), self._genes.isin(kind.raised))
        cells[raised] = np.maximum(cells[raised], np.exp2(self._random.normal(MARKER_LEVEL, 1, cells[raised].shape)))
        return cells

    def tumours(self, count: int, least: float, most: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The solid lines that were diluted, the infiltrate's share of each mixture, and the mixtures."""
        hosts = np.resize(self._random.permutation(self._solid), count)
        shares = self._random.uniform(least, most, count).astype(np.float32)
        parts = self._random.dirichlet([OTHER_CELLS, *(kind.weight for kind in KINDS)], count).astype(np.float32)
        parts *= shares[:, None]
        mixtures = self._tpm[hosts] * (1 - shares[:, None])
        mixtures += self._tpm[self._random.choice(self._solid, count)] * parts[:, [0]]
        for place, kind in enumerate(KINDS, 1):
            mixtures += self.cells(kind, count) * parts[:, [place]]
        return hosts, shares, mixtures

    def _stand_ins(self, kind: _Kind) -> tuple[np.ndarray, bool]:
        """The lines that stand in for a kind of cell, and whether they are anything like it."""
        score = self._lines.score(kind.chosen_by)
        alike = np.flatnonzero((self._blood == kind.blood) & (score > STAND_IN_LEVEL))
        if len(alike) < FEWEST_STAND_INS:
            epithelial = self._lines.score(markers.EPITHELIAL)[self._solid]
            return self._solid[epithelial <= np.quantile(epithelial, 0.25)], False
        if kind.chosen_by is markers.LEUKOCYTE:
            return alike, True
        return alike[np.argsort(-score[alike])][: max(len(score) // 40, FEWEST_STAND_INS)], True
