"""Work that all of a model's targets share, for a server to do before the first is asked for."""

from biovnn_core.explain.codependency import residuals
from biovnn_core.explain.lines import lines_to_test
from biovnn_core.explain.pathways import members
from biovnn_core.model.model import Model


def prepare(model: Model) -> None:
    """Analyse one target that has no gaps, which leaves the networks' activations and the screen's residuals kept."""
    gene = model.measured.values.count().idxmax()
    if model.has_drivers:
        for fold in model.held_out(model.target_position(gene)):
            fold.network(fold.inputs, 0)
        model.final[0](model.inputs, 0)
        lines_to_test(model, gene)
    members(model)
    if model.measured.screens()[0].stop:
        residuals(model)
