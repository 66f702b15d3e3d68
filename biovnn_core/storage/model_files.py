"""A model as files, and back: safetensors, Parquet and JSON, none of which can run code."""

import errno
import json
import shutil
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.torch
import torch
from torch import Tensor

from biovnn_core.architectures.base import Blueprint, Network
from biovnn_core.data.features import Feature
from biovnn_core.data.outcomes import Drug, Outcome
from biovnn_core.evaluation.report import Evaluation
from biovnn_core.model.dataset import Dataset
from biovnn_core.model.manifest import Manifest
from biovnn_core.model.model import Model
from biovnn_core.model.preprocessing import Preprocessing
from biovnn_core.reference.hierarchy import Hierarchy
from biovnn_core.storage.format_1 import upgrade


def write(model: Model, folder: Path) -> None:
    """Write each file but the manifest."""
    hierarchy, measurements = model.hierarchy, model.dataset.measurements
    axes = {
        "manifest": model.manifest.model_dump(mode="json", exclude={"checksums"}),
        "measurements": {kind: list(table.columns) for kind, table in measurements.items()},
        "features": model.blueprint.features,
        "targets": model.blueprint.targets,
        "drugs": {name: [sorted(drug.genes), *drug[1:]] for name, drug in model.measured.drugs.items()},
        "screened": list(model.dataset.screen.values.columns),
        "lineages": model.blueprint.lineages,
        "druggable": None if model.druggable is None else sorted(model.druggable),
        "measured": model.measured.kind,
        "cut": model.measured.cut,
        "pathways": {
            pathway: {
                "name": name,
                "children": hierarchy.children[pathway],
                "genes": sorted(hierarchy.direct_genes[pathway]),
            }
            for pathway, name in hierarchy.names.items()
        },
    }
    (folder / "axes.json").write_bytes(json.dumps(axes).encode())
    arrays = {
        "folds": model.folds,
        **{kind: table.to_numpy() for kind, table in measurements.items()},
        "preprocessing": model.preprocessing.reference,
        "inputs": model.inputs.numpy(),
        "measured": model.dataset.screen.values.to_numpy(),
        "predictions": model.predictions.to_numpy(),
    }
    for name, array in arrays.items():
        _pack({name: torch.from_numpy(np.require(array, requirements=["C", "W"]))}, folder / f"{name}.safetensors")
    for number, network in enumerate(model.all_networks):
        _pack(network.state_dict(), folder / f"network-{number}.safetensors")
    tables = {"lines": model.lines, "reactions": model.reactions, "drugs": model.drugs, **vars(model.evaluation)}
    for name, table in tables.items():
        (folder / f"{name}.parquet").write_bytes(table.to_parquet())


def _pack(tensors: dict[str, Tensor], path: Path) -> None:
    """Floats are stored in half precision where that loses nothing."""

    def narrowed(tensor: Tensor) -> Tensor:
        parts = tensor.flatten().split(2**20) if tensor.dtype == torch.float32 else ()
        is_exact = parts and all(((part.half() == part) | part.isnan()).all() for part in parts)
        return tensor.half() if is_exact else tensor

    # As bytes, they would take twice their size in memory.
    try:
        safetensors.torch.save_file({name: narrowed(tensor) for name, tensor in tensors.items()}, path)
    except safetensors.SafetensorError as error:
        raise OSError(errno.EIO, str(error)) from None
    # The library lets nobody else read its files.
    shutil.copymode(path.with_name("axes.json"), path)


def _unpacked(content: bytes) -> dict[str, Tensor]:
    tensors = safetensors.torch.load(content)
    return {name: tensor.float() if tensor.dtype == torch.float16 else tensor for name, tensor in tensors.items()}


def decode(name: str, manifest: Manifest, read: Callable[[str], bytes]) -> Model:
    """The model whose files ``read`` gives by name."""
    if manifest.format == 1:
        manifest, read = upgrade(manifest, read)

    def array(name: str) -> np.ndarray:
        return _unpacked(read(f"{name}.safetensors"))[name].numpy()

    def table(name: str) -> pd.DataFrame:
        return pd.read_parquet(BytesIO(read(f"{name}.parquet")))

    axes = json.loads(read("axes.json"))
    if Manifest(**axes["manifest"], checksums=manifest.checksums) != manifest:
        raise ValueError("manifest.json has changed since it was saved")
    pathways, targets = axes["pathways"], pd.Index(axes["targets"])
    hierarchy = Hierarchy.build(
        {key: pathway["genes"] for key, pathway in pathways.items()},
        [(key, child) for key, pathway in pathways.items() for child in pathway["children"]],
        {key: pathway["name"] for key, pathway in pathways.items()},
    )
    if hierarchy.ids != list(pathways):
        raise ValueError("its pathways are not in the order that its networks were wired in")
    lines, folds, inputs = table("lines"), array("folds"), torch.from_numpy(array("inputs"))
    measurements = {
        kind: pd.DataFrame(array(kind), lines.index, names, copy=False) for kind, names in axes["measurements"].items()
    }
    measured = pd.DataFrame(array("measured"), lines.index[: len(folds)], axes["screened"], copy=False)
    drugs = {name: Drug(frozenset(genes), *rule) for name, (genes, *rule) in axes["drugs"].items()}
    outcome = Outcome(measured, axes["measured"], axes["cut"], drugs)
    features = [Feature(*feature) for feature in axes["features"]]
    blueprint = Blueprint(hierarchy, features, axes["targets"], [*map(outcome.genes_behind, targets)], axes["lineages"])
    settings, architecture = manifest.settings, manifest.architecture

    def network(number: int) -> Network:
        built = architecture.network.build(blueprint, settings, inputs[: len(folds)])
        built.load_state_dict(_unpacked(read(f"network-{number}.safetensors")))
        return built

    return Model(
        name=name,
        manifest=manifest,
        blueprint=blueprint,
        dataset=Dataset(lines, folds, measurements, outcome, axes["targets"]),
        preprocessing=Preprocessing(features, array("preprocessing"), architecture.takes_ranks),
        inputs=inputs,
        networks=[network(number) for number in range(settings.folds)],
        refit=network(settings.folds) if architecture.refits else None,
        predictions=pd.DataFrame(array("predictions"), lines.index, targets, copy=False),
        evaluation=Evaluation(table("methods"), table("genes"), table("curves")),
        reactions=table("reactions"),
        drugs=table("drugs"),
        druggable=None if axes["druggable"] is None else frozenset(axes["druggable"]),
    )
