"""From a cohort to an evaluated model."""

import hashlib
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from biovnn_core.architectures.base import Block, Blueprint, Network, Screened
from biovnn_core.architectures.registry import ARCHITECTURES
from biovnn_core.common.progress import OnProgress, Progress, quiet
from biovnn_core.common.settings import Settings
from biovnn_core.data.cohort import Cohort
from biovnn_core.data.features import EXPRESSION
from biovnn_core.data.read_reports import some
from biovnn_core.data.replicates import related_sets, replicate_sets
from biovnn_core.model.dataset import Dataset
from biovnn_core.model.manifest import FORMAT, Manifest
from biovnn_core.model.model import Model
from biovnn_core.model.outputs import line_outputs
from biovnn_core.model.preprocessing import Preprocessing
from biovnn_core.training.devices import on_device
from biovnn_core.training.fitting import FITTING_SHARE, Fitter
from biovnn_core.training.scoring import score
from biovnn_core.training.selection import describe_selection, select
from biovnn_core.training.splits import assign_folds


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
    settings = settings or Settings()
    architecture = ARCHITECTURES[settings.architecture]
    progress(Progress("Choosing genes and pathways", 0.0))
    blueprint = select(cohort, settings)
    labelled = cohort.dependency.values.index
    lines = cohort.lines.loc[labelled.append(cohort.lines.index.difference(labelled))]
    measurements = {kind: table.reindex(lines.index) for kind, table in cohort.measurements.items()}
    preprocessing = Preprocessing.fit(blueprint.features, measurements, ranks=architecture.takes_ranks)
    inputs = preprocessing.training_inputs(measurements)
    replicates = replicate_sets(measurements[EXPRESSION].iloc[: len(labelled)])
    split_by = lines.loc[labelled, ["lineage", "patient"]]
    split_by["related"] = related_sets(replicates, split_by["patient"])
    folds = assign_folds(split_by, folds=settings.folds, seed=settings.seed)
    replication = float(np.bincount(replicates)[replicates].mean())
    notes = [describe_selection(cohort, settings, blueprint), *_describe_replicates(lines["name"], replicates)]
    progress(Progress("Choosing genes and pathways", 0.0, notes=tuple(notes)))
    dataset = Dataset(lines, folds, measurements, cohort.dependency, blueprint.targets)
    outcome = dataset.outcome

    belongs = pd.get_dummies(split_by["lineage"]).reindex(columns=blueprint.lineages)
    screens = _tensor(cohort.dependency.graded)
    graded = screens if outcome.values.columns.equals(cohort.dependency.values.columns) else _tensor(outcome.graded)
    screened = Screened(
        inputs[: len(folds)], _tensor(outcome.calls), graded, screens, _tensor(belongs), _tensor(replicates)
    )
    blocks = [
        Block(targets, screens, bool(outcome.scales["falls"].iloc[targets.start]))
        for targets, screens in zip(outcome.screens(), cohort.dependency.screens(), strict=True)
        if targets.stop > targets.start
    ]
    data = _fingerprint(blueprint, lines, screened)
    if checkpoints:
        checkpoints /= _hash((FORMAT, data, settings), [])
        checkpoints.mkdir(parents=True, exist_ok=True)
    fitted = on_device(
        device, Fitter(blueprint, settings, screened, blocks, split_by, folds, checkpoints, progress).fit_all, progress
    )
    del screened, screens, graded
    blueprint, networks, kept = _without_unused(blueprint, [fit.network for fit in fitted], inputs[: len(folds)])
    preprocessing = replace(preprocessing, features=blueprint.features, reference=preprocessing.reference[:, kept])
    inputs = inputs if kept.all() else inputs[:, kept]
    refit = networks.pop() if architecture.refits else None

    progress(Progress("Scoring the model and the baselines", FITTING_SHARE))
    final = networks if refit is None else [refit]
    outputs = line_outputs(networks, final, folds, inputs, with_values=any(block.is_continuous for block in blocks))
    predictions = pd.DataFrame(outputs[0], lines.index, outcome.values.columns, copy=True)
    for network in [*networks, *final]:
        network.forget()

    manifest = Manifest(
        settings=settings,
        simulated=cohort.simulated,
        inputs=cohort.inputs,
        report=[*cohort.notes, *cohort.reference.notes, *notes],
        replication=replication,
        data=data,
        split=_hash((list(labelled), blueprint.targets, folds.tolist()), [outcome.values.to_numpy()]),
        device=fitted[-1].device,
        parameters=networks[0].parameter_count(),
        history=[fit.history for fit in fitted[: settings.folds]],
        pairs=sum(fit.pairs for fit in fitted),
        seconds=sum(fit.seconds for fit in fitted),
    )
    reference, screened_genes = cohort.reference, cohort.dependency.values.columns
    return Model(
        name="unsaved",
        manifest=manifest,
        blueprint=blueprint,
        dataset=dataset,
        preprocessing=preprocessing,
        inputs=inputs,
        networks=networks,
        refit=refit,
        predictions=predictions,
        evaluation=score(outputs, dataset, manifest, forest=forest),
        reactions=reference.reactions,
        drugs=reference.drugs[reference.drugs["gene"].isin(screened_genes)],
        druggable=reference.druggable and reference.druggable.intersection(screened_genes),
    )


def _without_unused(
    blueprint: Blueprint, networks: list[Network], screened: Tensor
) -> tuple[Blueprint, list[Network], np.ndarray]:
    """Drop the features that no network weights, which is most of a genome-wide genotype, and say which are kept."""
    kept = torch.stack([network.used_features() for network in networks]).any(0)
    if not kept.all():
        blueprint = replace(blueprint, features=list(compress(blueprint.features, kept.tolist())))
        anchors = screened[:, kept]
        networks = [network.restricted(blueprint, anchors, kept) for network in networks]
    return blueprint, networks, kept.numpy()


def _describe_replicates(names: pd.Series, replicates: np.ndarray) -> list[str]:
    sets = names.iloc[: len(replicates)].groupby(replicates).agg(list)
    alike = [" = ".join(members) for members in sets if len(members) > 1]
    if not alike:
        return []
    counted = "1 set of lines has" if len(alike) == 1 else f"{len(alike):,} sets of lines have"
    return [f"{counted} near-identical expression, and each set is held out together: {some(alike)}."]


def _tensor(table: pd.DataFrame | np.ndarray) -> Tensor:
    return torch.from_numpy(np.array(table, np.float32, order="C"))


def _fingerprint(blueprint: Blueprint, lines: pd.DataFrame, screened: Screened) -> str:
    """A hash of everything but the settings that fitting depends on."""
    hierarchy = blueprint.hierarchy
    wiring = (hierarchy.children, [sorted(genes) for genes in hierarchy.direct_genes.values()])
    described = (blueprint.features, blueprint.targets, wiring, lines[["lineage", "patient"]].to_csv())
    return _hash(described, [tensor.numpy() for tensor in screened])


def _hash(described: object, arrays: list[np.ndarray]) -> str:
    digest = hashlib.sha256(repr(described).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]
