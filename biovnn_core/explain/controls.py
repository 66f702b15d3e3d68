"""A model beside its controls, on its own folds or on a later release's lines (the paper's Figs. 2 and 3)."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.cohort import Table, metadata_of
from biovnn_core.data.expression import read_expression
from biovnn_core.data.outcomes import read_dependency
from biovnn_core.data.plausibility import refuse_upside_down
from biovnn_core.data.ranks import match_distribution
from biovnn_core.data.replicates import related_sets, replicate_sets
from biovnn_core.evaluation import baselines
from biovnn_core.evaluation.metrics import gene_auroc, pooled
from biovnn_core.evaluation.report import Evaluation, evaluate, with_lineage
from biovnn_core.model.model import Model, mean_probability

FEWEST_NEW_LINES = 10
SCORES = ["pooled_auroc", "pooled_auprc", "per_gene_auroc", "epochs"]


def fold_scores(model: Model) -> pd.DataFrame:
    """By fold: its network's accuracy on its held-out lines, and the epochs that it took."""
    labels, predicted = (model.measured.calls.to_numpy(), model.predictions.to_numpy()[: len(model.folds)])
    scored = model.targets["scored"].to_numpy()
    rows = [
        _scores(predicted[model.folds == fold], labels[model.folds == fold], scored)
        for fold in range(len(model.networks))
    ]
    return _by_fold(model, rows)


def later_release(
    model: Model, expression: Table, dependency: Table, *, samples: Table | None = None
) -> tuple[Evaluation, pd.DataFrame]:
    """Score a model on the lines of another release that it has no labels of: the time-stamped experiment.

    Lines are left out if they come from a patient whom the model was trained on, or have near-identical expression
    to a line that it was trained on. ``samples`` is that release's metadata, for lines that the model's own lacks.

    Returns
    -------
    The evaluation of the final prediction beside the baselines, and each fold's network as in :func:`fold_scores`.
    """
    values, screens = read_expression(expression).values, read_dependency(dependency)[0]
    if screens.kind == model.measured.kind:
        screens = replace(screens, cut=model.measured.cut)
    refuse_upside_down(screens, "The later screen")
    trained = model.measured.values.index
    labels = screens.calls.reindex(columns=model.predictions.columns).dropna(how="all")
    new = labels.index.intersection(values.index).difference(trained)
    lines = model.lines[["lineage", "patient"]].reindex(trained.append(new))
    if samples is not None:
        lines = lines.fillna(metadata_of(lines.index, samples)[["lineage", "patient"]])
    training = model.expression.loc[trained]
    matched = match_distribution(
        values.loc[new].reindex(columns=training.columns).to_numpy(), training.to_numpy(), False
    )
    both = pd.concat([training, pd.DataFrame(matched, new, training.columns)])
    related = related_sets(replicate_sets(both), lines["patient"])
    new = new[~np.isin(related[len(trained) :], related[: len(trained)])]
    if len(new) < FEWEST_NEW_LINES:
        raise InputError(
            f"These files have {len(new)} lines that are new to {model.name} and have both expression and labels for "
            f"its targets; {FEWEST_NEW_LINES} are needed."
        )
    labels, values = labels.loc[new], values.loc[new]
    inputs = model.read_samples(values).inputs

    others = baselines.cross_validate(
        baselines.ALWAYS,
        both.loc[trained.append(new)],
        pd.concat([model.measured.calls, labels]),
        lines.loc[trained.append(new), "lineage"],
        np.repeat([-1, 0], [len(trained), len(new)]),
    )
    others = {method: predicted.clip(0, 1) for method, predicted in others.items()}
    evaluation = evaluate(
        {"model": mean_probability(model.final, inputs), **others},
        labels,
        np.zeros(len(new), int),
        model.measured.calls,
        with_lineage(lines.loc[new, "lineage"], lines.loc[trained, "lineage"]),
    )
    scored = evaluation.genes["scored"].to_numpy()
    rows = [_scores(mean_probability([network], inputs), labels.to_numpy(), scored) for network in model.networks]
    return evaluation, _by_fold(model, rows)


def compare_folds(folds: pd.DataFrame) -> pd.DataFrame:
    """Each model's mean scores, and two-sided Mann-Whitney p-values over folds against the first model.

    ``folds`` joins the models' tables from :func:`fold_scores` or :func:`later_release`. As in the paper, folds are
    taken as independent, which they are not quite.
    """
    from scipy.stats import mannwhitneyu

    by_model = folds.groupby("model", sort=False)
    table = by_model[["parameters", *SCORES]].mean().astype({"parameters": int})
    first, *others = (rows for _, rows in by_model)
    for score in SCORES:
        table[f"{score}_p"] = [np.nan, *(mannwhitneyu(first[score], rows[score]).pvalue for rows in others)]
    return table


def require_comparable(model: Model, others: list[Model]) -> None:
    """Refuse to compare scores that come from different lines or genes."""
    for other in others:
        if other.manifest.split != model.manifest.split:
            raise InputError(
                f"{other.name} has other lines, targets or folds than {model.name}. "
                "Train it on the same files, with the same --targets, --folds and --seed."
            )


def _scores(predicted: np.ndarray, labels: np.ndarray, scored: np.ndarray) -> dict[str, float]:
    by_gene = gene_auroc(predicted[:, scored], labels[:, scored], np.zeros(len(labels))).value
    return pooled(predicted, labels)[0] | {"per_gene_auroc": pd.Series(by_gene).mean()}


def _by_fold(model: Model, rows: list[dict[str, float]]) -> pd.DataFrame:
    manifest = model.manifest
    return pd.DataFrame(rows).assign(
        model=model.name,
        fold=np.arange(1, len(rows) + 1),
        epochs=[len(history) or np.nan for history in manifest.history],
        parameters=manifest.parameters,
    )[["model", "fold", "parameters", *SCORES]]
