"""Work that all of a model's targets share, for a server to do before the first is asked for."""

from biovnn_core.explain.codependency import residuals
from biovnn_core.explain.held_out import held_out
from biovnn_core.explain.lines import lines_to_test
from biovnn_core.explain.pathways import members
from biovnn_core.model.model import Model


def prepare(model: Model) -> None:
    """Analyse one target, which leaves the networks' activations and the screen's residuals kept."""
    gene = model.blueprint.targets[0]
    if model.has_drivers:
        for fold in held_out(model, model.target_position(gene)):
            fold.log_odds()
        model.final[0](model.inputs, 0)
        lines_to_test(model, gene)
    members(model)
    if model.measured.screens()[0].stop:
        residuals(model)
