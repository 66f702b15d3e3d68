"""Sentences that the pages, the reports and the command line share."""

from dataclasses import replace

import pandas as pd

from biovnn_core.architectures.base import INTERVAL
from biovnn_core.data.read_reports import count
from biovnn_core.evaluation.report import Evaluation
from biovnn_core.explain.accuracy import grade, resting_lineage, within_lineage_auroc
from biovnn_core.explain.drugs import one_screen
from biovnn_core.explain.random_sets import RANDOM_SETS, Standing
from biovnn_core.explain.terms import terms_of
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import FDR

RESEARCH_ONLY = "For research use only: these predictions are not for clinical decisions."
GRADES = {"high": " with high accuracy", "moderate": " with moderate accuracy", "low": ", but only weakly"}


def accuracy_sentence(model: Model, gene: str) -> str:
    """How far a gene's predictions, and so their explanations, can be trusted."""
    row, terms = model.targets.loc[gene], terms_of(model, gene)
    if row.get("by_strength"):
        return _strength_sentence(model, gene)
    if pd.isna(row["q"]):
        return (
            f"{gene} has too few held-out lines to tell whether it is predictable: {row['dependent']} {terms.yes} and "
            f"{row['nondependent']} not. Its explanations may be noise."
        )
    score = f"held-out AUROC {row['auroc']:.2f} (95% interval {row['auroc_low']:.2f} to {row['auroc_high']:.2f})"
    if model.has_values[gene]:
        score = f"Pearson r {row['pearson_r']:.2f} and {score}"
    if not row["predictable"]:
        return f"{gene} is not predictable by this model: {score} could be chance. Its explanations may be noise."
    opening = f"{gene} is predictable{GRADES[grade(model, gene)]}: {score}"
    if pd.isna(row["lineage_mean_auroc"]):
        return f"{opening}. It cannot be compared with lineage: too few lines share a known one."
    versus = "better than" if row["beats_lineage"] else "not clearly better than"
    sentences = [f"{opening}, {versus} lineage alone ({row['lineage_mean_auroc']:.2f})."]
    if pd.notna(within := within_lineage_auroc(model, gene)):
        sentences.append(f"Within lineages, the AUROC is {within:.2f}.")
    if (one := resting_lineage(model, gene)) is not None:
        rest = f"{one.found_elsewhere} of {one.dependent_elsewhere}" if one.dependent_elsewhere else "there are none"
        sentences.append(
            f"The accuracy rests on {one.name}: at a probability of 0.5, it finds {one.found} of {one.dependent} "
            f"{terms.yes} lines there, and {rest} elsewhere."
        )
    return " ".join(sentences)


def scope_sentence(model: Model, evaluation: Evaluation) -> str:
    """Which targets the per-gene AUROC is a mean over. Beside knock-outs, drugs have scores of their own."""
    return replace(evaluation, genes=one_screen(model, evaluation.genes, drugs=False)).scope


def values_sentence(model: Model) -> str:
    """What a model's Pearson r is a mean over, and how well its intervals cover."""
    rows = model.targets[model.has_values]
    drugs = int(rows.index.isin(model.measured.drugs).sum())
    screens = [count(number, noun) for number, noun in ((len(rows) - drugs, "gene"), (drugs, "drug")) if number]
    return (
        f"Pearson r compares predicted with measured values within each of {' and '.join(screens)}. The "
        f"{INTERVAL:.0%} intervals hold {rows['interval_coverage'].mean():.1%} of the held-out measurements."
    )


def _strength_sentence(model: Model, gene: str) -> str:
    row, unit = model.targets.loc[gene], model.measured.scale_of(gene).name
    lines = f"{row['dependent']} of {row['dependent'] + row['nondependent']} held-out lines"
    opening = f"{lines} {terms_of(model, gene).verb} {gene}, with a mean {unit} of {row['mean_value']:.2f}."
    score = f"held-out Pearson r {row['pearson_r']:.2f}"
    if row["predictable"]:
        return f"{opening} How strongly is predictable: {score} (q = {row['pearson_q']:.2g})."
    return f"{opening} How strongly is not predictable: {score} could be chance. Its explanations may be noise."


def standing_sentences(standing: Standing, q: float) -> list[str]:
    """How a pathway compares with random gene sets of its size: the verdict, then the figures.

    ``q`` is the ranking's. Of a thousand pathways, some beat most random sets by chance.
    """
    whole, rest = standing.whole, standing.without_strongest
    figures = f"Held-out AUROC {whole.auroc:.2f}; random sets of its size reach {whole.random_auroc:.2f}"
    if not whole.stands_out and q < FDR:
        ranked = f"Within lineages, its genes still pass the ranking (q = {q:.2g})"
        return ["As a whole, not clearly better than random genes", figures, ranked]
    if not whole.stands_out:
        return ["Not clearly better than random genes", figures]
    if rest is not None and rest.stands_out:
        beaten = f"than {whole.beaten} of {RANDOM_SETS} random gene sets"
        if q < FDR:
            return [f"Better {beaten}", figures]
        return [f"Unconfirmed: better {beaten}", figures, f"Among all pathways, that could be chance (q = {q:.2g})"]
    sentences = [f"Better than random genes only through {standing.strongest}", figures]
    if rest is not None:
        sentences.append(f"Without its strongest gene {rest.auroc:.2f}, and they {rest.random_auroc:.2f}")
    return sentences
