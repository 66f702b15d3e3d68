"""Views of one line or sample."""

from collections.abc import Sequence
from dataclasses import replace

from biovnn_core.common.errors import InputError
from biovnn_core.explain.contributions import explain_prediction
from biovnn_core.explain.lines import ranked_dependencies
from biovnn_core.explain.neighbours import nearest_lines
from biovnn_core.figures.chart import Chart, Table
from biovnn_core.figures.contributions import dependency_ranking, waterfall
from biovnn_core.model.model import Model, Profile


def ranking(model: Model, profile: Profile, *, druggable: bool = False) -> Chart:
    """The targets, or only the ``druggable`` ones, with the most unusual dependency first."""
    ranked = ranked_dependencies(model, profile)
    if not druggable:
        return dependency_ranking(ranked, profile.name)
    if not model.druggable:
        raise InputError("This model has no druggable targets. Train with a reference folder that holds DGIdb's files.")
    chart = dependency_ranking(ranked[ranked["druggable"]], profile.name)
    return replace(chart, title=f"{chart.title} among druggable targets")


def why(model: Model, profile: Profile, gene: str, path: Sequence[str] = ()) -> Chart:
    """The steps from the baseline to a prediction, or those that a ``path`` of bars opens to."""
    return waterfall(explain_prediction(model, gene, profile), gene, profile.name, path)


def nearest(model: Model, profile: Profile, genes: list[str]) -> Table:
    """The most similar screened lines, and what their screens found for some genes."""
    rows = nearest_lines(model, profile, list(dict.fromkeys(genes)))
    caption = f"The gene columns are these lines' own screens. {model.measured.label}."
    return Table("Nearest screened lines", caption, rows, list(rows.columns))
