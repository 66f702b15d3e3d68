"""The command that compares groups."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biovnn_core import views
from biovnn_core.cli.cohorts import read_cohort_files
from biovnn_core.cli.samples import read_sample_file
from biovnn_core.cli.shared import Figure, Name, Out, Reading, open_model, say, write_chart
from biovnn_core.common.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from biovnn_core.model.model import Model

app = typer.Typer()
Metadata = Annotated[Path | None, typer.Option(help="A table of more columns about the lines.")]


@app.command()
def group(
    name: Name,
    where: Annotated[str | None, typer.Option(help="COLUMN=VALUE, such as lineage=Skin.")] = None,
    listed: Annotated[Path | None, typer.Option("--lines", help="A file that lists the group's lines.")] = None,
    lost: Annotated[str | None, typer.Option(help="The lines that have lost this gene.")] = None,
    mutated: Annotated[str | None, typer.Option(help="The lines in which this gene is mutated.")] = None,
    amplified: Annotated[str | None, typer.Option(help="The lines that have amplified this gene.")] = None,
    against: Annotated[
        str | None, typer.Option(help="COLUMN=VALUE. By default, the other lines that have a value.")
    ] = None,
    within_lineage: Annotated[
        bool | None,
        typer.Option("--within-lineage/--across-lineages", help="Hold lineage equal; the default for genotype."),
    ] = None,
    files: Annotated[
        list[Path] | None,
        typer.Option("--file", help="Expression of your own samples: compare their predictions. May be repeated."),
    ] = None,
    metadata: Annotated[
        Path | None, typer.Option(help="A table of more columns about the lines, or with --file about your samples.")
    ] = None,
    out: Out = None,
    figure: Figure = None,
    *,
    reading: Reading,
) -> None:
    """The dependencies that set one group of lines, or of your own samples, apart from another."""
    from biovnn_core.data.lines import read_names
    from biovnn_core.explain.groupings import LISTED, YES
    from biovnn_core.explain.groups import choose_group

    model = open_model(name)
    groups = read_groupings(model, None if files else metadata)
    if metadata and LISTED in groups and not (listed or lost or mutated or amplified):
        where = where or f"{LISTED}={YES}"
    choice = choose_group(read_names(listed) if listed else where, lost=lost, mutated=mutated, amplified=amplified)
    if choice is None or (where and listed):
        raise InputError(
            "Name the group with either --where COLUMN=VALUE, --lines FILE, --lost G, --mutated G or --amplified G."
        )
    if files:
        if within_lineage:
            raise InputError("--within-lineage is about cell lines. With --file, narrow the groups with --against.")
        cohort, notes = read_cohort_files(model, files, metadata, **reading), list[str]()
        chart, table = views.cohorts.comparison(cohort, choice, against, drugs=views.cohorts.kinds(cohort)[0])
        chart = replace(chart, table=table)
    else:
        read_sample_file(model, None, "", **reading)  # Refuses the options that are about new samples.
        chart, notes = views.groups.comparison(model, choice, against, groups, within_lineage=within_lineage)
    say("\n".join([*notes, f"{chart.title}.", chart.caption]))
    write_chart(model, chart, out, figure)


def read_groupings(model: Model, metadata: Path | None) -> pd.DataFrame:
    """The columns that sort lines into groups. Says what was lost from ``metadata``."""
    from biovnn_core.explain.groupings import groupings

    groups, notes = groupings(model, metadata)
    for note in notes:
        say(note)
    return groups
