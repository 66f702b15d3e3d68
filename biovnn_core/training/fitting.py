"""Fit one network per fold, keeping enough on disk to go on after a kill."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load, save
from torch import Tensor

from biovnn_core.architectures.additive.fitting import INNER_FOLDS, fit_additive
from biovnn_core.architectures.additive.network import AdditiveNetwork
from biovnn_core.architectures.additive.priors import Priors, priors
from biovnn_core.architectures.base import Blueprint, Network
from biovnn_core.architectures.paper.descent import fit_by_descent
from biovnn_core.architectures.paper.pairs import PairNetwork
from biovnn_core.architectures.registry import build_network
from biovnn_core.common.errors import InputError
from biovnn_core.common.files import replace_file
from biovnn_core.common.progress import Epoch
from biovnn_core.common.settings import Settings
from biovnn_core.training.splits import assign_folds


def choose_device(name: str) -> torch.device:
    """The device with this name; ``auto`` is CUDA where there is one, else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    known = ["cpu", *["cuda"] * torch.cuda.is_available(), *(f"cuda:{n}" for n in range(torch.cuda.device_count()))]
    if name not in known:
        raise InputError(f"There is no device {name!r} here. Choose auto, {', '.join(known)}.")
    return torch.device(name)


@dataclass(frozen=True)
class Fit:
    """A fitted network, with the pairs that fitting went through and the time that it took."""

    network: Network
    history: list[Epoch]
    pairs: int
    seconds: float


@dataclass(frozen=True, eq=False)
class Fitter:
    """The screened lines on a device, and how to fit a network on some of them.

    Attributes
    ----------
    inputs, labels, screens
        Screened lines × features, × targets, and × all screened genes.
    checkpoints
        A folder that belongs to this very data and these settings, or None.
    """

    blueprint: Blueprint
    settings: Settings
    lines: pd.DataFrame
    checkpoints: Path | None
    inputs: Tensor
    labels: Tensor
    screens: Tensor

    def fit(self, number: int, training: np.ndarray, on_epoch: Callable[[Epoch], None]) -> Fit:
        """Fit the run's ``number``-th network on the lines at these positions."""
        device = self.inputs.device
        network = build_network(self.blueprint, self.settings, self.inputs).to(device)
        seed = int(np.random.SeedSequence([self.settings.seed, number]).generate_state(1)[0])
        checkpoint = self.checkpoints / f"network-{number}.safetensors" if self.checkpoints else None
        parts = INNER_FOLDS if isinstance(network, AdditiveNetwork) else 1
        inner = torch.from_numpy(assign_folds(self.lines.iloc[training], folds=parts, seed=seed)).to(device)
        rows = torch.from_numpy(training).to(device)
        if isinstance(network, AdditiveNetwork):
            return self._solve(network, rows, inner, checkpoint)
        assert isinstance(network, PairNetwork)
        fitting, stopping = rows[inner < 0], rows[inner == 0]
        history = fit_by_descent(
            network,
            self.inputs[fitting],
            self.labels[fitting],
            self.inputs[stopping],
            self.labels[stopping],
            settings=self.settings,
            seed=seed,
            checkpoint=checkpoint,
            on_epoch=on_epoch,
        )
        return Fit(network, history, sum(epoch.pairs for epoch in history), sum(epoch.seconds for epoch in history))

    @cached_property
    def _priors(self) -> Priors:
        return priors(self.blueprint)

    def _solve(self, network: AdditiveNetwork, rows: Tensor, inner: Tensor, checkpoint: Path | None) -> Fit:
        if checkpoint and checkpoint.exists():
            state = load(checkpoint.read_bytes())
            seconds = float(state.pop("seconds"))
            network.load_state_dict(state)
        else:
            started = time.perf_counter()
            fit_additive(network, self.labels, self.screens, rows, inner, self._priors)
            seconds = time.perf_counter() - started
            if checkpoint:
                replace_file(checkpoint, save({**network.state_dict(), "seconds": torch.tensor(seconds)}))
        return Fit(network, [], int((~self.labels[rows].isnan()).sum()), seconds)
