"""Format 1's files, read as format 2's. Nothing on disk changes."""

import json
from collections.abc import Callable
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy

from biovnn_core.architectures.additive.sparse import WEAK
from biovnn_core.data.features import EXPRESSION
from biovnn_core.data.ranks import reference_lines
from biovnn_core.evaluation.report import Evaluation, with_lineage, without_lineage
from biovnn_core.model.manifest import FORMAT, Manifest
from biovnn_core.reference.membership import membership

Read = Callable[[str], bytes]


def upgrade(manifest: Manifest, read: Read) -> tuple[Manifest, Read]:
    """The manifest and the files that the same model would have in the present format."""
    networks = [file for file in manifest.checksums if file.startswith("network-")]
    if len(networks) != manifest.settings.folds + int(manifest.architecture.refits):
        raise ValueError("manifest.json has changed since it was saved")
    manifest = manifest.model_copy(update={"format": FORMAT, "trained_in_format": 1})
    axes = json.loads(read("axes.json"))
    column = {gene: index for index, gene in enumerate(axes["genes"])}
    expression = safetensors.numpy.load(read("expression.safetensors"))["expression"]
    reference = reference_lines(expression)[:, [column[gene] for gene in axes["features"]]]
    axes |= {
        "manifest": manifest.model_dump(mode="json", exclude={"checksums"}),
        "measurements": {EXPRESSION: axes["genes"]},
        "features": [(EXPRESSION, gene) for gene in axes["features"]],
        "cut": None,
        "drugs": {},
        "screened": axes["targets"],
        "lineages": [],
    }
    changed = _evaluation(read) | {
        "axes.json": json.dumps(axes).encode(),
        "preprocessing.safetensors": safetensors.numpy.save({"preprocessing": np.ascontiguousarray(reference)}),
    }
    if "drivers" in manifest.architecture.explains:
        changed |= {file: _additive_network(read(file), axes) for file in networks}
    return manifest, lambda file: changed.get(file) or read(file)


def _additive_network(content: bytes, axes: dict[str, Any]) -> bytes:
    """Format 1's focused effect, on padded lists of genes and links, becomes weak effects that name no driver."""
    state, genes = safetensors.numpy.load(content), [gene for _, gene in axes["features"]]
    link_pathway, link_feature = membership(
        [pathway["genes"] for pathway in axes["pathways"].values()], genes
    ).nonzero()
    on_genes, on_links = state.pop("focus_gene"), state.pop("focus_link")
    values = np.hstack([state.pop("focus_gene_weight"), state.pop("focus_link_weight")])
    weights: dict[str, np.ndarray] = {
        "target": np.broadcast_to(np.arange(len(values))[:, None], values.shape),
        "slot": np.full(values.shape, WEAK),
        "candidate": np.hstack([on_genes, len(genes) + link_pathway[on_links]]),
        "column": np.hstack([on_genes, link_feature[on_links]]),
        "value": values,
    }
    state |= {f"weight_{name}": table[values != 0] for name, table in weights.items()}
    state |= {f"cause_{name}": np.zeros(0, np.int32) for name in ("target", "slot", "candidate")}
    state["cause_probability"] = np.zeros(0, np.float32)
    state["value_line"] = np.full((len(values), 5), np.nan, np.float32)
    state["precision"] = np.zeros((0, 0), np.float32)
    state["lineage_weight"] = state["line_weight"][:0]
    return safetensors.numpy.save(state)


def _evaluation(read: Read) -> dict[str, bytes]:
    """Format 1 compared genes with a lineage mean even where no lineages were known."""
    lines, *tables = (
        pd.read_parquet(BytesIO(read(f"{name}.parquet"))) for name in ("lines", "methods", "genes", "curves")
    )
    lineages = lines["lineage"].iloc[: len(safetensors.numpy.load(read("folds.safetensors"))["folds"])]
    if with_lineage(lineages, lineages).any():
        return {}
    return {f"{name}.parquet": table.to_parquet() for name, table in vars(without_lineage(Evaluation(*tables))).items()}
