"""Format 1's files, read as format 2's. Nothing on disk changes."""

import json
from collections.abc import Callable
from io import BytesIO

import numpy as np
import pandas as pd
import safetensors.numpy

from biovnn_core.data.features import EXPRESSION
from biovnn_core.data.ranks import reference_lines
from biovnn_core.evaluation.report import Evaluation, with_lineage, without_lineage
from biovnn_core.model.manifest import FORMAT, Manifest

Read = Callable[[str], bytes]


def upgrade(manifest: Manifest, read: Read) -> tuple[Manifest, Read]:
    """The manifest and the files that the same model would have in the present format."""
    networks = sum(file.startswith("network-") for file in manifest.checksums)
    if networks != manifest.settings.folds + int(manifest.architecture.refits):
        raise ValueError("manifest.json has changed since it was saved")
    manifest = manifest.model_copy(update={"format": FORMAT})
    axes = json.loads(read("axes.json"))
    column = {gene: index for index, gene in enumerate(axes["genes"])}
    expression = safetensors.numpy.load(read("expression.safetensors"))["expression"]
    reference = reference_lines(expression)[:, [column[gene] for gene in axes["features"]]]
    axes |= {
        "manifest": manifest.model_dump(mode="json", exclude={"checksums"}),
        "measurements": {EXPRESSION: axes["genes"]},
        "features": [(EXPRESSION, gene) for gene in axes["features"]],
        "cut": None,
    }
    changed = _evaluation(read) | {
        "axes.json": json.dumps(axes).encode(),
        "preprocessing.safetensors": safetensors.numpy.save({"preprocessing": np.ascontiguousarray(reference)}),
    }
    return manifest, lambda file: changed.get(file) or read(file)


def _evaluation(read: Read) -> dict[str, bytes]:
    """Format 1 compared genes with a lineage mean even where no lineages were known."""
    lines, *tables = (
        pd.read_parquet(BytesIO(read(f"{name}.parquet"))) for name in ("lines", "methods", "genes", "curves")
    )
    lineages = lines["lineage"].iloc[: len(safetensors.numpy.load(read("folds.safetensors"))["folds"])]
    if with_lineage(lineages, lineages).any():
        return {}
    return {f"{name}.parquet": table.to_parquet() for name, table in vars(without_lineage(Evaluation(*tables))).items()}
