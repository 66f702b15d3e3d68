"""A model beside its controls, on its own folds or on a later release's lines (the paper's Figs. 2 and 3)."""

from collections.abc import Iterable
from dataclasses import replace
from math import comb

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
from biovnn_core.evaluation.report import Evaluation, class_cut_for, evaluate, with_lineage
from biovnn_core.model.model import Model
from biovnn_core.model.outputs import mean_probability

FEWEST_NEW_LINES = 10
SCORES = ["pooled_auroc", "pooled_auprc", "per_gene_auroc", "drug_auroc", "epochs"]


def shared_calls(model: Model, others: list[Model]) -> pd.DataFrame:
    """What models with the same lines can all be scored on: screened lines × the targets that they share.

    A pair is left empty if they call it differently, as gene effect and probability sometimes do.
    """
    calls = model.measured.calls
    for other in others:
        targets = calls.columns.intersection(other.measured.calls.columns)
        if targets.empty:
            raise InputError(f"{other.name} shares no target with the models that it would be compared with.")
        # A line that only another screen has, such as one of drugs, plays no part.
        ours, theirs = (each.measured.calls[targets].dropna(how="all").index for each in (model, other))
        if set(ours) != set(theirs):
            raise InputError(
                f"{other.name} has other screened lines than {model.name} ({len(theirs):,} and {len(ours):,}). "
                "To compare them, train it on the same screens."
            )
        # Cross-validation holds out every line, however they are dealt.
        if not np.array_equal(_folds_of(other, ours) < 0, _folds_of(model, ours) < 0):
            raise InputError(
                f"{other.name} held out other lines than {model.name}. A single split compares only with another "
                "of the same seed and screens."
            )
        calls = calls.loc[ours, targets]
        calls = calls.where(calls == other.measured.calls.loc[ours, targets])
    return calls


def fold_scores(model: Model, calls: pd.DataFrame | None = None) -> pd.DataFrame:
    """By fold: its network's accuracy on its held-out lines, its epochs, and whether the cap ended them (``capped``).

    It is scored on its own calls, or on ``calls`` from :func:`shared_calls`. With both screens, the usual scores are
    the genes', and the drugs have ``drug_auroc``.
    """
    calls = model.measured.calls if calls is None else calls
    predicted, labels = model.predictions.loc[calls.index, calls.columns].to_numpy(), calls.to_numpy()
    # From the calls alone, so that every model is averaged over the same targets.
    rarer = np.minimum((labels == 1).sum(axis=0), (labels == 0).sum(axis=0))
    is_drug, scored = calls.columns.isin(model.measured.drugs), np.zeros(len(rarer), bool)
    for screen in (is_drug, ~is_drug):
        scored |= screen & (rarer >= class_cut_for(rarer[screen]))
    folds = _folds_of(model, calls.index)
    rows = [
        _scores(predicted[folds == fold], labels[folds == fold], scored, is_drug) for fold in range(len(model.networks))
    ]
    return _by_fold(model, rows)


