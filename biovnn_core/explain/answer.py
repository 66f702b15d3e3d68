"""A target's drivers in words, and each beside the measured dependency."""

from collections.abc import Sequence

import pandas as pd
import torch

from biovnn_core.architectures.base import LINEAGE, PATHWAY, Driver
from biovnn_core.data.features import COPY_NUMBER, MUTATION, Feature
from biovnn_core.explain.drivers import LIKELY, carriers, cause_name, direction, drivers, final_drivers, same_driver
from biovnn_core.explain.features import feature_values, is_yes_or_no
from biovnn_core.explain.held_out import held_out
from biovnn_core.explain.lines import line_predictions
from biovnn_core.explain.terms import terms_of
from biovnn_core.model.model import Model

NAMED_DRIVERS, NAMED_ALTERNATIVES, NAMED_CARRIERS, NAMED_HINTS = 3, 3, 4, 2
# Lineage alone must predict this well to be given as the answer.
LINEAGE_AUROC = 0.6


def listed(names: Sequence[str], last: str = "and", *, most: int | None = None) -> str:
    """``A, B and C``, or with ``most``, ``A, B and 3 more``."""
    names = list(names)
    if most is not None and len(names) > most + 1:
        names[most:] = [f"{len(names) - most} more"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def feature_state(model: Model, feature: Feature, high: bool) -> str:
    """``TP53 is low``, ``BRAF is mutated``, ``MSI is present``."""
    if feature.kind == MUTATION:
        return f"{feature.name} is mutated" if high else f"{feature.name} is not mutated"
    if is_yes_or_no(model, feature):
        return f"{feature.name} is {'present' if high else 'absent'}"
    return f"{feature.label} is {'high' if high else 'low'}"


def condition(model: Model, driver: Driver) -> str:
    """The state of a driver that goes with dependency, as a clause."""
    kind, name, _ = driver.causes[0]
    high = direction(driver) > 0
    if kind == LINEAGE:
        return f"their expression is {'like' if high else 'unlike'} that of {name} lines"
    # More copies of a gene that is often deleted mean that it was kept, not gained.
    if kind == COPY_NUMBER and high == (feature_values(model, Feature(kind, name)).skew() > 0):
        return f"{name} has {'gained' if high else 'lost'} copies"
    if kind != PATHWAY:
        return feature_state(model, Feature(kind, name), high)
    return f"the pathway “{model.hierarchy.names[name]}” has {carrier_words(model, driver, most=NAMED_CARRIERS)}"


def carrier_words(model: Model, driver: Driver, *, most: int | None = None) -> str:
    """The genes that carry a pathway, as they are in dependent lines: ``high CCND1, RB1 and low CDK6``."""
    weights = carriers(driver).iloc[:most]
    features = dict(zip(model.blueprint.labels, model.blueprint.features, strict=True))
    by_state: dict[str, list[str]] = {}
    for label, weight in weights.items():
        feature = features[label]
        if feature.kind == MUTATION:
            by_state.setdefault("mutated" if weight > 0 else "unmutated", []).append(feature.name)
        else:
            by_state.setdefault("high" if weight > 0 else "low", []).append(label)
    return listed([f"{state} {', '.join(names)}" for state, names in by_state.items()])


def firm_drivers(model: Model, gene: str) -> list[Driver]:
    """The drivers that are stated without "may": those that are likely, and that at least half of the folds found."""
    table = drivers(model, gene)
    is_firm = (table["probability"] >= LIKELY) & (table["folds"] >= len(model.networks) / 2)
    return [driver for driver, firm in zip(final_drivers(model, gene), is_firm, strict=True) if firm]


def answer(model: Model, gene: str) -> str:
    """When lines depend on a target, in a sentence or two.

    Examples
    --------
    >>> answer(model, "SMARCA2")
    'Lines depend on SMARCA2 when SMARCA4 is low.'
    """
    gene = model.find_target(gene)
    row, likely = model.targets.loc[gene], firm_drivers(model, gene)
    hints = [driver for driver in final_drivers(model, gene) if driver not in likely]
    terms, sentences = terms_of(model, gene), []
    does = "depend more strongly on" if row.get("by_strength") and row["common_essential"] else terms.verb
    if likely:
        verb = does if row["predictable"] else f"may {does}"
        sentences.append(f"Lines {verb} {gene} {_conditions(model, likely[:1], 'and')}.")
        if len(likely) > 1:
            further = _conditions(model, likely[1:NAMED_DRIVERS], "and")
            unnamed = f" ({len(likely)} drivers in all)" if len(likely) > NAMED_DRIVERS else ""
            sentences.append(f"Independently of that, they {verb} it {further}{unnamed}.")
        if all(driver.causes[0].kind == LINEAGE for driver in likely):
            sentences.append("Nothing beyond lineage stands out clearly.")
    elif pd.isna(row["q"]) and not row.get("by_strength"):
        sentences.append(f"Too few lines differ in their need for {gene} to say why they do.")
    elif not row["predictable"]:
        sentences.append(f"No driver of {gene} {terms.noun} stands out, and the model cannot predict it.")
    elif row["lineage_mean_auroc"] >= LINEAGE_AUROC and not row["beats_lineage"]:
        sentences.append(f"Nothing beyond lineage and cell state stands out clearly for {gene}.")
    else:
        sentences.append(
            f"Nothing beyond cell state stands out clearly for {gene}: it is predicted from many genes' small effects."
        )
    if hints:
        also = "also " if likely else ""
        sentences.append(f"Lines may {also}{does} it {_conditions(model, hints[:NAMED_HINTS], 'or')}.")
    return " ".join(sentences)


def _conditions(model: Model, found: list[Driver], last: str) -> str:
    clauses = []
    for driver in found:
        clause = f"when {condition(model, driver)}"
        if others := alternatives(model, driver, quoted=True):
            clause += f" (the data cannot tell this from {listed(others, 'or', most=NAMED_ALTERNATIVES)})"
        clauses.append(clause)
    return f", {last} ".join(clauses)


def alternatives(model: Model, driver: Driver, *, quoted: bool = False) -> list[str]:
    """The names of the causes that the data cannot tell from a driver's first. Pathways may be ``quoted``."""
    return [
        f"“{cause_name(model, cause)}”" if quoted and cause.kind == PATHWAY else cause_name(model, cause)
        for cause in driver.causes[1:]
    ]


def driver_features(model: Model, gene: str) -> dict[str, str]:
    """The genes behind a target's likely drivers, each with its part in words; none for a model without drivers."""
    if not model.has_drivers:
        return {}
    gene_of, parts = dict(zip(model.blueprint.labels, model.blueprint.genes, strict=True)), dict[str, str]()
    for driver in firm_drivers(model, gene):
        lead = cause_name(model, driver.causes[0])
        named = {
            cause.id: f"Alternative to {lead}" for cause in driver.causes[1:] if cause.kind not in (PATHWAY, LINEAGE)
        }
        named |= {gene_of[label]: f"Carries {lead}" for label in carriers(driver).index}
        parts = named | parts
        if lead in gene_of:
            parts[gene_of[lead]] = f"Driver: {condition(model, driver)}"
    return parts


def held_out_scores(model: Model, gene: str, row: int) -> pd.DataFrame:
    """By line: one driver's log-odds (``score``) from a network that never saw the line, beside the measurement.

    Lines are left out if their fold did not find the driver.
    """
    target, found, scores = model.target_position(gene), final_drivers(model, gene), dict[str, float]()
    for fold in held_out(model, target):
        if same := [each for each in fold.network.drivers(target) if same_driver(each, found) == row]:
            total = fold.weighted_sum(torch.stack([each.feature_weights for each in same]).sum(0))
            scores |= dict(zip(model.lines.index[fold.rows], total.tolist(), strict=True))
    return line_predictions(model, gene).assign(score=pd.Series(scores, dtype=float)).dropna(subset="score")
