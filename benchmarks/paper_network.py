"""Time the paper's network beside a module for each pathway, on real data.

Training includes building each batch and the optimiser's step. Each side runs in a process of its own, so
that its peak memory is its own.
"""

import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from benchmarks.cohorts import load
from biovnn_core.architectures.base import Blueprint
from biovnn_core.architectures.paper.descent import labelled_pairs
from biovnn_core.architectures.paper.network import PaperNetwork
from biovnn_core.architectures.paper.pairs import Batch
from biovnn_core.architectures.paper.ranger import Ranger
from biovnn_core.common.settings import Settings
from biovnn_core.training.selection import select
from tests.oracle import Oracle

SETTINGS = Settings(architecture="paper", targets="druggable")


class Problem(NamedTuple):
    """A cohort's screened lines, as lines × features and lines × targets."""

    blueprint: Blueprint
    expression: Tensor
    labels: Tensor


def read_problem(data: Path) -> Problem:
    """The main cohort with the druggable targets."""
    cohort = load(data)
    blueprint = select(cohort, SETTINGS)
    labels = cohort.dependency.calls[blueprint.targets]
    expression = cohort.expression.loc[labels.index, blueprint.genes]
    return Problem(blueprint, *(torch.tensor(table.to_numpy("float32")) for table in (expression, labels)))


def median_seconds(work: Callable[[], object], device: str, repeats: int) -> float:
    """The median time of some work, after one run to warm up."""
    times = []
    for _ in range(1 + repeats):
        started = time.perf_counter()
        work()
        if device != "cpu":
            torch.cuda.synchronize(device)
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def time_side(problem: Problem, device: str, side: str) -> dict[str, float]:
    """Pairs per second and peak memory of ``ours`` or the ``oracle``."""
    expression, generator = problem.expression.to(device), torch.Generator(device).manual_seed(0)
    network = PaperNetwork(problem.blueprint, SETTINGS).to(device)
    network.initialise(expression, generator)
    pairs = labelled_pairs(problem.labels.to(device), negative_weight=1.0)
    targets = len(problem.blueprint.targets)
    if side == "ours":
        learn, parameters, predict = network.learner(expression), network.parameters(), network.log_odds
        # A fifth of the lines is what one fold predicts.
        lines, repeats = expression[::5], 24
    else:
        oracle = Oracle(network, SETTINGS)
        parameters, predict = oracle.parameters(), oracle.logits
        lines, repeats = expression[: max(1, round(SETTINGS.batch_size / targets))], 3

        def learn(batch: Batch, generator: torch.Generator) -> Tensor:
            return oracle.learn(expression, batch, lambda _, outputs: torch.nn.functional.dropout(outputs))

    optimiser = Ranger(parameters, learning_rate=network.learning_rate)

    def step() -> None:
        positions = torch.randint(len(pairs.labels), (SETTINGS.batch_size,), generator=generator, device=device)
        learn(pairs.take(positions), generator)
        optimiser.step()

    results = {
        "training_pairs_per_second": SETTINGS.batch_size / median_seconds(step, device, repeats),
        "prediction_pairs_per_second": len(lines) * targets / median_seconds(lambda: predict(lines), device, 15),
        "peak_megabytes": _peak_bytes(device) / 1e6,
    }
    return {f"{side}_{name}": value for name, value in results.items()}


def measure(data: Path, device: str) -> dict[str, float]:
    """The network's size, and both sides' speed and peak memory (the GPU's, on a GPU)."""
    problem = read_problem(data)
    results: dict[str, float] = {
        "pathways": len(problem.blueprint.hierarchy),
        "targets": len(problem.blueprint.targets),
        "parameters": PaperNetwork(problem.blueprint, SETTINGS).parameter_count(),
    }
    for side in ("ours", "oracle"):
        # A forked server is small, whereas a spawned process would inherit this one's peak memory.
        with ProcessPoolExecutor(1, get_context("forkserver")) as process:
            results |= process.submit(time_side, problem, device, side).result()
    for work in ("training", "prediction"):
        rate = f"{work}_pairs_per_second"
        results[f"{work}_speedup"] = results[f"ours_{rate}"] / results[f"oracle_{rate}"]
    return results


def _peak_bytes(device: str) -> int:
    if device != "cpu":
        return torch.cuda.max_memory_allocated(device)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
