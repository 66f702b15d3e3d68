"""Drug response and gene effect: accuracy, intervals, known drivers and the drugs of known genes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cohorts import files
from biovnn_core.common.settings import Settings
from biovnn_core.data.cohort import Cohort, read_cohort
from biovnn_core.data.outcomes import Outcome
from biovnn_core.evaluation.metrics import pearson
from biovnn_core.explain.drivers import drivers
from biovnn_core.explain.lines import line_predictions, ranked_dependencies
from biovnn_core.model.gene_drugs import following
from biovnn_core.model.model import Model
from biovnn_core.training.pipeline import train

KNOWN_DRIVERS = {"Dabrafenib": "BRAF", "Nutlin-3a (-)": "TP53", "Topotecan": "SLFN11"}
KNOWN_GENES = ["BRAF", "MDM2", "EGFR", "ERBB2", "MCL1", "BCL2", "PIK3CA"]
RANKED_LINES, FIRST_DRUGS = 150, 10


def load_drugs(data: Path) -> Cohort:
    """The main cohort with its knock-outs, GDSC2, driver mutations and traits."""
    return read_cohort(
        **files(data),
        drugs=data / "drugs" / "gdsc2_auc.csv.gz",
        drug_targets=data / "drugs" / "gdsc2_targets.csv",
        mutations=data / "depmap" / "mutations_driver.csv.gz",
        traits=data / "depmap" / "traits.csv",
    )


def response(data: Path, device: str) -> dict[str, object]:
    """Five folds on both screens."""
    return describe(train(load_drugs(data), device=device))


def describe(model: Model) -> dict[str, object]:
    """The drugs' accuracy, their known drivers, known genes' drugs, and how particular the rankings are."""
    drugs = model.targets.loc[list(model.measured.drugs)]
    result: dict[str, object] = {
        "drugs": len(drugs),
        "predictable": int(drugs["predictable"].sum()),
        **drugs[["pearson_r", "ridge_pearson_r", "auroc", "ridge_auroc", "interval_coverage"]].mean().round(4),
    }
    for drug, gene in KNOWN_DRIVERS.items():
        found = drivers(model, drug).query("id == @gene")
        result[f"{drug}: r, ridge's"] = (
            drugs.loc[drug, ["pearson_r", "ridge_pearson_r"]].astype(float).round(2).tolist()
        )
        result[f"{drug}: {gene}"] = found[["kind", "direction", "probability"]].round(2).to_numpy().tolist()
    result |= {f"drugs of {gene}": model.targets["drugs"].get(gene) for gene in KNOWN_GENES}
    result["genes with a drug that follows"] = following(model.dataset)["gene"].nunique()
    result["the same with lines shuffled"] = _following_by_chance(model)
    result["coverage of the most sensitive tenth"] = _coverage_where_sensitive(model)
    result["genes"] = len(model.targets) - len(drugs)
    return result | _rankings(model)


def _coverage_where_sensitive(model: Model) -> float:
    covered = []
    for drug in model.measured.drugs:
        lines = line_predictions(model, drug).dropna(subset="measured")
        lines = lines.nsmallest(len(lines) // 10, "value")
        covered.append(lines["measured"].between(lines["low"], lines["high"]).mean())
    return float(np.mean(covered))


def _following_by_chance(model: Model) -> int:
    """Knock-outs are shuffled within lineages, which keeps what lineage explains."""
    screen = model.measured
    values = screen.values.copy()
    genes = values.columns[screen.screens()[0]]
    lines = values.index[values[genes].notna().any(axis=1)]
    random = np.random.default_rng(0)
    order = lines.to_series().groupby(model.lines["lineage"], dropna=False).transform(random.permutation)
    values.loc[lines, genes] = values.loc[order, genes].to_numpy()
    return following(replace(model.dataset, screen=replace(screen, values=values)))["gene"].nunique()


def _rankings(model: Model) -> dict[str, float]:
    """Whether a held-out line's first drugs work better in it than its drugs in general, in standard deviations."""
    values = model.measured.values[list(model.measured.drugs)].dropna(how="all")
    scores = (values.mean() - values) / values.std()
    general, rows = scores.mean(axis=1), []
    for line in values.sample(RANKED_LINES, random_state=0).index:
        ranked = ranked_dependencies(model, model.profile(line)).query("kind == 'drug'")
        first = scores.loc[line, ranked.index[:FIRST_DRUGS]].mean()
        rows.append(first - general[line])
    return {"first ten drugs, beyond the line's mean": float(np.mean(rows))}


def values_or_calls(data: Path, device: str) -> pd.DataFrame:
    """The same gene effect learnt as values and as calls, with the same targets and folds."""
    rows = {}
    for name in ("main", "rnaseq"):
        cohort = read_cohort(**files(data, name) | {"dependency": data / "formats" / "gene_effect_20Q2.csv.gz"})
        effect = cohort.dependency
        calls = train(replace(cohort, dependency=Outcome(effect.calls, "call")), device=device)
        values = train(cohort, Settings(targets=tuple(calls.targets.index)), device=device)
        for source, model in {"values": values, "calls": calls}.items():
            predicted = model.predictions.loc[effect.values.index]
            r = pearson(-predicted.to_numpy(), effect.values[predicted.columns].to_numpy(), model.folds)
            rows[name, source] = {
                "targets": len(model.targets),
                "scored": model.targets["scored"].sum(),
                **model.evaluation.methods.loc["model", ["per_gene_auroc", "brier"]],
                "r of the probability": np.nanmean(r),
                **model.targets.filter(["pearson_r", "ridge_pearson_r", "interval_coverage"]).mean(),
            }
    return pd.DataFrame(rows).T
