"""What users wait for on the command line and in Python, on the small demo and on real data."""

from pathlib import Path

import numpy as np
import pandas as pd

import biovnn_core as biovnn
from benchmarks.cohorts import files
from benchmarks.timing import command, seconds
from biovnn_core.common.paths import cache_dir
from biovnn_core.io.csv_export import to_csv
from biovnn_core.model.model import Model

MANY_SAMPLES = 10_000


def measure(data: Path, device: str) -> pd.DataFrame:
    """Seconds and peak gigabytes. ``main`` has the druggable targets, and ``default`` the default ones."""
    real = files(data) | {"device": device}
    rows = {
        ("", "biovnn --help"): min((command("--help") for _ in range(3)), key=lambda row: row["seconds"]),
        ("demo", "biovnn demo"): command("demo"),
        ("main", "biovnn train"): command("train", "main", targets="druggable", **real),
        ("default", "biovnn train"): command("train", "default", **real),
        ("all", "biovnn train"): command("train", "all", targets="all", **real),
        ("wide", "biovnn train"): command("train", "wide", **real | files(data, "wide")),
        ("paper", "biovnn train, 1 fold of 2 epochs"): command(
            "train", "paper", architecture="paper", folds=1, max_epochs=2, **real
        ),
    }
    for name in ("demo", "main", "default", "wide", "paper"):
        rows |= {(name, work): row for work, row in use(name, scans=name != "wide", many=name == "default").items()}
    return pd.DataFrame(rows).T.sort_index(level=0, sort_remaining=False)


def use(name: str, *, scans: bool, many: bool) -> dict[str, dict[str, float]]:
    """Time everything that is done with a stored model."""
    model, out = biovnn.load(name), cache_dir() / "out"
    warm, *genes = model.targets.query("scored").sample(6, random_state=0).index
    one = _samples(model, 1)
    rows = {
        "biovnn evaluate": command("evaluate", name),
        "biovnn predict, 1 sample": command("predict", name, one, out=out),
        "biovnn explain": command("explain", name, gene=warm, out=out),
        "biovnn report": command("report", name, gene=warm, out=out),
    }
    if many:
        for count in (MANY_SAMPLES // 4, MANY_SAMPLES):
            rows[f"biovnn predict, {count:,} samples"] = command("predict", name, _samples(model, count), out=out)
    if scans:
        rows |= {f"biovnn scan {what}": command("scan", name, what, out=out) for what in ("separation", "reactions")}
    _analyse(model, warm)
    model.predict(one)
    return rows | {
        "Python: load": {"seconds": seconds(biovnn.load, name)},
        "Python: predict 1 sample": {"seconds": seconds(model.predict, one)},
        "Python: one gene's full analysis (slowest of 5)": {
            "seconds": max(seconds(_analyse, model, gene) for gene in genes)
        },
    }


def _analyse(model: Model, gene: str) -> None:
    ranked = biovnn.rank_pathways(model, gene)
    biovnn.separation(model, gene)
    biovnn.pathway_states(model, gene, ranked.index[0])
    biovnn.state_map(model, gene, list(ranked.index[:30]))
    biovnn.feature_importance(model, gene)
    if len(model.reactions):
        biovnn.partner_tests(model, gene)
        biovnn.candidate_partners(model, gene)
    biovnn.lines_to_test(model, gene)
    biovnn.explain_prediction(model, gene, model.profile(model.lines.index[0]))


def _samples(model: Model, count: int) -> Path:
    """A file of the model's lines with noise added."""
    random = np.random.default_rng(0)
    table = model.expression.sample(count, replace=True, random_state=0)
    table = (table + 0.2 * random.standard_normal(table.shape, np.float32)).round(3)
    path = cache_dir() / f"samples-{count}.csv"
    path.write_bytes(to_csv(table.set_axis(pd.Index([f"S{number}" for number in range(count)], name="sample"))))
    return path
