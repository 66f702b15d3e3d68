"""Work that all of a model's targets and samples share, for a server to do before the first is asked for."""

from biovnn_core.explain.codependency import residuals
from biovnn_core.explain.held_out import held_out
from biovnn_core.explain.lines import lines_to_test
from biovnn_core.explain.neighbours import example_samples, resemblance
from biovnn_core.explain.pathways import members
from biovnn_core.model.model import Model


def prepare_targets(model: Model) -> None:
    """Have the networks keep their activations, which every explanation starts from."""
    if model.has_drivers:
        # A page that asks meanwhile starts from the first fold, so the two share the work.
        for fold in reversed(held_out(model, 0)):
            fold.log_odds()
        model.final[0](model.inputs, 0)
    members(model)


def prepare_the_rest(model: Model) -> None:
    """Keep what single views need: the corrections for samples, the unscreened lines, and the screen's residuals."""
    resemblance(model, model.read_samples(example_samples(model, count=1)))
    if model.has_drivers:
        lines_to_test(model, model.blueprint.targets[0])
    if model.measured.screens()[0].stop:
        residuals(model)
