"""The lines that a model was made from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from biovnn_core.data.features import Measurements
from biovnn_core.data.outcomes import Outcome

HELD_OUT, SEEN, UNSCREENED, NEW = "Held out", "Seen in training", "Unscreened", "New sample"


@dataclass(frozen=True, eq=False)
class Dataset:
    """What was measured in each line.

    Attributes
    ----------
    lines
        Metadata by line id, the screened lines first. All tables by line follow this order.
    folds
        For each screened line, the fold that held it out, or -1.
    measurements
        Every line's values as they were given, those that are no features included.
    screen
        The screened lines' dependency on every screened gene, of which ``targets`` are predicted.
    """

    lines: pd.DataFrame
    folds: np.ndarray
    measurements: Measurements
    screen: Outcome
    targets: list[str]

    @cached_property
    def outcome(self) -> Outcome:
        """The screen of the targets."""
        return self.screen.take(targets=self.targets)

    @cached_property
    def status(self) -> pd.Series:
        """Whether each line's prediction is held out, seen in training, or of an unscreened line."""
        status = pd.Series(UNSCREENED, self.lines.index)
        status.iloc[: len(self.folds)] = np.where(self.folds >= 0, HELD_OUT, SEEN)
        return status
