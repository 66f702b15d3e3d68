"""From a cohort to an evaluated model."""

import hashlib
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
import torch

from biovnn_core.architectures.base import Blueprint
from biovnn_core.architectures.registry import build_network, network_inputs
from biovnn_core.common.progress import Epoch, OnProgress, Progress, quiet
from biovnn_core.common.settings import Settings
from biovnn_core.data.cohort import Cohort
from biovnn_core.data.outcomes import Dependency
from biovnn_core.evaluation import baselines
from biovnn_core.evaluation.report import Evaluation, evaluate
from biovnn_core.model.manifest import Manifest
from biovnn_core.model.model import Model, mean_probability
from biovnn_core.training.fitting import Fitter, choose_device
from biovnn_core.training.selection import select
from biovnn_core.training.splits import assign_folds

# Early stopping cannot be foreseen, so the time left assumes this many epochs until a fold has finished.
USUAL_EPOCHS = 55
FITTING_SHARE = 0.9


def train(
    cohort: Cohort,
    settings: Settings | None = None,
    *,
    device: str = "auto",
    forest: bool = False,
    checkpoints: Path | None = None,
    progress: OnProgress = quiet,
) -> Model:
    """Cross-validate a network on a cohort, and score it beside the baselines on the same folds.

    Parameters
    ----------
    forest
        Also score DepMap's random forest recipe, which is slow.
    checkpoints
        A folder to keep progress in. Training the same data with the same settings goes on from there.
    """
    settings, where = settings or Settings(), choose_device(device)
    progress(Progress("Choosing genes and pathways", 0.0))
    blueprint = select(cohort, settings)
    screened = cohort.dependency.values.index
    lines = cohort.lines.loc[screened.append(cohort.lines.index.difference(screened))]
    expression = cohort.expression.loc[lines.index]
    measured = Dependency(cohort.dependency.values[blueprint.targets], cohort.dependency.kind)
    folds = assign_folds(lines.loc[screened], folds=settings.folds, seed=settings.seed)
    additive = settings.architecture == "additive"
    features = expression[blueprint.features].to_numpy(np.float32)
    inputs = torch.from_numpy(network_inputs(features, features, settings) if additive else features.copy())
    del features

    tensors = [inputs[: len(screened)], *(_tensor(screen.probabilities) for screen in (measured, cohort.dependency))]
    data = _fingerprint(blueprint, lines, tensors)
    if checkpoints:
        checkpoints /= _hash((data, settings), [])
        checkpoints.mkdir(parents=True, exist_ok=True)
    fitter = Fitter(blueprint, settings, lines, checkpoints, *(tensor.to(where) for tensor in tensors))

    count = settings.folds + additive
    histories: list[list[Epoch]] = []
    networks, pairs, seconds = [], 0, 0.0
    for number in range(count):
        step = f"Fold {number + 1} of {settings.folds}" if number < settings.folds else "Refit on all lines"
        progress(Progress(step, FITTING_SHARE * number / count))
        expected = min(settings.max_epochs, fmean([len(past) for past in histories] or [USUAL_EPOCHS]))
        report = partial(_report_epoch, progress, step, number, count, expected)
        fit = fitter.fit(number, np.flatnonzero(folds != number), report)
        # Whatever the device, a model is kept and used on the CPU.
        networks.append(build_network(blueprint, settings, tensors[0]))
        networks[-1].load_state_dict(fit.network.state_dict())
        histories.append(fit.history)
        pairs, seconds = pairs + fit.pairs, seconds + fit.seconds
    del fitter, fit, tensors

    progress(Progress("Scoring the model and the baselines", FITTING_SHARE))
    line_folds = np.pad(folds, (0, len(lines) - len(folds)), constant_values=-1)
    probabilities = np.empty((len(lines), len(blueprint.targets)), np.float32)
    for fold in np.unique(line_folds):
        speakers = [networks[fold]] if fold >= 0 else networks[-1:] if additive else networks
        probabilities[line_folds == fold] = mean_probability(speakers, inputs[line_folds == fold])
    predictions = pd.DataFrame(probabilities, lines.index, measured.values.columns, copy=False)

    reference = cohort.reference
    return Model(
        name="unsaved",
        manifest=Manifest(
            settings=settings,
            simulated=cohort.simulated,
            inputs=cohort.inputs,
            data=data,
            split=_hash((list(screened), blueprint.targets, folds.tolist()), [measured.values.to_numpy()]),
            device=where.type,
            parameters=networks[0].parameter_count(),
            history=histories[: settings.folds],
            pairs=pairs,
            seconds=seconds,
        ),
        blueprint=blueprint,
        lines=lines,
        folds=folds,
        expression=expression,
        inputs=inputs,
        measured=measured,
        networks=networks[: settings.folds],
        refit=networks[-1] if additive else None,
        predictions=predictions,
        evaluation=score(predictions, expression, measured, lines, folds, forest=forest),
        reactions=reference.reactions,
        drugs=reference.drugs[reference.drugs["gene"].isin(blueprint.targets)],
        druggable=reference.druggable and reference.druggable.intersection(blueprint.targets),
    )


def score(
    predictions: pd.DataFrame,
    expression: pd.DataFrame,
    measured: Dependency,
    lines: pd.DataFrame,
    folds: np.ndarray,
    *,
    forest: bool,
) -> Evaluation:
    """Evaluate held-out predictions beside the baselines, fitted on the same folds."""
    labels = measured.probabilities
    methods = baselines.ALWAYS | ({"forest": baselines.forest} if forest else {})
    others = baselines.cross_validate(
        methods, expression.loc[labels.index], labels, lines.loc[labels.index, "lineage"], folds
    )
    held_out = labels[folds >= 0]
    return evaluate(
        {"model": predictions.loc[held_out.index].to_numpy(), **others}, held_out, folds[folds >= 0], labels
    )


def _tensor(table: pd.DataFrame) -> torch.Tensor:
    return torch.from_numpy(np.array(table.to_numpy(), np.float32, order="C"))


def _report_epoch(progress: OnProgress, step: str, number: int, count: int, expected: float, epoch: Epoch) -> None:
    done = (number + epoch.epoch / max(expected, epoch.epoch + 1)) / count
    progress(Progress(f"{step}, epoch {epoch.epoch}", FITTING_SHARE * done, number, epoch))


def _fingerprint(blueprint: Blueprint, lines: pd.DataFrame, tensors: list[torch.Tensor]) -> str:
    """A hash of everything but the settings that fitting depends on."""
    hierarchy = blueprint.hierarchy
    wiring = (hierarchy.children, [sorted(genes) for genes in hierarchy.direct_genes.values()])
    described = (blueprint.features, blueprint.targets, wiring, lines[["lineage", "patient"]].to_csv())
    return _hash(described, [tensor.numpy() for tensor in tensors])


def _hash(described: object, arrays: list[np.ndarray]) -> str:
    digest = hashlib.sha256(repr(described).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]
