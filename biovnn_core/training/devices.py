"""Where training runs."""

from collections.abc import Callable
from typing import TypeVar

import torch

from biovnn_core.common.errors import InputError
from biovnn_core.common.progress import OnProgress

Result = TypeVar("Result")


def choose_device(name: str) -> torch.device:
    """The device with this name; ``auto`` is CUDA where there is one, else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    known = ["cpu", *["cuda"] * torch.cuda.is_available(), *(f"cuda:{n}" for n in range(torch.cuda.device_count()))]
    if name not in known:
        raise InputError(f"There is no device {name!r} here. Choose auto, {', '.join(known)}.")
    return torch.device(name)


def on_device(name: str, work: Callable[[torch.device], Result], progress: OnProgress) -> Result:
    """Do some work on the device with this name."""
    return work(choose_device(name))
