"""Where training runs."""

import shutil
import warnings
from collections.abc import Callable

import torch

from biovnn_core.common.errors import InputError
from biovnn_core.common.progress import OnProgress, Progress, quiet

CPU = torch.device("cpu")


def device_names() -> list[str]:
    """What can be asked for on this machine."""
    if not torch.cuda.is_available():
        return ["auto", "cpu"]
    return ["auto", "cpu", "cuda", *(f"cuda:{number}" for number in range(torch.cuda.device_count()))]


def choose_device(name: str, progress: OnProgress = quiet) -> torch.device:
    """The device with this name. ``auto`` is the first GPU that works, else the CPU, with a note on why."""
    if name not in device_names():
        raise InputError(f"There is no device {name!r} here. Choose {', '.join(device_names())}. {_unseen()}".strip())
    if name == "cpu":
        return CPU
    reason = _unseen()
    for gpu in [gpu for gpu in device_names() if gpu.startswith("cuda:")] if name == "auto" else [name]:
        if not (fault := _fault_of(gpu)):
            return torch.device(gpu)
        reason = f"The GPU does not work with torch {torch.__version__} ({fault})."
    if reason:
        _give_up(name, reason, progress)
    return CPU


def on_device[Result](name: str, work: Callable[[torch.device], Result], progress: OnProgress) -> Result:
    """Do some work on the device with this name. Under ``auto``, what fails on a GPU is done again on the CPU."""
    device = choose_device(name, progress)
    if device == CPU:
        return work(CPU)
    try:
        return work(device)
    except RuntimeError as error:
        # A full GPU shows as OutOfMemoryError, but also as an error of the driver or of cuBLAS.
        reason = f"Training failed on the GPU ({_first_sentence(error)})."
    # Only here has the traceback let go of the tensors.
    torch.cuda.empty_cache()
    _give_up(name, reason, progress)
    return work(CPU)


def _fault_of(gpu: str) -> str | None:
    """Why a small computation fails on a GPU. Torch also lists cards that it has no kernels for."""
    try:
        with warnings.catch_warnings(action="ignore"):
            identity = torch.eye(8, device=gpu)
            total = torch.linalg.cholesky(4 * identity @ identity).sum().item()
    except Exception as error:  # Each of the driver, the libraries and torch's start-up has its own kind.
        return _first_sentence(error)
    return None if abs(total - 16) < 0.1 else "it gave a wrong result"


def _unseen() -> str:
    """Why torch lists no GPU although NVIDIA's driver is installed; empty where that is not so."""
    if torch.cuda.is_available() or not shutil.which("nvidia-smi"):
        return ""
    if torch.version.cuda is None:
        return "This build of torch cannot use a GPU; docs/install.md has the way to one that can."
    return f"Torch finds no GPU; this build needs a driver for CUDA {torch.version.cuda}."


def _give_up(name: str, reason: str, progress: OnProgress) -> None:
    """Say that the CPU takes over or, where a GPU was asked for by name, stop."""
    if name != "auto":
        raise InputError(f"{reason} Choose the device cpu or auto.")
    progress(Progress("Choosing the device", 0.0, notes=(f"{reason} The CPU is used.",)))


def _first_sentence(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].removesuffix(".")
