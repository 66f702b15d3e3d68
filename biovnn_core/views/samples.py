"""Views of one line or sample."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.explain.contributions import explain_prediction
from biovnn_core.explain.drugs import one_screen
from biovnn_core.explain.lines import ranked_dependencies
from biovnn_core.explain.neighbours import nearest_lines
from biovnn_core.explain.terms import terms_of
from biovnn_core.figures.chart import Chart, Table
from biovnn_core.figures.contributions import dependency_ranking, waterfall
from biovnn_core.figures.values import value_ranking
from biovnn_core.model.model import Model, Profile
from biovnn_core.model.preprocessing import Samples

NEAREST = 10


def ranking(model: Model, profile: Profile, *, druggable: bool = False, drugs: bool = False) -> Chart:
    """The genes, only the ``druggable`` ones, or the screened ``drugs``, with the most unusual first."""
    if drugs and not model.measured.drugs:
        raise InputError(f"{model.name} was trained without a drug screen. Train a model with --drugs.")
    ranked = one_screen(model, ranked_dependencies(model, profile), drugs=drugs)
    first = ranked.index[0]
    drugs = first in model.measured.drugs
    if druggable := druggable and not drugs:
        if not model.druggable:
            raise InputError(
                "This model has no druggable targets. Train with a reference folder that holds DGIdb's files."
            )
        ranked = ranked[ranked["druggable"]]
    if model.has_values[first]:
        chart = value_ranking(ranked, profile.name, terms_of(model, first).unit, drugs=drugs)
    else:
        chart = dependency_ranking(ranked, profile.name)
    return replace(chart, title=f"{chart.title} among druggable targets") if druggable else chart


def intervals(model: Model, samples: Samples) -> pd.DataFrame:
    """A row for each sample and target with values: the probability, and the value between its interval's ends."""
    parts = {
        "predicted": model.predict(samples),
        "value": model.predict_effect(samples),
        "low": model.predict_effect(samples, end="low"),
        "high": model.predict_effect(samples, end="high"),
    }
    table = pd.DataFrame({name: part.loc[:, model.has_values].stack() for name, part in parts.items()})
    return table.rename_axis(["sample", "target"]).reset_index("target")


def why(model: Model, profile: Profile, gene: str, path: Sequence[str] = ()) -> Chart:
    """The steps from the baseline to a prediction, or those that a ``path`` of bars opens to."""
    return waterfall(
        explain_prediction(model, gene, profile), gene, profile.name, path, noun=terms_of(model, gene).noun
    )


def nearest(model: Model, profile: Profile, genes: list[str]) -> Table:
    """The most similar screened lines, and what their screens found for some genes."""
    genes = list(dict.fromkeys(genes))
    # A line may be in one screen and not in the other.
    rows = nearest_lines(model, profile, genes, count=len(model.folds)).dropna(subset=genes, how="all").head(NEAREST)
    drugs = model.measured.drugs
    units = dict.fromkeys(f"Measured {drugs[gene].scale}" if gene in drugs else model.measured.label for gene in genes)
    caption = f"The last columns are these lines' own screens. {'. '.join(units)}."
    return Table("Nearest screened lines", caption, rows, list(rows.columns))