def later_release(
    model: Model,
    expression: Table,
    dependency: Table,
    *,
    samples: Table | None = None,
    targets: Iterable[str] | None = None,
) -> tuple[Evaluation, pd.DataFrame]:
    """Score a model on the lines of another release that it has no labels of: the time-stamped experiment.

    Lines are left out if they come from a patient whom the model was trained on, or have near-identical expression
    to a line that it was trained on. ``samples`` is that release's metadata, for lines that the model's own lacks.
    ``targets`` limits the folds' scores to those that it shares with other models.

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
    is_kept = labels.columns.isin(labels.columns if targets is None else list(targets))
    kept, scored = labels.to_numpy()[:, is_kept], evaluation.genes["scored"].to_numpy()[is_kept]
    is_drug = labels.columns[is_kept].isin(model.measured.drugs)
    rows = [_scores(mean_probability([net], inputs)[:, is_kept], kept, scored, is_drug) for net in model.networks]
    return evaluation, _by_fold(model, rows)


def compare_folds(folds: pd.DataFrame) -> pd.DataFrame:
    """Each model's mean scores, and two-sided Mann-Whitney p-values over folds against the first model.

    ``folds`` joins the models' tables from :func:`fold_scores` or :func:`later_release`. As in the paper, folds are
    taken as independent, which they are not quite. A single split has no p-values, and nor have epochs that the cap
    ended; ``capped`` counts such folds.
    """
    from scipy.stats import mannwhitneyu

    by_model = folds.groupby("model", sort=False)
    table = by_model[["parameters", *SCORES]].mean().assign(capped=by_model["capped"].sum(min_count=1))
    first, *others = (rows for _, rows in by_model)

    def p_value(rows: pd.DataFrame, score: str) -> float:
        ours, theirs = first[score].dropna(), rows[score].dropna()
        is_cut_short = score == "epochs" and (first["capped"].any() or rows["capped"].any())
        return np.nan if is_cut_short or min(len(ours), len(theirs)) < 2 else mannwhitneyu(ours, theirs).pvalue

    for score in SCORES:
        table[f"{score}_p"] = [np.nan, *(p_value(rows, score) for rows in others)]
    return table


def caveats(models: list[Model], calls: pd.DataFrame, *, later: bool = False) -> list[str]:
    """What a reader must know about a comparison of these models on their :func:`shared_calls`, or ``later`` ones."""
    first, *others = models
    notes, folds = [], len(first.networks)
    if folds == 1:
        notes.append("A single split gives each model one score, so there is no test. Train with 5 folds for one.")
    elif others:
        least = min(2 / comb(folds + len(other.networks), folds) for other in others)
        notes.append(
            f"Means over folds. Each p is a two-sided Mann-Whitney test against {first.name}; with so few folds and "
            f"no ties, the least possible is {least:.2g}."
        )
    if any(not np.array_equal(_folds_of(other, calls.index), _folds_of(first, calls.index)) for other in others):
        counts = ", ".join(f"{model.name} has {len(model.networks)}" for model in models)
        notes.append(f"Their lines were dealt into different folds ({counts}); more folds leave more to learn from.")
    if any(len(model.targets) > calls.shape[1] for model in models):
        counts = ", ".join(f"{model.name} has {len(model.targets):,}" for model in models)
        shared = "one target" if calls.shape[1] == 1 else f"{calls.shape[1]:,} targets"
        notes.append(f"They are scored on the {shared} that they share ({counts}).")
    most = max(model.measured.calls[calls.columns].count().sum() for model in models)
    if not later and (lost := most - calls.count().sum()):
        notes.append(
            f"Their screens' calls differ for {lost:,} of {most:,} pairs of a line and a target. Those are left out, "
            "which tends to raise every score."
        )
    for model in models:
        if capped := sum(_capped(model)):
            notes.append(
                f"{model.name} ran to its cap of epochs ({model.manifest.settings.max_epochs}) in {capped} of "
                f"{len(model.networks)} folds, so it may not have converged."
            )
    if len({model.architecture.follows_paper for model in models}) > 1:
        notes.append("The additive network has no epochs, and no count of parameters that compares with the others'.")
    return notes


def _folds_of(model: Model, lines: pd.Index) -> np.ndarray:
    return model.folds[model.measured.values.index.get_indexer(lines)]


def _capped(model: Model) -> list[bool]:
    return [len(history) >= model.manifest.settings.max_epochs for history in model.manifest.history]


def _scores(predicted: np.ndarray, labels: np.ndarray, scored: np.ndarray, is_drug: np.ndarray) -> dict[str, float]:
    def mean_auroc(columns: np.ndarray) -> float:
        if not columns.any():
            return np.nan
        return pd.Series(gene_auroc(predicted[:, columns], labels[:, columns], np.zeros(len(labels))).value).mean()

    # As in the evaluation, drugs that stand alone get the usual scores.
    main = is_drug if is_drug.all() else ~is_drug
    by_target = {"per_gene_auroc": mean_auroc(scored & main), "drug_auroc": mean_auroc(scored & ~main)}
    return pooled(predicted[:, main], labels[:, main])[0] | by_target


def _by_fold(model: Model, rows: list[dict[str, float]]) -> pd.DataFrame:
    manifest = model.manifest
    table = pd.DataFrame(rows).assign(model=model.name, fold=np.arange(1, len(rows) + 1))
    # The additive network stores dual coefficients and padding, whose number says nothing of its capacity.
    if model.architecture.follows_paper:
        epochs = [len(history) for history in manifest.history]
        table = table.assign(parameters=manifest.parameters, epochs=epochs, capped=np.array(_capped(model), int))
    return table.reindex(columns=["model", "fold", "parameters", *SCORES, "capped"])
