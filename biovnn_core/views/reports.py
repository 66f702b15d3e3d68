"""Everything about one gene or one sample, as one offline page."""

from collections.abc import Callable
from dataclasses import replace

from biovnn_core.common.errors import InputError
from biovnn_core.explain.answer import answer
from biovnn_core.explain.neighbours import resemblance
from biovnn_core.explain.sample_notes import resemblance_sentence
from biovnn_core.explain.terms import terms_of
from biovnn_core.explain.wording import RESEARCH_ONLY, accuracy_sentence
from biovnn_core.figures.chart import Chart, Table
from biovnn_core.figures.reports import Part, report_html
from biovnn_core.model.model import Model
from biovnn_core.model.preprocessing import Samples
from biovnn_core.views import bench, drivers, drugs, genes, hierarchy, pathways, reactions, screen
from biovnn_core.views.names import find_screened, find_target
from biovnn_core.views.samples import nearest, ranking, why

EXPLAINED_TARGETS, LISTED_TARGETS, LISTED_FEATURES = 5, 25, 25


def _first_features_alone(model: Model, gene: str) -> Table:
    view = genes.features_alone(model, gene)
    return replace(view, table=view.table.head(LISTED_FEATURES))


View = Callable[[Model, str], Chart | Table]
SCREEN_VIEWS: list[View] = [screen.measured, screen.codependent, drugs.evidence]
GENE_VIEWS: list[View] = [
    *(genes.by_group, genes.against_measured, bench.panel, genes.untested, screen.codependent),
    *(pathways.ranking, pathways.states, pathways.own_against_others, hierarchy.outline, pathways.heat_map),
    *(genes.biomarkers, genes.expression, _first_features_alone),
    *(reactions.overall, reactions.partners, reactions.candidates, drugs.evidence),
]


def gene_report(model: Model, gene: str) -> bytes:
    """Every view of a target; or for another screened gene, its measurements and co-dependent genes."""
    gene = find_screened(model, gene)
    is_target = gene in model.targets.index
    parts: list[Part] = [accuracy_sentence(model, gene) if is_target else screen.no_target(model, gene)]
    if is_target and model.has_drivers:
        parts = [answer(model, gene), *parts]
        if plots := drivers.plots(model, gene):
            parts += [drivers.table(model, gene), *plots]
    for view in GENE_VIEWS if is_target else SCREEN_VIEWS:
        if view is screen.codependent and gene in model.measured.drugs:
            continue
        try:
            parts.append(view(model, gene))
        except InputError as error:
            parts.append(str(error))
    # Several views may be missing for one reason, which is then given once.
    return report_html(f"{gene} {terms_of(model, gene).noun}", model.provenance, list(dict.fromkeys(parts)))


def _listed(title: str, ranked: Chart) -> Table:
    rows = ranked.table.head(LISTED_TARGETS)
    return Table(title, "", rows.loc[:, (rows.notna() & (rows != "")).any()])


def sample_report(
    model: Model, name: str, samples: Samples | None = None, *, gene: str | None = None, druggable: bool = False
) -> bytes:
    """The ranked dependencies of a line, or of one of ``samples``, and the reasons for the first few.

    A chosen ``gene`` is explained first, and ``druggable`` keeps only the druggable targets.
    """
    profile = model.profile(name, samples)
    ranked = ranking(model, profile, druggable=druggable)
    explained = list(ranked.table.index[:EXPLAINED_TARGETS])
    if gene:
        explained = list(dict.fromkeys([find_target(model, gene), *explained]))
    parts: list[Part] = [f"{profile.status}. {RESEARCH_ONLY}"]
    if samples is not None:
        parts.append(resemblance_sentence(resemblance(model, samples).loc[name]))
    parts += [ranked, _listed("Targets", ranked)]
    if model.measured.drugs and ranked.table.index[0] not in model.measured.drugs:
        parts += [of_drugs := ranking(model, profile, drugs=True), _listed("Drugs", of_drugs)]
    parts.append(nearest(model, profile, explained))
    for target in explained:
        parts += [accuracy_sentence(model, target), why(model, profile, target)]
    return report_html(f"Predicted dependencies of {profile.name}", model.provenance, parts)
