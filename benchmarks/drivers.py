"""Whether drivers name planted causes and nothing else, what each part of the model adds, and known genes."""

from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch

from benchmarks.cohorts import COHORTS, DRUGGABLE, load, plant_causes, shuffled
from biovnn_core.architectures.additive import fitting, priors, search
from biovnn_core.common.settings import Settings
from biovnn_core.explain.drivers import LIKELY, drivers
from biovnn_core.explain.ranking import rank_pathways
from biovnn_core.numerics.statistics import FDR
from biovnn_core.training.pipeline import train
from biovnn_core.training.selection import select

EACH_KIND, DRAWS, WELL_PREDICTED = 20, 3, 0.75
KNOWN_GENES = (
    *("BCL2L1", "BRAF", "CCND1", "CDK4", "CDK6", "CTNNB1", "DDX3X", "EGFR", "ERBB2", "FERMT2"),
    *("GPX4", "ITGAV", "KRAS", "MDM2", "PIK3CA", "PRMT5", "SMARCA2", "SOX10", "WRN", "YAP1"),
)


def planted(data: Path, device: str) -> pd.DataFrame:
    """By kind of planted cause: the share of targets whose causes are all named with nothing false beside them."""
    real, targets, claims = load(data), [], []
    for seed in range(DRAWS):
        cohort, truth = plant_causes(real, seed, EACH_KIND)
        model = train(cohort, DRUGGABLE, device=device)
        for gene, (kind, causes) in truth.items():
            found = drivers(model, gene)
            sets = [{row.id, *row.alternatives.split(";")} for row in found.itertuples()]
            is_right = np.array([not named.isdisjoint(causes) for named in sets], bool)
            is_right |= (found["kind"] == kind).to_numpy() & (kind == "lineage")
            claims += zip(found["probability"], is_right, strict=True)
            is_likely = (found["probability"] >= LIKELY).to_numpy()
            named = set().union(*(each for each, likely in zip(sets, is_likely, strict=True) if likely))
            is_clean = is_right[is_likely].all()
            row = {"kind": kind, "right": is_clean and named >= set(causes), "something_false": not is_clean}
            row["right_without_alternatives"] = is_clean and set(found["id"][is_likely]) >= set(causes)
            if kind == "leaf":
                row["in_top_five"] = causes[0] in rank_pathways(model, gene).index[:5]
            if kind == "lineage":
                row["lineage_named"] = is_likely.any()
            targets.append(row)
    targets, claims = pd.DataFrame(targets), pd.DataFrame(claims, columns=["stated_probability", "right"])
    by_kind = (
        pd.concat([targets, targets.assign(kind="all")]).set_index("kind").astype(float).groupby("kind", sort=False)
    )
    by_probability = claims.groupby(pd.cut(claims["stated_probability"], [0, 0.5, 0.75, 0.95, 1]))
    return pd.concat([groups.mean().assign(count=groups.size()) for groups in (by_kind, by_probability)])


def specificity(data: Path, device: str) -> dict[str, float]:
    """Drivers under shuffled labels, and on real ones; and how many pathways pass for a well-predicted gene."""
    real, results = load(data), {}
    for name, cohort in {"real": real, **{f"shuffle {seed}": shuffled(real, seed) for seed in range(DRAWS)}}.items():
        model = train(cohort, DRUGGABLE, device=device)
        likely = [drivers(model, gene).query("probability >= @LIKELY") for gene in model.targets.index]
        results[f"{name}: share of targets with a driver"] = np.mean([len(table) > 0 for table in likely])
        if name == "real":
            found = pd.concat(likely)
            results |= {f"real: {kind} drivers": count for kind, count in found["kind"].value_counts().items()}
            results["real: share that add AUROC on held-out lines"] = (found["auroc_gain"] > 0).mean()
            genes = model.targets.query("scored and auroc >= @WELL_PREDICTED").index
            passing = pd.Series([(rank_pathways(model, gene)["q"] < FDR).mean() for gene in genes])
            results |= (
                passing.agg(["count", "median", "max"]).add_prefix("well predicted, share of pathways: ").to_dict()
            )
    return results


def parts(data: Path, device: str) -> pd.DataFrame:
    """Per-gene AUROC with each part of the model left out and the rest fitted again."""
    borrow = fitting.borrow
    no_drivers = [patch.object(fitting, "MOST_DRIVERS", 0), patch.object(search, "LEAST_WEAK", 2)]
    no_lineage = [patch.object(fitting, "FEWEST_IN_LINEAGE", torch.inf)]
    no_programmes = [patch.object(fitting, "borrow", lambda *given: (0 * (both := borrow(*given))[0], both[1]))]
    no_codependency = [patch.object(fitting, "borrow", lambda *given: ((both := borrow(*given))[0], 0 * both[1]))]
    no_borrowing = [patch.object(fitting, "borrow", lambda labels, _: (0 * labels, 0 * labels))]
    without = {
        "nothing": [],
        "gene and pathway effects": no_drivers,
        "weak effects": no_drivers[1:],
        "pathways": [patch.object(priors, "FEWEST_GENES", np.inf)],
        "prior knowledge of the target": [
            patch.object(priors, "OWN_PATHWAYS", 0),
            patch.dict(priors.FEATURE_ODDS, expression=(priors.FEATURE_ODDS["expression"][0], 0, 0, 0)),
        ],
        "lineage drivers": no_lineage,
        "programmes": no_programmes,
        "co-dependency": no_codependency,
        "both kinds of borrowing": no_borrowing,
        "all but the cell state": no_drivers + no_lineage + no_borrowing,
    }
    scores = {}
    for name in COHORTS:
        cohort = load(data, name)
        for part, patches in without.items():
            with ExitStack() as stack:
                for each in patches:
                    stack.enter_context(each)
                model = train(cohort, DRUGGABLE, device=device)
            scores[part, name] = model.evaluation.methods.at["model", "per_gene_auroc"]
    return pd.Series(scores).unstack(sort=False).rename_axis("without")


def known_genes(data: Path, device: str) -> pd.DataFrame:
    """The drivers of twenty well-known genes, trained beside the default targets."""
    cohort = load(data)
    model = train(cohort, Settings(targets=(*select(cohort, Settings()).targets, *KNOWN_GENES)), device=device)
    tables = {
        gene: drivers(model, gene).reindex([0]) if drivers(model, gene).empty else drivers(model, gene)
        for gene in KNOWN_GENES
    }
    table = pd.concat(tables, names=["gene", None]).join(model.targets[["auroc"]])
    return table.drop(columns=["id", "effect"]).assign(alternatives=table["alternatives"].str[:50])
