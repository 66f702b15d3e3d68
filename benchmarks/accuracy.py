"""Held-out accuracy beside the baselines and the paper's controls."""

import time
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks.cohorts import COHORTS, DRUGGABLE, files, load, plant
from biovnn_core.common.settings import Settings
from biovnn_core.data.lines import read_names
from biovnn_core.evaluation import baselines
from biovnn_core.evaluation.metrics import gene_auroc
from biovnn_core.explain.controls import compare_folds, fold_scores, later_release
from biovnn_core.explain.dense import gene_clusters
from biovnn_core.explain.ranking import rank_pathways
from biovnn_core.explain.separation import separation_scan
from biovnn_core.numerics.statistics import FDR
from biovnn_core.training.pipeline import train
from biovnn_core.training.selection import SELECTIVE_RANGE

# The dense control is far too slow for the whole cohort on a CPU.
REDUCED_TARGETS, REDUCED_GENES, REDUCED_BATCH = 40, 800, 250


def cohorts(data: Path, device: str) -> pd.DataFrame:
    """Five folds with the druggable targets on each cohort, with real and with random gene groups."""
    tables = {}
    for name in COHORTS:
        cohort = load(data, name)
        model = train(cohort, DRUGGABLE, device=device)
        random = train(cohort, DRUGGABLE.model_copy(update={"shuffle": 1.0}), device=device)
        table = model.evaluation.methods.copy()
        table.loc["random_groups"] = random.evaluation.methods.loc["model"]
        counts = model.targets[["scored", "predictable", "beats_lineage"]].sum()
        tables[name] = table.assign(lines=len(model.folds), targets=len(model.targets), **counts)
    return pd.concat(tables)


def calibration(data: Path, device: str) -> pd.DataFrame:
    """Stated probability against the share of dependent lines, for the main cohort's rare and other default targets."""
    model = train(load(data), Settings(), device=device)
    calls = model.measured.calls
    pairs = pd.DataFrame({"stated": model.predictions.loc[calls.index].stack(), "dependent": calls.stack()}).dropna()
    is_rare = pairs.index.get_level_values(1).map(calls.mean() < SELECTIVE_RANGE[0]).rename("rare")
    groups = pairs.groupby([is_rare, pd.cut(pairs["stated"], [0, 0.1, 0.25, 0.5, 0.75, 1]).array])
    return groups.mean().assign(count=groups.size())


def planted(data: Path, device: str) -> pd.DataFrame:
    """Accuracy on planted labels, and how often the planted pathway ranks in the top five, over three draws."""
    real, rows = load(data), []
    for seed in range(3):
        cohort, truth = plant(real, seed)
        model = train(cohort, DRUGGABLE, device=device)
        random = train(cohort, DRUGGABLE.model_copy(update={"shuffle": 1.0}), device=device)
        places = pd.Series([rank_pathways(model, gene).index.get_loc(pathway) + 1 for gene, pathway in truth.items()])
        rows.append(
            {
                **model.targets.loc[truth.index, ["auroc", "ridge_auroc"]].mean(),
                "random_groups_auroc": random.targets.loc[truth.index, "auroc"].mean(),
                "first": (places == 1).mean(),
                "top_five": (places <= 5).mean(),
            }
        )
    return pd.DataFrame(rows).rename_axis("seed")


def later(data: Path, device: str) -> pd.DataFrame:
    """The time-stamped experiment: train on the lines screened by 19Q3, and score those screened since."""
    cohort = load(data, "rnaseq", lines=read_names(data / "depmap" / "lines_19Q3.txt"))
    paths = files(data, "rnaseq")
    model, random = (
        train(cohort, DRUGGABLE.model_copy(update={"shuffle": share}), device=device) for share in (0.0, 1.0)
    )
    evaluation, control = (later_release(each, paths["expression"], paths["dependency"])[0] for each in (model, random))
    table, genes = evaluation.methods.copy(), evaluation.genes
    table.loc["random_groups"] = control.methods.loc["model"]
    return table.assign(
        trained=len(model.folds), new=(genes["dependent"] + genes["nondependent"]).max(), scored=genes["scored"].sum()
    )


def forest(data: Path, device: str) -> dict[str, float]:
    """Five folds of DepMap's forest recipe beside ours, which includes its baselines and evaluation."""
    cohort = load(data)
    started = time.perf_counter()
    model = train(cohort, DRUGGABLE, device=device)
    between = time.perf_counter()
    labels = model.measured.calls
    arguments = (model.expression.loc[labels.index], labels, model.lines.loc[labels.index, "lineage"], model.folds)
    predicted = baselines.cross_validate({"forest": baselines.forest}, *arguments)["forest"]
    seconds = time.perf_counter() - between
    return {
        "our_seconds": between - started,
        "forest_seconds": seconds,
        "speedup": seconds / (between - started),
        "our_per_gene_auroc": model.evaluation.methods.at["model", "per_gene_auroc"],
        "forest_per_gene_auroc": gene_auroc(predicted, labels.to_numpy(), model.folds)
        .value[model.targets["scored"]]
        .mean(),
    }


def controls(data: Path, device: str) -> pd.DataFrame:
    """The paper's Fig. 2: its network, random groups and the dense network. On a CPU, on a reduced problem."""
    cohort, settings = load(data), Settings(architecture="paper")
    if device == "cpu":
        scored = train(cohort, DRUGGABLE).targets.query("scored").sample(REDUCED_TARGETS, random_state=0)
        genes = cohort.expression.std().nlargest(REDUCED_GENES).index.sort_values()
        cohort = replace(cohort, expression=cohort.expression[genes])
        settings = Settings(architecture="paper", targets=tuple(scored.index), batch_size=REDUCED_BATCH)
    changes = {
        "paper": {},
        "random": {"shuffle": 1.0},
        "dense": {"architecture": "dense"},
        "additive": {"architecture": "additive"},
    }
    models = {
        name: replace(train(cohort, settings.model_copy(update=change), device=device), name=name)
        for name, change in changes.items()
    }
    table = compare_folds(pd.concat(map(fold_scores, models.values())))
    clusters = gene_clusters(models["dense"])
    table.loc["dense", ["clusters", "overlap_a_pathway", "by_chance"]] = (
        len(clusters),
        *clusters[["significant", "by_chance"]].sum(),
    )
    for name in ("paper", "random"):
        table.loc[name, "specific_by_paper_test"] = (separation_scan(models[name])["paper_q"] < FDR).mean()
    return table.T
