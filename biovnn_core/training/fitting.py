"""Fit one network per fold, keeping enough on disk to go on after a kill."""

import json
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from biovnn_core.architectures.base import Block, Blueprint, Network, Screened, Task
from biovnn_core.architectures.registry import ARCHITECTURES
from biovnn_core.common.files import replace_file
from biovnn_core.common.progress import Epoch, OnProgress, Progress
from biovnn_core.common.settings import Settings
from biovnn_core.common.threads import CORES, share_out
from biovnn_core.training.devices import CPU
from biovnn_core.training.splits import assign_folds

# Early stopping cannot be foreseen, so the time left assumes this many epochs until a fold has finished.
USUAL_EPOCHS = 55
FITTING_SHARE = 0.9
# A fit takes about four times its inputs' memory. Those that run at once have at most this many bytes of inputs.
INPUTS_AT_ONCE = 600 * 10**6


@dataclass(frozen=True)
class Fitted:
    """A network on the CPU, where it was fitted, its epochs if it has any, and the pairs and time that it took."""

    network: Network
    device: str
    history: list[Epoch]
    pairs: int
    seconds: float


@dataclass(frozen=True, eq=False)
class Fitter:
    """The screened lines with their metadata and folds. ``checkpoints`` belongs to this very data and settings."""

    blueprint: Blueprint
    settings: Settings
    screened: Screened
    blocks: list[Block]
    lines: pd.DataFrame
    folds: np.ndarray
    checkpoints: Path | None
    progress: OnProgress

    def fit_all(self, device: torch.device) -> list[Fitted]:
        """Each fold's network and, if the architecture refits, one more on all lines."""
        screened, folds = self.screened.to(device), self.settings.folds
        architecture = ARCHITECTURES[self.settings.architecture]
        steps = [f"Fold {number + 1} of {folds}" for number in range(folds)] + [
            "Refit on all lines"
        ] * architecture.refits
        fitted: list[Fitted] = []

        def fit(number: int) -> Fitted:
            expected = min(self.settings.max_epochs, fmean([len(done.history) for done in fitted] or [USUAL_EPOCHS]))
            return self._fit(number, screened, partial(self._report_epoch, steps[number], number, len(steps), expected))

        self._drop_damaged_checkpoints()
        most = INPUTS_AT_ONCE // screened.inputs.nbytes if architecture.folds_side_by_side and device == CPU else 1
        with closing(share_out(fit, range(len(steps)), max(1, min(most, CORES, len(steps))))) as results:
            for number, step in enumerate(steps):
                self.progress(Progress(step, FITTING_SHARE * number / len(steps)))
                fitted.append(next(results))
        return fitted

    def _drop_damaged_checkpoints(self) -> None:
        for path in sorted(self.checkpoints.glob("*.safetensors")) if self.checkpoints else []:
            try:
                with safe_open(path, "pt"):
                    pass
            except SafetensorError:
                path.unlink()
                note = f"The checkpoint {path.name} was damaged, so its work is done again."
                self.progress(Progress("Checking the checkpoints", 0.0, notes=(note,)))

    def _fit(self, number: int, screened: Screened, on_epoch: Callable[[Epoch], None]) -> Fitted:
        architecture, device = ARCHITECTURES[self.settings.architecture], screened.inputs.device
        build = partial(architecture.network.build, self.blueprint, self.settings)
        finished = self.checkpoints / f"network-{number}.safetensors" if self.checkpoints else None
        if finished and finished.exists():
            fitted = _read(finished, build(self.screened.inputs))
            for epoch in fitted.history:
                on_epoch(epoch)
            return fitted

        seed = int(np.random.SeedSequence([self.settings.seed, number]).generate_state(1)[0])
        training = np.flatnonzero(self.folds != number)
        inner = assign_folds(self.lines.iloc[training], folds=architecture.inner_folds, seed=seed)
        rows, inner_folds = (torch.from_numpy(array).to(device) for array in (training, inner))
        unfinished = finished.with_stem(f"network-{number}-epoch") if finished else None
        network, started = build(screened.inputs).to(device), time.perf_counter()
        history = architecture.fit(
            network, Task(screened, self.blocks, rows, inner_folds, self.settings, seed, unfinished, on_epoch)
        )
        pairs = sum(epoch.pairs for epoch in history) or int((~screened.calls[rows].isnan()).sum())
        seconds = sum(epoch.seconds for epoch in history) or time.perf_counter() - started

        # Whatever the device, a model is kept and used on the CPU.
        fitted = Fitted(build(self.screened.inputs), device.type, history, pairs, seconds)
        fitted.network.load_state_dict(network.state_dict())
        if finished:
            about = {"device": device.type, "history": [*map(asdict, history)], "pairs": pairs, "seconds": seconds}
            replace_file(finished, save(fitted.network.state_dict(), metadata={"about": json.dumps(about)}))
        return fitted

    def _report_epoch(self, step: str, number: int, count: int, expected: float, epoch: Epoch) -> None:
        done = (number + epoch.epoch / max(expected, epoch.epoch + 1)) / count
        self.progress(Progress(f"{step}, epoch {epoch.epoch}", FITTING_SHARE * done, number, epoch))


def _read(checkpoint: Path, network: Network) -> Fitted:
    with safe_open(checkpoint, "pt") as file:
        network.load_state_dict({name: file.get_tensor(name) for name in network.state_dict()})
        about = json.loads(file.metadata()["about"])
    return Fitted(network, **about | {"history": [Epoch(**epoch) for epoch in about["history"]]})
