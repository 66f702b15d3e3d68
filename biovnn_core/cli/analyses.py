"""Commands that explain a model. Each writes a table, and most can draw it too."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import biovnn_core
from biovnn_core import views
from biovnn_core.cli.groups import Metadata, read_groupings
from biovnn_core.cli.samples import File, Sample, read_sample_file
from biovnn_core.cli.shared import Figure, Gene, Name, Out, open_model, say, write, write_chart, write_table
from biovnn_core.common.errors import InputError

if TYPE_CHECKING:
    from biovnn_core.model.model import Model

app = typer.Typer()
Pathway = Annotated[str | None, typer.Option(help="A pathway, by id or name.")]
Measure = Annotated[Literal["attribution", "weight"], typer.Option(help="weight is the paper's, for its architecture.")]


@app.command()
def drivers(
    name: Name,
    gene: Annotated[str | None, typer.Option(help="A gene, by any of its names.")] = None,
    drug: Annotated[str | None, typer.Option(help="A screened drug, in any case and punctuation.")] = None,
    out: Out = None,
    figure: Figure = None,
) -> None:
    """The few independent causes that a gene's dependency or a drug's response is predicted from, strongest first."""
    from biovnn_core.explain.wording import accuracy_sentence

    if (gene is None) == (drug is None):
        raise InputError("Give either --gene or --drug.")
    model = open_model(name)
    gene = views.names.find_target(model, gene) if gene else views.drugs.named(model, drug or "")
    say(biovnn_core.answer(model, gene))
    say(accuracy_sentence(model, gene))
    write_chart(model, views.drivers.summary(model, gene), out, figure)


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
    from biovnn_core.explain.wording import accuracy_sentence
    from biovnn_core.storage import store

    model, gene = _open_target(name, gene)
    say(accuracy_sentence(model, gene))
    if sample is not None:
        profile = model.profile(sample, read_sample_file(model, file, sample))
        explanation = biovnn_core.explain_prediction(model, gene, profile)
        say(f"{profile.label}: log-odds {explanation.log_odds:.4f}.")
        chart = replace(
            views.samples.why(model, profile, gene), table=explanation.genes() if genes else explanation.table()
        )
    elif file or genes:
        raise InputError("--file and --genes need --sample, to say whose prediction to explain.")
    else:
        chart = views.pathways.ranking(model, gene, [store.load(other) for other in store.other_seeds(model.manifest)])
    write_chart(model, chart, out, figure)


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
    from biovnn_core.explain.groupings import grouping

    model, gene = _open_target(name, gene)
    groups = grouping(read_groupings(model, metadata), within) if within else None
    if line:
        chart = views.hierarchy.outline(model, gene, "state", [model.profile(each) for each in line])
    elif heat_map:
        chart = views.pathways.heat_map(model, gene)
        # Scripts look pathways up by id.
        ids = {f"{title} ({pathway})": pathway for pathway, title in model.hierarchy.names.items()}
        chart = replace(chart, table=chart.table.rename(columns=ids))
    elif pathway:
        chart = views.pathways.states(model, gene, model.find_pathway(pathway), groups)
        say(chart.caption)
    else:
        chart = views.pathways.own_against_others(model, gene, groups)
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
    model, gene = _open_target(name, gene)
    if candidates:
        chart = views.reactions.candidates(model, gene, measure)
    elif pathway:
        chart = views.reactions.partners(model, gene, model.find_pathway(pathway), measure)
    else:
        tests = biovnn_core.partner_tests(model, gene, measure=measure)
        chart = replace(views.reactions.overall(model, gene, measure), table=tests)
    say(chart.caption)
    write_chart(model, chart, out, figure)


@app.command()
def biomarkers(
    name: Name,
    gene: Gene,
    feature: Annotated[
        str | None, typer.Option(help="A gene's expression, or 'TP53 mutation', say, against the dependency.")
    ] = None,
    out: Out = None,
    figure: Figure = None,
) -> None:
    """The features that a target's predictions rest on, each beside its own test against the dependency."""
    model, gene = _open_target(name, gene)
    if feature:
        chart = views.genes.expression(model, gene, views.names.find_feature(model, feature))
    else:
        chart = views.genes.biomarkers(model, gene)
        chart = replace(chart, table=chart.table.join(views.genes.features_alone(model, gene).table))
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
    view = views.genes.untested if untested else views.genes.by_group
    model, gene = _open_target(name, gene)
    write_chart(model, view(model, gene), out, figure)


@app.command()
def drugs(name: Name, gene: Gene, out: Out = None) -> None:
    """A gene's drugs, the best supported first; or the genes of a screened drug."""
    model = open_model(name)
    view = views.drugs.evidence(model, views.names.find_screened(model, gene))
    say(view.caption)
    write_table(model, view.table, out)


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
    from biovnn_core.figures.pathways import scan_chart
    from biovnn_core.figures.performance import cluster_chart, weight_chart

    model = open_model(name)
    match what:
        case "separation":
            chart = scan_chart(biovnn_core.separation_scan(model))
        case "reactions":
            chart = scan_chart(biovnn_core.reaction_scan(model, measure=measure))
        case "clusters":
            chart = cluster_chart(biovnn_core.gene_clusters(model))
        case "weights":
            chart = weight_chart(biovnn_core.weight_distribution(model, *([open_model(beside)] if beside else [])))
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
    model = open_model(name)
    if sample:
        write(
            views.reports.sample_report(
                model, sample, read_sample_file(model, file, sample), gene=gene, druggable=druggable
            ),
            out,
        )
    elif gene and not (file or druggable):
        write(views.reports.gene_report(model, gene), out)
    else:
        raise InputError("Give --gene, --sample or both. --file and --druggable need --sample.")


def _open_target(name: str, gene: str) -> tuple[Model, str]:
    model = open_model(name)
    return model, views.names.find_target(model, gene)
