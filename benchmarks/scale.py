"""Training on simulated cohorts of today's DepMap size and beyond."""

from pathlib import Path

import pandas as pd

from benchmarks import browser, simulated
from benchmarks.interfaces import use
from benchmarks.timing import command
from biovnn_core.common.paths import cache_dir
from biovnn_core.storage import store

TARGETS = 2000


def depmap(data: Path, device: str) -> pd.DataFrame:
    """A whole release with genotype and the default targets, then the commands and the pages on that model."""
    rows = {"biovnn train": _train("scale", device=device, **simulated.release(cache_dir()))}
    rows |= use("scale", scans=False, many=False)
    return pd.DataFrame(rows | {name: {"seconds": value} for name, value in browser.session("scale").items()}).T


def many_lines(data: Path, device: str) -> pd.DataFrame:
    """Expression and 2,000 targets, with 1,200 screened lines and with ten times as many."""
    rows = {
        lines: _train(f"lines-{lines}", targets="all", device=device, **simulated.plain(cache_dir(), lines, TARGETS))
        for lines in (simulated.LINES, 10 * simulated.LINES)
    }
    return pd.DataFrame(rows).T


def _train(name: str, **options: object) -> dict[str, float]:
    result = command("train", name, **options)
    stored = sum(file.stat().st_size for file in (store.models_dir() / name).iterdir())
    return result | {"stored_megabytes": stored / 1e6}
