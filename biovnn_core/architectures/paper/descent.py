"""Train the paper's network or its dense control on one split of the lines."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from biovnn_core.architectures.base import Task
from biovnn_core.architectures.paper.pairs import Batch, Learner, PairNetwork
from biovnn_core.architectures.paper.ranger import Ranger
from biovnn_core.common.errors import InputError
from biovnn_core.common.files import replace_file
from biovnn_core.common.progress import Epoch
from biovnn_core.common.settings import Settings

# Calibration must never reverse or erase the network's ranking.
LEAST_SLOPE = 0.01


def fit(network: PairNetwork, task: Task) -> list[Epoch]:
    """Train on a task's lines, less those of its inner fold, which decide when to stop."""
    training, stopping = task.rows[task.inner < 0], task.rows[task.inner == 0]
    inputs, labels = task.screened.inputs, task.screened.calls
    return fit_by_descent(
        network,
        inputs[training],
        labels[training],
        inputs[stopping],
        labels[stopping],
        settings=task.settings,
        seed=task.seed,
        checkpoint=task.checkpoint,
        on_epoch=task.on_epoch,
    )


def fit_by_descent(
    network: PairNetwork,
    expression: Tensor,
    labels: Tensor,
    validation_expression: Tensor,
    validation_labels: Tensor,
    *,
    settings: Settings,
    seed: int,
    checkpoint: Path | None,
    on_epoch: Callable[[Epoch], None],
) -> list[Epoch]:
    """Initialise a network, train it to its early stop, restore its best epoch and calibrate it.

    Parameters
    ----------
    expression, validation_expression
        Lines × features, unscaled, on the network's device.
    labels, validation_labels
        Calls of 0 and 1, lines × targets, with NaN where missing.
    checkpoint
        A file that is replaced after each epoch. If it exists, training goes on from it.
    on_epoch
        Called for each epoch, those in the checkpoint included.

    Returns
    -------
    list of Epoch
        The history. Both losses are the last head's class-weighted cross-entropy.
    """
    negative_weight = _negative_weight(labels)
    training = labelled_pairs(labels, negative_weight=negative_weight)
    validation = labelled_pairs(validation_labels, negative_weight=negative_weight)
    if not len(validation.labels):
        raise InputError("The lines set aside for early stopping have no labels. Add more screened lines.")

    def validation_logits() -> Tensor:
        return network.logits(validation_expression)[validation.lines, validation.targets]

    network.initialise(expression, _generator(seed, 0, expression.device))
    optimiser = Ranger(network.parameters(), learning_rate=network.learning_rate)
    current = network.state_dict()
    best = {name: tensor.clone() for name, tensor in current.items()}
    state = {
        f"{group}.{name}": tensor
        for group, tensors in (("current", current), ("best", best), ("optimiser", optimiser.state))
        for name, tensor in tensors.items()
    }
    history = _resume(checkpoint, state) if checkpoint and checkpoint.exists() else []
    for epoch in history:
        on_epoch(epoch)

    learn = network.learner(expression)
    while not _finished(history, settings, network.least_epochs):
        started, number = time.perf_counter(), len(history) + 1
        generator = _generator(seed, number, expression.device)
        training_loss = _run_epoch(learn, optimiser, training, settings.batch_size, generator)
        validation_loss = float(validation.loss(validation_logits()))
        if not math.isfinite(training_loss + validation_loss):
            raise InputError(f"The loss was not finite in epoch {number}. Look for infinite or huge expression values.")
        seconds = time.perf_counter() - started
        history.append(Epoch(number, training_loss, validation_loss, len(training.labels), seconds))
        if _best_epoch(history) == number:
            for name, tensor in current.items():
                best[name].copy_(tensor)
        if checkpoint:
            _save(checkpoint, state, history)
        on_epoch(history[-1])

    network.zero_grad()
    network.load_state_dict(best)
    network.calibration.copy_(platt_scaling(validation_logits(), validation.labels == 1))
    return history


