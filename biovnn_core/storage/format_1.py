"""Format 1's files, read as format 2's. Nothing on disk changes."""

import json
from collections.abc import Callable

import numpy as np
import safetensors.numpy

from biovnn_core.data.features import EXPRESSION
from biovnn_core.data.ranks import reference_lines
from biovnn_core.model.manifest import FORMAT, Manifest

Read = Callable[[str], bytes]


def upgrade(manifest: Manifest, read: Read) -> tuple[Manifest, Read]:
    """The manifest and the files that the same model would have in the present format."""
    axes = json.loads(read("axes.json"))
    column = {gene: index for index, gene in enumerate(axes["genes"])}
    expression = safetensors.numpy.load(read("expression.safetensors"))["expression"]
    reference = reference_lines(expression)[:, [column[gene] for gene in axes["features"]]]
    axes |= {
        "measurements": {EXPRESSION: axes["genes"]},
        "features": [(EXPRESSION, gene) for gene in axes["features"]],
        "cut": None,
    }
    changed = {
        "axes.json": json.dumps(axes).encode(),
        "preprocessing.safetensors": safetensors.numpy.save({"preprocessing": np.ascontiguousarray(reference)}),
    }
    return manifest.model_copy(update={"format": FORMAT}), lambda file: changed.get(file) or read(file)
