"""Check each sample, and correct what is found. A cell line in the training unit comes out untouched."""

from dataclasses import dataclass
from threading import Lock
from typing import NamedTuple

import numpy as np

from biovnn_core.data.ranks import from_levels, to_levels
from biovnn_core.model.corrections.detection import Detector
from biovnn_core.model.corrections.distance import Distance
from biovnn_core.model.corrections.length import SLOPE_OF_COUNTS, LengthBias
from biovnn_core.model.corrections.purification import Purifier
from biovnn_core.model.corrections.training_lines import TrainingLines

# Most of a gene's noise averages out over the genes of a prediction. Set on lines with noise added, and on arrays.
NOISE_POWER = 0.3


@dataclass(frozen=True)
class Overrule:
    """What the user knows about all the samples. None leaves it to be found in each.

    Attributes
    ----------
    tissue
        Whether they hold stroma and immune cells.
    length_bias
        Whether their values grow with gene length, as counts do.
    shrink
        Whether to be less confident about samples that lie further from the training lines than those do.
    """

    tissue: bool | None = None
    length_bias: bool | None = None
    shrink: bool = True


class Finding(NamedTuple):
    """What was found in one sample, or taken on the user's word.

    Attributes
    ----------
    length_slope
        The trend with log length that was removed; 0 for none.
    infiltrate
        The estimated share of stroma and immune cells: 0 unless it is ``tissue``, NaN with too few markers to tell.
    confidence
        The factor on its distance from the average line: under 1 for another platform.
    unlike
        Whether it is foreign to all human expression, as noise is.
    """

    length_slope: float
    tissue: bool
    infiltrate: float
    confidence: float
    unlike: bool

    @property
    def changes(self) -> bool:
        """Whether the sample is predicted from anything but its own ranks."""
        return self.tissue or self.length_slope != 0 or self.confidence < 1


class Corrector:
    """The corrections for one model's genes. All is derived from its lines' percentiles, the same on every run."""

    def __init__(self, genes: list[str], training: np.ndarray) -> None:
        self._lines = lines = TrainingLines(genes, training)
        self._length, self._detector, self._distance = LengthBias(lines), Detector(lines), Distance(lines)
        self._purifier: Purifier | None = None
        self._fitting = Lock()

    @property
    def purifier(self) -> Purifier:
        """Fitted only once there is tissue to purify."""
        with self._fitting:
            self._purifier = self._purifier or Purifier(self._lines)
        return self._purifier

    def correct(self, sample: np.ndarray, overrule: Overrule) -> tuple[np.ndarray, Finding]:
        """One sample's percentiles as those of its cancer cells in the training unit, and what was found."""
        levels = to_levels(sample)
        unlike = self._distance.is_foreign(levels)
        slope = 0.0 if unlike or overrule.length_bias is False else self._length.slope(levels)
        if overrule.length_bias and not slope:
            slope = SLOPE_OF_COUNTS
        if slope:
            levels = self._length.remove(levels, slope)
        found, share = self._detector.examine(levels)
        tissue = found and not unlike if overrule.tissue is None else overrule.tissue
        confidence = 1.0
        if overrule.shrink and unlike:
            confidence = 0.0
        elif overrule.shrink and not tissue:
            confidence = max(self._distance.noise(levels), 1.0) ** -NOISE_POWER
        if tissue:
            levels = self._lines.deactivate(self.purifier.purify(levels))
        if confidence < 1:
            levels = self._lines.deactivate(confidence * self._lines.activate(levels))
        infiltrate = share if tissue or np.isnan(share) else 0.0
        return from_levels(levels), Finding(slope, tissue, infiltrate, confidence, unlike)
