"""What the analyses find in real data, and what they find where there is nothing to find."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cohorts import DRUGGABLE, load, shuffled
from biovnn_core.explain.contributions import explain_prediction
from biovnn_core.explain.features import feature_importance
from biovnn_core.explain.groups import compare_group
from biovnn_core.explain.ranking import rank_pathways
from biovnn_core.explain.reactions import reaction_scan
from biovnn_core.explain.separation import separation, separation_scan
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import FDR
from biovnn_core.training.pipeline import train

GENES = ["ITGAV", "CDK4", "CDK6", "MDM2", "ERBB2"]
GENES_TESTED, GROUPS_TESTED = 100, 200


def null(data: Path, device: str) -> pd.DataFrame:
    """With screens shuffled between lines, every discovery is false.

    The share of analyses that make any is then their false discovery rate, which should stay under 0.1.
    """
    real, columns = load(data), {}
    for seed in range(3):
        model = train(shuffled(real, seed), DRUGGABLE, device=device)
        genes = model.targets.query("scored").sample(GENES_TESTED, random_state=seed).index
        tests = [separation(model, gene) for gene in genes]
        random = np.random.default_rng(seed)
        groups = [
            random.choice(model.measured.values.index, random.integers(5, 150), replace=False)
            for _ in range(GROUPS_TESTED)
        ]
        columns[seed] = {
            **model.evaluation.methods["per_gene_auroc"].add_suffix("_auroc"),
            "genes_called_predictable": model.targets["predictable"].sum(),
            "ranking_fdr": np.mean([rank_pathways(model, gene)["q"].min() < FDR for gene in genes]),
            "separation_fdr": np.mean([test["q"].min() < FDR for test in tests]),
            "within_lineage_fdr": np.mean([test["within_q"].min() < FDR for test in tests]),
            "random_group_fdr": np.mean([compare_group(model, group)["q"].min() < FDR for group in groups]),
            **_scans(model),
        }
    return pd.DataFrame(columns).rename_axis(columns="seed")


def findings(data: Path, device: str) -> dict[str, object]:
    """The paper's scans beside their random-groups control, and what the model says of five known genes."""
    cohort = load(data)
    model = train(cohort, DRUGGABLE, device=device)
    random = train(cohort, DRUGGABLE.model_copy(update={"shuffle": 1.0}), device=device)
    results: dict[str, object] = {
        **_scans(model),
        **{f"random_groups_{key}": value for key, value in _scans(random).items()},
    }
    errors = []
    for gene in GENES:
        tests, ranked, importance = (
            separation(model, gene),
            rank_pathways(model, gene),
            feature_importance(model, gene).head(4),
        )
        own = tests[tests["own"]]
        results[f"{gene} auroc, lineage"] = (
            model.targets.loc[gene, ["auroc", "lineage_mean_auroc"]].astype(float).round(2).tolist()
        )
        results[f"{gene} own, separating, within lineage"] = [
            len(own),
            int((own["q"] < FDR).sum()),
            int((own["within_q"] < FDR).sum()),
        ]
        results[f"{gene} biomarkers"] = " ".join(importance.index + np.where(importance["direction"] > 0, "+", "-"))
        results |= {
            f"{gene} pathway {place}": f"{row.name} (q {row.q:.0e})"
            for place, row in enumerate(ranked.head(3).itertuples(), 1)
        }
        for line in model.lines.index[::25]:
            total = explain_prediction(model, gene, model.profile(line)).table()["contribution"].sum()
            predicted = float(model.predictions.at[line, gene])
            errors.append(abs(total - np.log(predicted / (1 - predicted))))
    return results | {"largest_error_of_summed_contributions": f"{max(errors):.1e}"}


def _scans(model: Model) -> dict[str, int]:
    counts = {}
    for name, table in [("specific", separation_scan(model)), ("partner", reaction_scan(model))]:
        counts[f"{name}_tested"] = len(table)
        counts[f"{name}_by_paper_test"] = int((table["paper_q"] < FDR).sum())
        counts[f"{name}_discoveries"] = int((table["q"] < FDR).sum())
    return counts