def platt_scaling(logits: Tensor, dependent: Tensor) -> Tensor:
    """The positive slope and the intercept that turn logits into the likeliest log-odds."""
    from scipy.optimize import minimize
    from scipy.special import expit

    values, classes = logits.double().cpu().numpy(), dependent.cpu().numpy()
    # Platt's softened labels keep the fit finite when the classes separate, or one is absent.
    goal = np.where(classes, 1 - 1 / (classes.sum() + 2), 1 / ((~classes).sum() + 2))
    centre = values.mean()
    values = values - centre

    def loss_and_gradient(line: np.ndarray) -> tuple[float, np.ndarray]:
        odds = line[0] * values + line[1]
        error = expit(odds) - goal
        return (np.logaddexp(0, odds) - goal * odds).sum(), np.array([(error * values).sum(), error.sum()])

    bounds = [(LEAST_SLOPE, None), (None, None)]
    slope, intercept = minimize(loss_and_gradient, [1.0, 0.0], jac=True, method="L-BFGS-B", bounds=bounds).x
    return logits.new_tensor([slope, intercept - slope * centre])


def _negative_weight(labels: Tensor) -> float:
    dependent, others = int((labels == 1).sum()), int((labels == 0).sum())
    if not dependent or not others:
        raise InputError(
            f"The training lines have {dependent} dependent and {others} nondependent labels, and both kinds "
            "are needed. Choose other targets or add lines."
        )
    return dependent / others


def labelled_pairs(labels: Tensor, *, negative_weight: float) -> Batch:
    """Every pair that has a label. A dependent one has weight 1."""
    lines, targets = (~labels.isnan()).nonzero(as_tuple=True)
    known = labels[lines, targets]
    return Batch(lines, targets, known, torch.where(known == 1, 1.0, negative_weight))


def _generator(seed: int, epoch: int, device: torch.device) -> torch.Generator:
    # A stream for each epoch means that a checkpoint needs no random state, and resumes on any device.
    return torch.Generator(device).manual_seed(int(np.random.SeedSequence([seed, epoch]).generate_state(1)[0]))


def _run_epoch(learn: Learner, optimiser: Ranger, pairs: Batch, batch_size: int, generator: torch.Generator) -> float:
    count = len(pairs.labels)
    order = torch.randperm(count, generator=generator, device=generator.device)
    total = pairs.labels.new_zeros(())
    # BatchNorm needs two pairs, so a last pair on its own joins the batch before it.
    for positions in order.tensor_split(list(range(batch_size, count - 1, batch_size))):
        total.add_(learn(pairs.take(positions), generator), alpha=len(positions))
        optimiser.step()
    return float(total) / count


def _best_epoch(history: list[Epoch]) -> int:
    return min(history, key=lambda epoch: epoch.validation_loss).epoch


def _finished(history: list[Epoch], settings: Settings, least_epochs: int) -> bool:
    done = len(history)
    return done >= settings.max_epochs or (done >= least_epochs and done - _best_epoch(history) >= settings.patience)


def _save(checkpoint: Path, state: dict[str, Tensor], history: list[Epoch]) -> None:
    # Written straight from the tensors: as bytes, the dense control's state would take a gigabyte more.
    replace_file(checkpoint, save(state, metadata={"history": json.dumps([*map(asdict, history)])}))


def _resume(checkpoint: Path, state: dict[str, Tensor]) -> list[Epoch]:
    try:
        with safe_open(checkpoint, "pt") as file:
            for name, tensor in state.items():
                if (saved := file.get_tensor(name)).shape != tensor.shape:
                    raise SafetensorError(f"{name} has the shape of another network")
                tensor.copy_(saved)
            return [Epoch(**epoch) for epoch in json.loads(file.metadata()["history"])]
    except SafetensorError as error:
        raise InputError(f"Cannot resume from {checkpoint} ({error}). Delete it to start afresh.") from None
