"""Views of any screened gene: its measurements, and the genes that the same lines need."""

from biovnn_core.explain.codependency import codependent_genes, residuals
from biovnn_core.explain.lines import lineages
from biovnn_core.explain.screen import holds_targets_only, screen_values, why_no_target
from biovnn_core.figures.chart import Chart
from biovnn_core.figures.screen import codependency_bars, measured_by_lineage
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import FDR


def no_target(model: Model, gene: str) -> str:
    """The sentence that says why a screened gene has no predictions."""
    return f"This model has no target {gene}: {why_no_target(model, gene)}."


def measured(model: Model, gene: str) -> Chart:
    """What the screen found in each line, by lineage."""
    return measured_by_lineage(screen_values(model, gene), gene, model.dataset.screen.label_of(gene))


def codependent(model: Model, gene: str) -> Chart:
    """The genes whose measured dependency goes with this one's."""
    table = codependent_genes(model, gene)
    held = [] if lineages(model) is None else ["lineage"]
    if residuals(model).beyond_quality:
        held.append("each screen's overall quality")
    beyond = f", beyond {' and '.join(held)}" if held else ""
    caption = (
        f"Measured dependencies, not predictions{beyond}; the surest first. Of the {len(table):,} other genes that "
        f"vary, {(table['q'] < FDR).sum():,} pass a false discovery rate (q) of {FDR:.0%}. Neighbours on a chromosome "
        "may go together through copy number alone."
    )
    if holds_targets_only(model):
        caption += " Version 0.1 kept only the targets' screen: train this model again to compare every gene."
    return codependency_bars(table, gene, caption)
