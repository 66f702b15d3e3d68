"""Commands that explain a model. Each writes a table, and most can draw it too."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from biovnn_core.cli.shared import Figure, Gene, Name, Out, open_model, say, write, write_chart
from biovnn_core.common.errors import InputError

if TYPE_CHECKING:
    from biovnn_core.model.model import Model
    from biovnn_core.model.preprocessing import Samples

app = typer.Typer()
Sample = Annotated[str | None, typer.Option(help="A cell line by id or name, or a sample in --file.")]
File = Annotated[Path | None, typer.Option(help="Expression of new samples, where --sample is one of them.")]
Pathway = Annotated[str | None, typer.Option(help="A pathway, by id or name.")]
Measure = Annotated[Literal["attribution", "weight"], typer.Option(help="weight is the paper's, for its architecture.")]
Metadata = Annotated[Path | None, typer.Option(help="A table of more columns about the lines.")]


@app.command()
def explain(
    name: Name,
    gene: Gene,
    sample: Sample = None,
    file: File = None,
    genes: Annotated[bool, typer.Option("--genes", help="With --sample: by gene, not by pathway.")] = False,
    out: Out = None,
    figure: Figure = None,
) -> None:
    """Rank all pathways for a gene, or take one sample's prediction apart."""
    from biovnn_core.explain.contributions import explain_prediction
    from biovnn_core.explain.pathways import rank_pathways
    from biovnn_core.explain.wording import accuracy_sentence
    from biovnn_core.figures.contributions import waterfall
    from biovnn_core.figures.pathways import pathway_ranking
    from biovnn_core.storage import store

    model, gene = _open_target(name, gene)
    say(accuracy_sentence(model, gene))
    if sample is None:
        if file or genes:
            raise InputError("--file and --genes need --sample, to say whose prediction to explain.")
        seeds = [store.load(other) for other in store.other_seeds(model.manifest)]
        write_chart(model, pathway_ranking(rank_pathways(model, gene, seeds=seeds), gene), out, figure)
        return
    profile = model.profile(sample, _read(model, file, sample))
    explanation = explain_prediction(model, gene, profile)
    say(f"{profile.label}: log-odds {explanation.log_odds:.4f}.")
    chart = waterfall(explanation, gene, profile.name)
    write_chart(model, replace(chart, table=explanation.genes() if genes else explanation.table()), out, figure)


@app.command()
def states(
    name: Name,
    gene: Gene,
    pathway: Pathway = None,
    line: Annotated[
        list[str] | None, typer.Option(help="Show these lines' states on the hierarchy; repeat it.")
    ] = None,
    heat_map: Annotated[bool, typer.Option("--heat-map", help="The gene's pathways by lines, clustered.")] = False,
    within: Annotated[str | None, typer.Option(help="The column to stratify by, in place of lineage.")] = None,
    metadata: Metadata = None,
    out: Out = None,
    figure: Figure = None,
) -> None:
    """Class separation of every pathway's states, or the states themselves."""
    from biovnn_core.explain.groupings import grouping, groupings
    from biovnn_core.explain.pathways import rank_pathways, telling_pathways
    from biovnn_core.explain.separation import separation
    from biovnn_core.explain.states import line_states, pathway_states, state_map
    from biovnn_core.figures import pathways
    from biovnn_core.figures.hierarchy import state_chart

    model, gene = _open_target(name, gene)
    columns, notes = groupings(model, metadata)
    for note in notes:
        say(note)
    groups = grouping(columns, within) if within else None
    if line:
        shown = telling_pathways(rank_pathways(model, gene))
        chart = state_chart(model.hierarchy, shown, line_states(model, gene, *map(model.profile, line)), gene)
    elif heat_map:
        chart = pathways.heat_map(
            state_map(model, gene, telling_pathways(rank_pathways(model, gene))), gene, model.hierarchy.names
        )
    elif pathway:
        test = separation(model, gene, within=groups).loc[model.find_pathway(pathway)]
        chart = pathways.state_plot(pathway_states(model, gene, pathway), gene, test, groups)
    else:
        chart = pathways.own_against_others(separation(model, gene, within=groups).sort_values("p"), gene)
    write_chart(model, chart, out, figure)


@app.command()
def reactions(
    name: Name,
    gene: Gene,
    pathway: Pathway = None,
    candidates: Annotated[bool, typer.Option("--candidates", help="List candidate new partners.")] = False,
    measure: Measure = "attribution",
    out: Out = None,
    figure: Figure = None,
) -> None:
    """Importance of a gene's reaction partners against a pathway's other genes."""
    from biovnn_core.explain.reactions import candidate_partners, partner_test, partner_tests, pathway_importance
    from biovnn_core.figures.reactions import candidate_chart, partner_chart

    model, gene = _open_target(name, gene)
    if candidates:
        write_chart(
            model, candidate_chart(candidate_partners(model, gene, measure=measure), gene, measure), out, figure
        )
        return
    tests = partner_tests(model, gene, measure=measure)
    test = partner_test(model, gene, model.find_pathway(pathway) if pathway else None, measure=measure)
    chart = partner_chart(pathway_importance(model, gene, test["pathway_id"], measure=measure), gene, test, measure)
    write_chart(model, chart if pathway else replace(chart, table=tests), out, figure)


@app.command()
def biomarkers(
    name: Name,
    gene: Gene,
    feature: Annotated[str | None, typer.Option(help="This gene's expression against the dependency.")] = None,
    out: Out = None,
    figure: Figure = None,
) -> None:
    """The genes whose expression a target's predictions rest on."""
    from biovnn_core.explain.features import expression_against_dependency, feature_importance
    from biovnn_core.figures.predictions import expression_chart, importance_bars

    model, gene = _open_target(name, gene)
    if feature:
        chart = expression_chart(
            expression_against_dependency(model, gene, feature), gene, feature, model.measured.label
        )
    else:
        chart = importance_bars(feature_importance(model, gene), gene)
    write_chart(model, chart, out, figure)


