"""Commands about any screened gene, and for planning an experiment."""

from typing import Annotated

import typer

from biovnn_core import views
from biovnn_core.cli.samples import File, read_sample_file
from biovnn_core.cli.shared import Figure, Gene, Name, Out, Reading, open_model, say, write_chart, write_table

app = typer.Typer()
Screened = Annotated[str, typer.Option(help="Any screened gene, by any of its names.")]


@app.command()
def measured(name: Name, gene: Screened, out: Out = None, figure: Figure = None) -> None:
    """What the screen found for any gene in each line, and the reason if it is no target."""
    model = open_model(name)
    gene = views.names.find_screened(model, gene)
    if gene not in model.targets.index:
        say(views.screen.no_target(model, gene))
    write_chart(model, views.screen.measured(model, gene), out, figure)


@app.command()
def codependent(name: Name, gene: Screened, out: Out = None, figure: Figure = None) -> None:
    """The genes that the same lines need, beyond lineage and a screen's quality."""
    model = open_model(name)
    chart = views.screen.codependent(model, views.names.find_screened(model, gene))
    say(chart.caption)
    write_chart(model, chart, out, figure)


@app.command()
def panel(
    name: Name,
    gene: Gene,
    size: Annotated[int, typer.Option(help="How many lines of each kind.")] = 5,
    out: Out = None,
) -> None:
    """Lines for the bench: dependent ones, controls of their lineages, and the likeliest unscreened ones."""
    model = open_model(name)
    view = views.bench.panel(model, views.names.find_target(model, gene), size)
    say(view.caption)
    write_table(model, view.table, out)


@app.command()
def what_if(
    name: Name,
    sample: Annotated[str, typer.Option(help="A cell line by id or name, or a sample in --file.")],
    mutate: Annotated[list[str] | None, typer.Option(help="Give this gene a mutation.")] = None,
    lose: Annotated[list[str] | None, typer.Option(help="Take this gene as lost.")] = None,
    wild_type: Annotated[list[str] | None, typer.Option(help="Take this gene's mutation away.")] = None,
    restore: Annotated[list[str] | None, typer.Option(help="Take this gene's loss away.")] = None,
    file: File = None,
    out: Out = None,
    figure: Figure = None,
    *,
    reading: Reading,
) -> None:
    """Which predictions move if genes are mutated or lost. This rests on association. Options may be repeated."""
    from biovnn_core.explain.what_if import LOST, MUTATED, RESTORED, WILD_TYPE

    model = open_model(name)
    samples = read_sample_file(model, file, sample, **reading)
    asked = {MUTATED: mutate, LOST: lose, WILD_TYPE: wild_type, RESTORED: restore}
    profile = model.profile(sample, samples)
    chart = views.bench.what_if(model, profile, {state: genes for state, genes in asked.items() if genes})
    say(f"{chart.title}? {chart.caption}")
    write_chart(model, chart, out, figure)
