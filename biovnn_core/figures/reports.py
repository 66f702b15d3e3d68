"""Everything about one gene or one sample, as one offline page."""

from collections.abc import Callable

from biovnn_core.common.errors import InputError
from biovnn_core.explain import features, lines, reactions, states
from biovnn_core.explain.contributions import explain_prediction
from biovnn_core.explain.neighbours import nearest_lines, resemblance
from biovnn_core.explain.pathways import rank_pathways, telling_pathways
from biovnn_core.explain.separation import separation
from biovnn_core.explain.wording import RESEARCH_ONLY, accuracy_sentence, resemblance_sentence
from biovnn_core.figures import pathways, predictions
from biovnn_core.figures.chart import Chart
from biovnn_core.figures.contributions import dependency_ranking, waterfall
from biovnn_core.figures.export import Table, to_html
from biovnn_core.figures.hierarchy import state_chart
from biovnn_core.figures.reactions import partner_chart
from biovnn_core.model.model import Model
from biovnn_core.model.preprocessing import Samples

Parts = list[Chart | Table | str]
EXPLAINED_TARGETS = 5
TABLE_ROWS = 25


def gene_report(model: Model, gene: str) -> bytes:
    """A target's accuracy, predictions, pathways, biomarkers, reactions and drugs."""
    gene = model.find_target(gene)
    parts: Parts = [accuracy_sentence(model, gene)]
    sections: list[Callable[[Model, str], Parts]] = [_predictions, _pathways, _biomarkers, _reactions]
    for section in sections:
        try:
            parts += section(model, gene)
        except InputError as error:
            parts.append(str(error))
    if drugs := model.targets.at[gene, "drugs"]:
        parts.append(f"Drugs that DGIdb lists, approved ones first: {drugs}.")
    return to_html(f"{gene} dependency", model.provenance, parts)


def sample_report(
    model: Model, name: str, samples: Samples | None = None, *, gene: str | None = None, druggable: bool = False
) -> bytes:
    """The ranked dependencies of a line, or of one of ``samples``, and the reasons for the first few.

    A chosen ``gene`` is explained first, and ``druggable`` keeps only the druggable targets.
    """
    profile = model.profile(name, samples)
    ranked = lines.ranked_dependencies(model, profile)
    if druggable:
        ranked = ranked[ranked["druggable"]]
    chosen = [model.find_target(gene)] if gene else []
    genes = list(dict.fromkeys([*chosen, *ranked.index[:EXPLAINED_TARGETS]]))
    parts: Parts = [f"{profile.status}. {RESEARCH_ONLY}"]
    if druggable:
        parts.append("Only druggable targets are ranked.")
    if samples is not None:
        parts.append(resemblance_sentence(resemblance(model, samples).loc[name]))
    listed = ranked.head(TABLE_ROWS).assign(drugs=lambda rows: rows["drugs"].str.split(", ").str[:5].str.join(", "))
    parts += [dependency_ranking(ranked, profile.name), Table("Targets", listed)]
    parts.append(Table("Nearest screened lines, and their measured dependency", nearest_lines(model, profile, genes)))
    for gene in genes:
        parts += [
            accuracy_sentence(model, gene),
            waterfall(explain_prediction(model, gene, profile), gene, profile.name),
        ]
    return to_html(f"Predicted dependencies of {profile.name}", model.provenance, parts)


def _predictions(model: Model, gene: str) -> Parts:
    table, untested = lines.line_predictions(model, gene), lines.lines_to_test(model, gene)
    parts: Parts = [
        predictions.predictions_by_group(table, gene, lines.lineages(model)),
        predictions.predicted_against_measured(table, gene, model.measured.label),
    ]
    if len(untested):
        parts.append(predictions.lines_to_test_chart(untested, gene, model.targets.at[gene, "dependent_share"]))
    return parts


def _pathways(model: Model, gene: str) -> Parts:
    ranked, tests = rank_pathways(model, gene), separation(model, gene)
    best, telling = ranked.index[0], telling_pathways(ranked)
    pair = map(model.profile, lines.extreme_lines(model, gene))
    return [
        pathways.pathway_ranking(ranked, gene),
        pathways.state_plot(states.pathway_states(model, gene, best), gene, tests.loc[best]),
        pathways.own_against_others(tests, gene) if tests["own"].any() else f"{gene} is in no pathway.",
        state_chart(model.hierarchy, telling, states.line_states(model, gene, *pair), gene),
        pathways.heat_map(states.state_map(model, gene, telling), gene, model.hierarchy.names),
    ]


def _biomarkers(model: Model, gene: str) -> Parts:
    importance = features.feature_importance(model, gene)
    table = features.expression_against_dependency(model, gene, importance.index[0])
    return [
        predictions.importance_bars(importance, gene),
        predictions.expression_chart(table, gene, importance.index[0], model.measured.label),
    ]


def _reactions(model: Model, gene: str) -> Parts:
    tests = reactions.partner_tests(model, gene)
    parts: Parts = [
        partner_chart(reactions.pathway_importance(model, gene, test["pathway_id"]), gene, test, "attribution")
        for _, test in tests.head(1).iterrows()
    ]
    return [*parts, Table("Candidate new partners", reactions.candidate_partners(model, gene).head(TABLE_ROWS))]
