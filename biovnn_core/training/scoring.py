"""Score a model's held-out predictions beside the baselines, which get the same lines, folds and inputs."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from biovnn_core.data.features import EXPRESSION, KINDS, features_of
from biovnn_core.evaluation import baselines
from biovnn_core.evaluation.metrics import pearson
from biovnn_core.evaluation.report import Evaluation, evaluate, with_lineage
from biovnn_core.model.dataset import Dataset
from biovnn_core.model.manifest import Manifest
from biovnn_core.numerics.statistics import held_out_p, q_values


def score(outputs: np.ndarray, dataset: Dataset, manifest: Manifest, *, forest: bool) -> Evaluation:
    """Evaluate the lines' ``line_outputs``, screen by screen.

    With both screens, the usual scores and the curves are the genes', and the drugs' get columns of their own.
    """
    inputs, predicted = _baseline_inputs(dataset, manifest), outputs[:, : len(dataset.folds)]
    methods = baselines.ALWAYS | ({"forest": baselines.forest} if forest else {})
    first, *drugs = (
        _score_screen(predicted[..., columns], dataset, columns, inputs, methods, manifest.replication)
        for columns in dataset.outcome.screens()
        if columns.stop > columns.start
    )
    if not drugs:
        return first
    genes, of_drugs = pd.concat([first.genes, drugs[0].genes]), drugs[0].methods
    table = first.methods.assign(drug_auroc=of_drugs["per_gene_auroc"], drug_pearson_r=of_drugs["pearson_r"])
    return Evaluation(table.assign(pearson_r=table.get("pearson_r", table["drug_pearson_r"])), genes, first.curves)


def _score_screen(
    predicted: np.ndarray,
    dataset: Dataset,
    columns: slice,
    inputs: pd.DataFrame,
    methods: dict[str, baselines.Baseline],
    replication: float,
) -> Evaluation:
    """``predicted`` is the probability, then any value and its interval's ends, each as screened lines × targets."""
    outcome = dataset.outcome
    rows = outcome.values.iloc[:, columns].notna().any(axis=1).to_numpy()
    if outcome.drugs or not rows.all():
        outcome = outcome.take(outcome.values.index[rows], dataset.targets[columns])
    folds = dataset.folds[rows]
    held_out, lineages = folds >= 0, dataset.lines.loc[outcome.values.index, "lineage"]
    probability, *values = predicted[:, np.flatnonzero(rows)[held_out]]
    is_continuous = bool(values) and not np.isnan(values[0]).all()
    graded = outcome.graded if is_continuous or outcome.kind != "effect" else outcome.calls
    others = baselines.cross_validate(methods, inputs if rows.all() else inputs[rows], graded, lineages, folds)

    def as_probability(guess: np.ndarray) -> np.ndarray:
        if not is_continuous:
            return guess.clip(0, 1, out=guess)
        error = (graded[held_out] - guess).std().fillna(1).clip(lower=1e-6).to_numpy()
        return special.ndtr((guess + outcome.scales["cut"].to_numpy()) / error)

    evaluation = evaluate(
        {"model": probability, **{method: as_probability(guess) for method, guess in others.items()}},
        outcome.calls[held_out],
        folds[held_out],
        outcome.calls,
        with_lineage(lineages[held_out], lineages),
        replication=replication,
    )
    if not is_continuous:
        return evaluation
    measured, (value, low, high) = outcome.values[held_out], values
    r = pd.DataFrame(
        {
            method: pearson(-guess, measured.to_numpy(), folds[held_out])
            for method, guess in {"model": -value, **others}.items()
        },
        measured.columns,
    )
    p = held_out_p(
        r["model"].to_numpy(), replication / measured.count().clip(lower=1).to_numpy(), folds=len(set(folds[held_out]))
    )
    genes = evaluation.genes.assign(
        pearson_r=r["model"],
        pearson_q=q_values(p),
        ridge_pearson_r=r["ridge"],
        interval_coverage=((measured >= low) & (measured <= high)).sum() / measured.count(),
    )
    return replace(evaluation, methods=evaluation.methods.assign(pearson_r=r.mean()), genes=genes)


def _baseline_inputs(dataset: Dataset, manifest: Manifest) -> pd.DataFrame:
    """The screened lines' expression as it was given, and all the genotype that the model could choose from."""
    tables = []
    for kind, table in dataset.measurements.items():
        screened = table.iloc[: len(dataset.folds)]
        if kind == EXPRESSION:
            tables.append(screened)
        elif not manifest.architecture.follows_paper:
            names = KINDS[kind].choose(screened)
            tables.append(screened[names].set_axis([feature.label for feature in features_of(kind, names)], axis=1))
    return pd.concat(tables, axis=1)
