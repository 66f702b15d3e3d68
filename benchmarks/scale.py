"""Training on simulated cohorts of today's DepMap size and beyond, with the embedded Reactome."""

from pathlib import Path

import pandas as pd

from benchmarks import browser
from benchmarks.interfaces import use
from benchmarks.timing import command
from biovnn_core.common.paths import cache_dir
from biovnn_core.datasets.demo import SCREENED_SHARE, simulate
from biovnn_core.storage import store

LINES, GENES, TARGETS = 1200, 19_000, 2000


def depmap(data: Path, device: str) -> pd.DataFrame:
    """1,200 screened lines, 19,000 genes and 2,000 targets, then the commands and the pages on that model."""
    rows = {"biovnn train": _train(LINES, TARGETS, device)}
    rows |= use("scale", scans=False, many=False)
    return pd.DataFrame(rows | {name: {"seconds": value} for name, value in browser.session("scale").items()}).T


def all_targets(data: Path, device: str) -> dict[str, float]:
    """The same with 18,000 targets."""
    return _train(LINES, 18_000, device)


def many_lines(data: Path, device: str) -> dict[str, float]:
    """The same with 12,000 screened lines."""
    return _train(10 * LINES, TARGETS, device)


def _train(screened: int, targets: int, device: str) -> dict[str, float]:
    cohort = simulate(lines=round(screened / SCREENED_SHARE), genes=GENES, targets=targets).cohort
    tables = {"expression": cohort.expression, "dependency": cohort.dependency.values, "samples": cohort.lines}
    paths = {role: cache_dir() / f"simulated_{role}.parquet" for role in tables}
    for role, table in tables.items():
        table.to_parquet(paths[role])
    del cohort, tables, table
    result = command("train", "scale", targets="all", device=device, **paths)
    return result | {
        "stored_megabytes": sum(file.stat().st_size for file in (store.models_dir() / "scale").iterdir()) / 1e6
    }
