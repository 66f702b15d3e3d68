"""A model as the bytes of its files, and back: safetensors, Parquet and JSON, none of which can run code."""

import json
from collections.abc import Callable, Iterator
from io import BytesIO

import numpy as np
import pandas as pd
import safetensors.numpy
import safetensors.torch
import torch

from biovnn_core.architectures.base import Blueprint
from biovnn_core.architectures.registry import build_network
from biovnn_core.data.outcomes import Dependency
from biovnn_core.evaluation.report import Evaluation
from biovnn_core.model.manifest import Manifest
from biovnn_core.model.model import Model
from biovnn_core.reference.hierarchy import Hierarchy


def encode(model: Model) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file but the manifest."""
    hierarchy = model.hierarchy
    axes = {
        "genes": list(model.expression.columns),
        "features": model.blueprint.features,
        "targets": model.blueprint.targets,
        "druggable": None if model.druggable is None else sorted(model.druggable),
        "measured": model.measured.kind,
        "pathways": {
            pathway: {
                "name": name,
                "children": hierarchy.children[pathway],
                "genes": sorted(hierarchy.direct_genes[pathway]),
            }
            for pathway, name in hierarchy.names.items()
        },
    }
    yield "axes.json", json.dumps(axes).encode()
    arrays = {
        "folds": model.folds,
        "expression": model.expression.to_numpy(),
        "inputs": model.inputs.numpy(),
        "measured": model.measured.values.to_numpy(),
        "predictions": model.predictions.to_numpy(),
    }
    for name, array in arrays.items():
        yield f"{name}.safetensors", safetensors.numpy.save({name: np.ascontiguousarray(array)})
    for number, network in enumerate(model.all_networks):
        yield f"network-{number}.safetensors", safetensors.torch.save(network.state_dict())
    tables = {"lines": model.lines, "reactions": model.reactions, "drugs": model.drugs, **vars(model.evaluation)}
    for name, table in tables.items():
        yield f"{name}.parquet", table.to_parquet()


def decode(name: str, manifest: Manifest, read: Callable[[str], bytes]) -> Model:
    """The model whose files ``read`` gives by name."""

    def array(name: str) -> np.ndarray:
        return safetensors.numpy.load(read(f"{name}.safetensors"))[name]

    def table(name: str) -> pd.DataFrame:
        return pd.read_parquet(BytesIO(read(f"{name}.parquet")))

    axes = json.loads(read("axes.json"))
    pathways, targets = axes["pathways"], pd.Index(axes["targets"])
    hierarchy = Hierarchy.build(
        {key: pathway["genes"] for key, pathway in pathways.items()},
        [(key, child) for key, pathway in pathways.items() for child in pathway["children"]],
        {key: pathway["name"] for key, pathway in pathways.items()},
    )
    if hierarchy.ids != list(pathways):
        raise ValueError("its pathways are not in the order that its networks were wired in")
    blueprint = Blueprint(hierarchy, axes["features"], axes["targets"])
    lines, folds, inputs = table("lines"), array("folds"), torch.from_numpy(array("inputs"))
    settings = manifest.settings
    additive = settings.architecture == "additive"
    networks = [build_network(blueprint, settings, inputs[: len(folds)]) for _ in range(settings.folds + additive)]
    for number, network in enumerate(networks):
        network.load_state_dict(safetensors.torch.load(read(f"network-{number}.safetensors")))
    return Model(
        name=name,
        manifest=manifest,
        blueprint=blueprint,
        lines=lines,
        folds=folds,
        expression=pd.DataFrame(array("expression"), lines.index, axes["genes"], copy=False),
        inputs=inputs,
        measured=Dependency(
            pd.DataFrame(array("measured"), lines.index[: len(folds)], targets, copy=False), axes["measured"]
        ),
        networks=networks[: settings.folds],
        refit=networks[-1] if additive else None,
        predictions=pd.DataFrame(array("predictions"), lines.index, targets, copy=False),
        evaluation=Evaluation(table("methods"), table("genes"), table("curves")),
        reactions=table("reactions"),
        drugs=table("drugs"),
        druggable=None if axes["druggable"] is None else frozenset(axes["druggable"]),
    )
