"""Measure accuracy, false discoveries and speed, and print the results.

    python -m benchmarks DATA_FOLDER [PART ...] [--device cuda]

The folder holds the files that docs/speed.md lists. Without a part,
all but four run. ``parts``, ``forest``, ``controls`` and ``scale_lines`` run only by name.
"""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

import pandas as pd

PARTS = {
    "accuracy": "accuracy.cohorts",
    "calibration": "accuracy.calibration",
    "planted": "accuracy.planted",
    "causes": "drivers.planted",
    "specificity": "drivers.specificity",
    "known_genes": "drivers.known_genes",
    "genotype": "genotype.measure",
    "passengers": "genotype.passengers",
    "lesions": "lesions.measure",
    "drug_response": "drugs.response",
    "values_or_calls": "drugs.values_or_calls",
    "later": "accuracy.later",
    "tumours": "tissue.tumours",
    "contrasts": "cohort.contrasts",
    "mixtures": "tissue.mixtures",
    "counts": "tissue.counts",
    "null": "discoveries.null",
    "findings": "discoveries.findings",
    "paper_network": "paper_network.measure",
    "reading": "reading.measure",
    "interfaces": "interfaces.measure",
    "browser": "browser.measure",
    "upload": "browser.upload",
    "scale": "scale.depmap",
}
SLOW = {
    "parts": "drivers.parts",
    "forest": "accuracy.forest",
    "controls": "accuracy.controls",
    "scale_lines": "scale.many_lines",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS | SLOW))
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS | SLOW):
        parser.error(f"unknown parts: {', '.join(sorted(unknown))}")
    for part in arguments.parts or PARTS:
        module, function = (PARTS | SLOW)[part].split(".")
        # Each part has a store of its own, and leaves the user's alone.
        with tempfile.TemporaryDirectory() as os.environ["BIOVNN_CACHE"]:
            result = getattr(import_module(f"benchmarks.{module}"), function)(
                arguments.data.resolve(), arguments.device
            )
        table = pd.Series(result, dtype=object) if isinstance(result, dict) else result
        pd.set_option("display.max_colwidth", None)
        print(f"\n## {part}\n{table.to_string(float_format='{:,.4f}'.format)}", flush=True)