@app.command()
def lines(
    name: Name,
    gene: Gene,
    untested: Annotated[bool, typer.Option("--untested", help="Only the lines to test next.")] = False,
    out: Out = None,
    figure: Figure = None,
) -> None:
    """A gene's prediction in every line, beside what was measured."""
    from biovnn_core.explain.lines import line_predictions, lineages, lines_to_test
    from biovnn_core.figures.predictions import lines_to_test_chart, predictions_by_group

    model, gene = _open_target(name, gene)
    if untested:
        chart = lines_to_test_chart(lines_to_test(model, gene), gene, model.targets.at[gene, "dependent_share"])
    else:
        table = line_predictions(model, gene)
        chart = replace(predictions_by_group(table, gene, lineages(model)), table=table)
    write_chart(model, chart, out, figure)


@app.command()
def rank(
    name: Name,
    sample: Annotated[str, typer.Option(help="A cell line by id or name, or a sample in --file.")],
    file: File = None,
    out: Out = None,
    figure: Figure = None,
) -> None:
    """One line's or sample's targets, the most unusual dependency first."""
    from biovnn_core.explain.lines import ranked_dependencies
    from biovnn_core.figures.contributions import dependency_ranking

    model = open_model(name)
    profile = model.profile(sample, _read(model, file, sample))
    say(profile.label)
    write_chart(model, dependency_ranking(ranked_dependencies(model, profile), profile.name), out, figure)


@app.command()
def group(
    name: Name,
    where: Annotated[str | None, typer.Option(help="COLUMN=VALUE, such as lineage=Skin.")] = None,
    listed: Annotated[Path | None, typer.Option("--lines", help="A file that lists the group's lines.")] = None,
    against: Annotated[
        str | None, typer.Option(help="COLUMN=VALUE. By default, the other lines that have a value.")
    ] = None,
    metadata: Metadata = None,
    out: Out = None,
    figure: Figure = None,
) -> None:
    """The dependencies that set one group of lines apart from another."""
    from biovnn_core.data.lines import read_names
    from biovnn_core.explain.groupings import LISTED, YES, groupings
    from biovnn_core.views.groups import comparison

    model = open_model(name)
    groups, notes = groupings(model, metadata)
    if metadata and LISTED in groups and not listed:
        where = where or f"{LISTED}={YES}"
    if bool(where) == bool(listed):
        raise InputError("Name the group with either --where COLUMN=VALUE or --lines FILE.")
    for note in notes:
        say(note)
    chart, lost = comparison(model, read_names(listed) if listed else str(where), against, groups)
    say("\n".join([*lost, f"{chart.title}."]))
    write_chart(model, chart, out, figure)


@app.command()
def scan(
    name: Name,
    what: Annotated[
        Literal["separation", "reactions", "clusters", "weights"],
        typer.Argument(help="clusters and weights are for a dense control."),
    ],
    measure: Measure = "attribution",
    beside: Annotated[str | None, typer.Option(help="With weights: another model to draw too.")] = None,
    out: Out = None,
    figure: Figure = None,
) -> None:
    """One of the paper's analyses over the whole model."""
    from biovnn_core.explain.dense import gene_clusters, weight_distribution
    from biovnn_core.explain.reactions import reaction_scan
    from biovnn_core.explain.separation import separation_scan
    from biovnn_core.figures.pathways import scan_chart
    from biovnn_core.figures.performance import cluster_chart, weight_chart

    model = open_model(name)
    match what:
        case "separation":
            chart = scan_chart(separation_scan(model))
        case "reactions":
            chart = scan_chart(reaction_scan(model, measure=measure))
        case "clusters":
            chart = cluster_chart(gene_clusters(model))
        case "weights":
            chart = weight_chart(weight_distribution(model, *([open_model(beside)] if beside else [])))
    say(chart.caption)
    write_chart(model, chart, out, figure)


@app.command()
def report(
    name: Name,
    out: Annotated[Path, typer.Option(help="The HTML file to write.", dir_okay=False)],
    gene: Annotated[str | None, typer.Option(help="A target, by any of its names.")] = None,
    sample: Sample = None,
    file: File = None,
    druggable: Annotated[bool, typer.Option("--druggable", help="With --sample: rank only druggable targets.")] = False,
) -> None:
    """Everything about a gene or a sample, as one offline HTML file. With both, the sample's gene comes first."""
    from biovnn_core.figures.reports import gene_report, sample_report
    from biovnn_core.views.names import find_target

    model = open_model(name)
    gene = gene and find_target(model, gene)
    if sample:
        write(sample_report(model, sample, _read(model, file, sample), gene=gene, druggable=druggable), out)
    elif gene and not (file or druggable):
        write(gene_report(model, gene), out)
    else:
        raise InputError("Give --gene, --sample or both. --file and --druggable need --sample.")


def _open_target(name: str, gene: str) -> tuple["Model", str]:
    from biovnn_core.views.names import find_target

    model = open_model(name)
    return model, find_target(model, gene)


def _read(model: "Model", file: Path | None, sample: str) -> "Samples | None":
    """Read the file that a sample is in, if there is one, and say how it was read."""
    from biovnn_core.views.samples import reading_notes

    if file is None:
        return None
    samples = model.read_samples(file)
    say("\n".join(reading_notes(model, samples, sample=model.profile(sample, samples).name)))
    return samples
