"""What mutations, copy number and traits add on the RNA-seq cohort, and what passengers cost."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.cohorts import DRUGGABLE, load, shuffled, with_genotype
from biovnn_core.common.settings import Settings
from biovnn_core.data.features import MUTATION
from biovnn_core.evaluation.metrics import gene_auroc
from biovnn_core.explain.drivers import LIKELY, drivers
from biovnn_core.model.model import Model
from biovnn_core.training.pipeline import train
from biovnn_core.training.selection import select

ONCOGENES = ["KRAS", "NRAS", "BRAF", "PIK3CA", "MDM2"]
OTHERS = ["SMARCA2", "WRN", "ARID1B", "VPS4A", "STAG1", "PRMT5"]


def measure(data: Path, device: str) -> dict[str, object]:
    """The druggable targets and a few known ones, with genotype, with it withheld at prediction, and without it."""
    cohort = with_genotype(data)
    settings = Settings(targets=(*select(cohort, DRUGGABLE).targets, *ONCOGENES, *OTHERS))
    alone, typed = (train(each, settings, device=device) for each in (replace(cohort, genotype={}), cohort))
    results: dict[str, object] = {"withheld: per-gene AUROC": _withheld(typed)}
    for name, model in {"expression": alone, "genotype": typed}.items():
        scores = model.evaluation.methods["per_gene_auroc"]
        results[f"{name}: per-gene AUROC"], results[f"{name}: ridge"] = scores["model"], scores["ridge"]
        results[f"{name}: five oncogenes"] = model.targets.loc[ONCOGENES, "auroc"].mean()
        results[f"{name}: all {len(model.targets)} targets"] = model.targets["auroc"].mean()
    compared = train(cohort, Settings(targets=tuple(ONCOGENES)), device=device, forest=True).evaluation.methods
    results |= compared["per_gene_auroc"].add_prefix("five oncogenes alone, with genotype: ").to_dict()
    for gene in ONCOGENES + OTHERS:
        named = "; ".join(
            f"{row.name} {row.direction:+} ({row.probability:.2f})" for row in drivers(typed, gene).itertuples()
        )
        results[gene] = f"{alone.targets.at[gene, 'auroc']:.2f} to {typed.targets.at[gene, 'auroc']:.2f}: {named}"
    return results


def passengers(data: Path, device: str) -> pd.DataFrame:
    """The genome-wide non-silent matrix as the only genotype, on real and on shuffled labels."""
    cohort, rows = with_genotype(data, "nonsilent"), {}
    cohort = replace(cohort, genotype={MUTATION: cohort.genotype[MUTATION]})
    for name, each in {
        "expression": load(data, "rnaseq"),
        "non-silent": cohort,
        "shuffled": shuffled(cohort, 0),
    }.items():
        model = train(each, DRUGGABLE, device=device)
        kinds = [set(drivers(model, gene).query(f"probability >= {LIKELY}")["kind"]) for gene in model.targets.index]
        rows[name] = {
            "per_gene_auroc": model.evaluation.methods.at["model", "per_gene_auroc"],
            "targets_with_a_driver": np.mean([bool(found) for found in kinds]),
            "with_a_mutation": np.mean([MUTATION in found for found in kinds]),
        }
    return pd.DataFrame(rows).T


def _withheld(model: Model) -> float:
    inputs = model.inputs[: len(model.folds)].clone()
    inputs[:, model.blueprint.expressed :] = torch.nan
    predicted = np.zeros(model.measured.values.shape)
    for fold, network in enumerate(model.networks):
        predicted[model.folds == fold] = network.log_odds(inputs[model.folds == fold])
    return gene_auroc(predicted, model.measured.calls.to_numpy(), model.folds).value[model.targets["scored"]].mean()
