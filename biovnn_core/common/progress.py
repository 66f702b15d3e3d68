"""What a run says about itself while it works."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Epoch:
    """One finished pass over a fold's training pairs, counted from 1. Losses are means per pair."""

    epoch: int
    training_loss: float
    validation_loss: float
    pairs: int
    seconds: float


@dataclass(frozen=True)
class Progress:
    """The current step in words, the share of the run that is done, the epoch if one just ended, and any remarks."""

    step: str
    done: float
    fold: int | None = None
    epoch: Epoch | None = None
    notes: tuple[str, ...] = ()


OnProgress = Callable[[Progress], object]


def quiet(progress: Progress) -> None:
    """Report nothing."""
