"""A panel of lines for the bench: dependent ones, their controls, and those worth screening."""

import pandas as pd

from biovnn_core.architectures.base import LINEAGE, PATHWAY
from biovnn_core.common.errors import InputError
from biovnn_core.data.features import COPY_NUMBER, EXPRESSION, MUTATION, Feature
from biovnn_core.explain.drivers import carriers, final_drivers
from biovnn_core.explain.features import feature_values, is_yes_or_no
from biovnn_core.explain.lines import UNKNOWN, line_predictions, strongest_first
from biovnn_core.explain.terms import terms_of
from biovnn_core.explain.values import VALUES
from biovnn_core.model.model import Model

CONTROL, UNSCREENED = "Control", "Unscreened"
NOT_MEASURED = "not measured"
PANEL_SIZE, SHOWN_CARRIERS = 5, 2


def bench_panel(model: Model, gene: str, *, size: int = PANEL_SIZE) -> pd.DataFrame:
    """Up to ``size`` dependent lines, each followed by its control, then as many of the likeliest unscreened lines.

    The dependent lines are the most strongly measured and, among equals, the most surely predicted. A control is a
    nondependent line of the same lineage, and if possible the same disease, with the lowest prediction.

    Returns
    -------
    DataFrame
        By line: its ``role``, ``name``, ``lineage``, the line that a control ``matches``, the ``measured`` value, the
        ``predicted`` probability, and a column in words for each driver, or for a pathway's leading genes.

    Examples
    --------
    >>> bench_panel(model, "BRAF", size=1)["BRAF mutation"].tolist()
    ['mutated', 'wild type', 'mutated']
    """
    if size < 1:
        raise InputError(f"A panel needs at least one line of each kind, not {size}.")
    gene = model.find_target(gene)
    lines = line_predictions(model, gene).assign(
        strength=model.measured.take(targets=[gene]).graded[gene], disease=model.lines["disease"]
    )
    screened = lines.dropna(subset="measured")
    dependent = screened[screened["dependent"]].sort_values(["strength", "predicted"], ascending=False)
    # A line just short of the cut is no control, so the half that is further from it comes first.
    controls = screened[~screened["dependent"]].sort_values("predicted")
    controls = controls.assign(is_clear=controls["strength"] <= controls["strength"].median())
    roles: dict[str, tuple[str, str | None]] = {}
    for line, row in dependent.head(size).iterrows():
        roles[line] = terms_of(model, gene).yes.capitalize(), None
        free = controls[(controls["lineage"] == row["lineage"]) & ~controls.index.isin(roles)]
        if len(free) and row["lineage"] != UNKNOWN:
            free = free.assign(is_alike=free["disease"] == row["disease"])
            best = free.sort_values(["is_clear", "is_alike"], ascending=False, kind="stable").index[0]
            roles[best] = CONTROL, row["name"]
    roles |= dict.fromkeys(strongest_first(lines[lines["measured"].isna()]).index[:size], (UNSCREENED, None))
    table = pd.DataFrame(list(roles.values()), pd.Index(roles, name=lines.index.name), ["role", "matches"])
    table = table.join(lines).filter(["role", "name", "lineage", "matches", "measured", *VALUES, "predicted"])
    for feature in _driver_features(model, gene):
        title = f"{feature.name} expression" if feature.kind == EXPRESSION else feature.label
        table[f"{title} trait" if title in table else title] = in_words(model, feature, table.index)
    return table


def in_words(model: Model, feature: Feature, lines: pd.Index) -> list[str]:
    """Some lines' values as a biologist reads them: ``mutated``, ``3.1 (percentile 4)``, ``0.50× neutral``."""
    values = feature_values(model, feature)
    if is_yes_or_no(model, feature):
        words = values.map({1: "mutated", 0: "wild type"} if feature.kind == MUTATION else {1: "yes", 0: "no"})
    elif feature.kind == COPY_NUMBER:
        words = (2**values).map("{:.2f}× neutral".format)
    else:
        percentiles = (100 * values.rank(pct=True)).clip(1, 99)
        words = values.map("{:.3g}".format) + percentiles.map(" (percentile {:.0f})".format)
    return [words[line] if pd.notna(values[line]) else NOT_MEASURED for line in lines]


def _driver_features(model: Model, gene: str) -> list[Feature]:
    by_label, found = dict(zip(model.blueprint.labels, model.blueprint.features, strict=True)), []
    for driver in final_drivers(model, gene) if model.has_drivers else []:
        kind, name, _ = driver.causes[0]
        if kind == PATHWAY:
            found += [by_label[label] for label in carriers(driver).index[:SHOWN_CARRIERS]]
        elif kind != LINEAGE:
            found.append(Feature(kind, name))
    return list(dict.fromkeys(found))
