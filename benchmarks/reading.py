"""Time and memory of reading large simulated files.

Each reading runs in a process of its own, so that its peak memory is its own, and the fastest of three
counts. Needs 1.2 GB of disk.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from biovnn_core.data.expression import read_expression
from biovnn_core.reference.genes import EMBEDDED


def simulate(path: Path, rows: list[str], columns: list[str], *, digits: int) -> Path:
    """Write simulated log TPM, with a share of zeros as in DepMap."""
    random = np.random.default_rng(0)
    # Formatting 60 million numbers would take longer than all the readings.
    pool = np.array([f"{value:.{digits}f}" for value in random.gamma(2, 2, 500_000)] + ["0.0"] * 60_000, object)
    with path.open("w") as file:
        file.write(",".join(["", *columns]) + "\n")
        for row in rows:
            file.write(",".join([row, *random.choice(pool, len(columns))]) + "\n")
    return path


def _timed(read: Callable[[Path], object], path: Path) -> tuple[float, float]:
    start = time.perf_counter()
    read(path)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def measure(data: Path, device: str) -> dict[str, float]:
    """Seconds and peak gigabytes for each reading, and the DepMap-shaped file's time against pandas'."""
    hgnc = pd.read_csv(EMBEDDED / "hgnc.tsv.gz", sep="\t", dtype=str).dropna(subset="entrez_id")
    coding = hgnc[hgnc["locus_type"] == "gene with protein product"].head(19_000)
    genes = (coding["symbol"] + " (" + coding["entrez_id"] + ")").tolist()
    lines = [f"ACH-{number:06}" for number in range(10_000)]
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        depmap = simulate(Path(folder, "depmap.csv"), lines[:1400], genes, digits=18)
        results["depmap_megabytes"] = depmap.stat().st_size / 1e6

        def run(name: str, read: Callable[[Path], object], path: Path) -> None:
            with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
                best = min(pool.apply(_timed, (read, path)) for _ in range(3))
            results[f"{name}_seconds"], results[f"{name}_gigabytes"] = best

        run("pandas", partial(pd.read_csv, index_col=0), depmap)
        run("depmap", read_expression, depmap)
        many = Path(folder, "many.csv")
        run("10000_samples_in_rows", read_expression, simulate(many, lines, genes[:6000], digits=3))
        run("10000_samples_in_columns", read_expression, simulate(many, genes[:6000], lines, digits=3))
        run("10000_samples_in_columns_pandas", partial(pd.read_csv, index_col=0), many)
    results["depmap_share_of_pandas_time"] = results["depmap_seconds"] / results["pandas_seconds"]
    return results
