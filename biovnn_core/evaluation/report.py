"""The evaluation that is stored with a model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from biovnn_core.evaluation.metrics import gene_auprc, gene_auroc, interval, pooled
from biovnn_core.numerics.statistics import held_out_p, q_values

# Lines needed in each class for a target to count towards the mean; a small cohort gets the next cut that leaves any.
CLASS_CUTS = (30, 20, 10, 5, 1)
FEWEST_TO_TEST = 5
VERDICT_FDR = 0.05
LEAST_LINEAGE_SHARE = 0.5
METHOD_NAMES = {
    "model": "This model",
    "gene_mean": "Gene mean",
    "lineage_mean": "Lineage mean",
    "own_expression": "Own expression",
    "ridge": "Tuned ridge",
    "forest": "Random forest",
}
BEYOND_LINEAGE, LIKE_LINEAGE = "Predictable, better than lineage", "Predictable, no better than lineage"
PREDICTABLE = "Predictable, lineage not known"
UNPREDICTABLE, UNTESTED = "Not predictable", "Too few lines to tell"


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Accuracy on held-out lines.

    Attributes
    ----------
    methods
        By method: ``pooled_auroc``, ``pooled_auprc``, ``per_gene_auroc`` and ``brier``.
    genes
        By target: the model's ``auroc`` and ``auprc`` with 95% intervals, its ``verdict``, the other methods'
        AUROCs, and whether it is ``scored``, that is, counted in ``per_gene_auroc``.
    curves
        ``method``, ``curve``, ``x`` and ``y``.
    """

    methods: pd.DataFrame
    genes: pd.DataFrame
    curves: pd.DataFrame

    @property
    def class_cut(self) -> int:
        """The lines that a target needs in each class to be scored."""
        return class_cut_for(self.genes["rarer_class"].to_numpy())

    @property
    def scope(self) -> str:
        """Which targets the per-gene AUROC is a mean over."""
        lowered = f" (the cohort is too small for the usual {CLASS_CUTS[0]})" * (self.class_cut < CLASS_CUTS[0])
        return (
            f"Per-gene AUROC is the mean over the {self.genes['scored'].sum():,} targets with at least "
            f"{self.class_cut} screened lines in each class{lowered}."
        )


def with_lineage(held_out: pd.Series, training: pd.Series) -> np.ndarray:
    """Which held-out lines can be compared with a lineage mean: none, unless most have a lineage that recurs."""
    counts = training.value_counts()
    recurring = counts.index[counts > 1]
    if len(recurring) < 2 or held_out.isin(recurring).mean() < LEAST_LINEAGE_SHARE:
        return np.zeros(len(held_out), bool)
    return held_out.isin(counts.index).to_numpy()


def without_lineage(evaluation: Evaluation) -> Evaluation:
    """The same evaluation with nothing said of lineage."""
    genes = evaluation.genes.assign(lineage_q=np.nan, beats_lineage=False, lineage_mean_auroc=np.nan)
    genes["verdict"] = genes["verdict"].mask(genes["predictable"], PREDICTABLE)
    curves = evaluation.curves
    return Evaluation(evaluation.methods.drop("lineage_mean"), genes, curves[curves["method"] != "lineage_mean"])


def evaluate(
    predicted: dict[str, np.ndarray],
    calls: pd.DataFrame,
    folds: np.ndarray,
    screened: pd.DataFrame,
    has_lineage: np.ndarray,
    *,
    replication: float = 1.0,
) -> Evaluation:
    """Score each method's held-out predictions, and give each gene the verdict of ``model``.

    Parameters
    ----------
    predicted
        Lines × targets by method, with ``model`` and ``lineage_mean`` among them.
    calls, folds
        The same lines' calls, and the fold that held each out.
    screened
        The calls of all lines of the training cohort, whose classes decide which targets are scored.
    has_lineage
        From :func:`with_lineage`. The model is compared with the lineage mean on these lines alone.
    replication
        How many lines count as one, for being near-identical.
    """
    labels = calls.to_numpy()
    dependent, nondependent = (labels == 1).sum(axis=0), (labels == 0).sum(axis=0)
    rarer = np.minimum(dependent, nondependent)
    model = gene_auroc(predicted["model"], labels, folds)
    auprc = np.where(dependent > 0, 1.0, np.nan)
    auprc[rarer > 0] = gene_auprc(predicted["model"][:, rarer > 0], labels[:, rarer > 0])

    genes = pd.DataFrame({"dependent": dependent, "nondependent": nondependent}, index=calls.columns)
    genes["rarer_class"] = np.minimum((screened == 1).sum(), (screened == 0).sum())
    genes["scored"] = (genes["rarer_class"] >= class_cut_for(genes["rarer_class"].to_numpy())) & ~np.isnan(model.value)
    genes["auroc"] = model.value
    genes["auroc_low"], genes["auroc_high"] = interval(model.value, replication * model.variance, rarer)
    genes["auprc"] = auprc
    genes["auprc_low"], genes["auprc_high"] = interval(auprc, auprc * (1 - auprc) / dependent.clip(min=1), dependent)
    p = held_out_p(model.value - 0.5, replication * model.null_variance, folds=len(set(folds)))
    genes["p"] = np.where((rarer >= FEWEST_TO_TEST) & ~np.isnan(model.value), p, np.nan)
    genes["q"] = q_values(genes["p"])
    genes["predictable"] = genes["q"] < VERDICT_FDR
    # The two predictors are compared as fitted, so this paired test has the plain variance.
    known = labels if has_lineage.all() else np.where(has_lineage[:, None], labels, np.nan)
    ours = model if has_lineage.all() else gene_auroc(predicted["model"], known, folds)
    lineage = gene_auroc(predicted["lineage_mean"], known, folds)
    variance = replication * np.square(ours.influence - lineage.influence).sum(axis=0)
    p = held_out_p(ours.value - lineage.value, variance, folds=1)
    genes["lineage_q"] = q_values(np.where(genes["q"].notna(), p, np.nan))
    genes["beats_lineage"] = genes["predictable"] & (genes["lineage_q"] < VERDICT_FDR)
    genes["verdict"] = np.select(
        [genes["beats_lineage"], genes["predictable"], genes["q"].notna()],
        [BEYOND_LINEAGE, LIKE_LINEAGE, UNPREDICTABLE],
        UNTESTED,
    )

    methods, curves, aurocs = {}, [], {"model": model, "lineage_mean": lineage}
    for method, values in predicted.items():
        scores, points = pooled(values, labels)
        by_gene = pd.Series((aurocs.get(method) or gene_auroc(values, labels, folds)).value, genes.index)
        methods[method] = scores | {"per_gene_auroc": by_gene[genes["scored"]].mean()}
        curves.append(points.assign(method=method))
        if method != "model":
            genes[f"{method}_auroc"] = by_gene
    table = pd.DataFrame(methods).T[["pooled_auroc", "pooled_auprc", "per_gene_auroc", "brier"]]
    evaluation = Evaluation(
        table.rename_axis("method"), genes.rename_axis("gene"), pd.concat(curves, ignore_index=True)
    )
    return evaluation if has_lineage.any() else without_lineage(evaluation)


def class_cut_for(rarer: np.ndarray) -> int:
    """The lines that a target needs in each class to be scored, given each target's rarer class."""
    return next((cut for cut in CLASS_CUTS if (rarer >= cut).any()), CLASS_CUTS[-1])
