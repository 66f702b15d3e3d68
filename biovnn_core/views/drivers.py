"""Views of why lines depend on a target: its drivers as a table, and each against the dependency."""

from dataclasses import replace

from biovnn_core.architectures.base import LINEAGE, PATHWAY
from biovnn_core.explain.answer import alternatives, answer, carrier_words, condition, held_out_scores
from biovnn_core.explain.drivers import carriers, cause_name, drivers, final_drivers
from biovnn_core.explain.lines import UNKNOWN, line_predictions
from biovnn_core.explain.terms import terms_of
from biovnn_core.figures.chart import Chart, Table
from biovnn_core.figures.features import PLAIN, amount_chart, stacked, status_chart
from biovnn_core.model.model import Model
from biovnn_core.views import genes

TERMS = (
    "A driver is an association that holds beyond the other drivers and the overall cell state, and for a gene or "
    "pathway beyond lineage too. Probability: that it, or one of its alternatives, is real; below 0.5 it is a hint. "
    "Found in folds: how many of the networks that each left out some lines found it too. AUROC gain: what their "
    "held-out lines lose without it. Alternatives: what the data cannot tell from it. Carried by: a pathway's genes, "
    "as they are in {} lines."
)
COLUMNS = ["driver", "probability", "found_in_folds", "auroc_gain", "carried_by", "alternatives_named"]


def table(model: Model, gene: str) -> Table:
    """The drivers with their names written out."""
    rows, found = drivers(model, gene), final_drivers(model, gene)
    if not found:
        return Table(f"{gene}: drivers", answer(model, gene), rows)
    names = [
        cause_name(model, each.causes[0]) if each.causes[0].kind in (PATHWAY, LINEAGE) else condition(model, each)
        for each in found
    ]
    rows = rows.assign(
        driver=names,
        found_in_folds=[f"{count} of {len(model.networks)}" for count in rows["folds"]],
        carried_by=[carrier_words(model, each) or None for each in found],
        alternatives_named=["; ".join(alternatives(model, each)) or None for each in found],
    )
    return Table(
        f"{gene}: drivers",
        TERMS.format(terms_of(model, gene).yes),
        rows,
        [column for column in COLUMNS if rows[column].notna().any()],
    )


def plots(model: Model, gene: str) -> list[Chart]:
    """Each driver against the measured dependency."""
    return [_plot(model, gene, row) for row in range(len(final_drivers(model, gene)))]


def summary(model: Model, gene: str) -> Chart:
    """All of :func:`plots` as one figure, over the table of ``drivers``."""
    caption = f"{answer(model, gene)} Orange lines are {terms_of(model, gene).yes}, and blue ones are not."
    return stacked(
        plots(model, gene),
        title=f"{gene}: drivers",
        caption=caption,
        table=drivers(model, gene),
        terms=terms_of(model, gene),
    )


def _plot(model: Model, gene: str, row: int) -> Chart:
    driver = final_drivers(model, gene)[row]
    kind, name, _ = driver.causes[0]
    label = cause_name(model, driver.causes[0])
    terms = terms_of(model, gene)
    title = f"{label} against {gene} {terms.noun}"
    if kind == LINEAGE:
        lines = line_predictions(model, gene).dropna(subset="measured")
        lines = lines[lines["lineage"] != UNKNOWN]
        rows = {name: lines["lineage"] == name, "others": lines["lineage"] != name}
        return status_chart(lines, rows, title=title, terms=terms)
    if kind != PATHWAY:
        return genes.expression(model, gene, label)
    # On the lines that fitted its weights, a pathway's score would separate the classes by construction.
    if len(scores := held_out_scores(model, gene, row)):
        source = (
            f"The score rises with {carrier_words(model, driver)}. Each line is scored by a network that never saw it."
        )
        if (folds := drivers(model, gene).at[row, "folds"]) < len(model.networks):
            source += f" Only {folds} of {len(model.networks)} folds found it; the others' lines are left out."
        axis = "Held-out score of the pathway (log-odds)"
        return amount_chart(scores, "score", title=title, axis=axis, terms=terms, source=source)
    chart = genes.expression(model, gene, carriers(driver).index[0])
    return replace(chart, caption=f"No fold found {label}, so this is its leading gene. {PLAIN}")
