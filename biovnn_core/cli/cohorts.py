"""The command that reports on a user's whole cohort."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import biovnn_core
from biovnn_core import views
from biovnn_core.cli.shared import Name, Reading, open_model, say, write
from biovnn_core.common.errors import InputError

if TYPE_CHECKING:
    from biovnn_core.explain.cohorts import PredictedCohort
    from biovnn_core.model.model import Model

app = typer.Typer()


@app.command()
def cohort(
    name: Name,
    files: Annotated[list[Path], typer.Argument(help="Expression of your samples, in any unit.")],
    out: Annotated[Path, typer.Option(help="The HTML file to write.", dir_okay=False)],
    metadata: Annotated[Path | None, typer.Option(help="A table of annotations, with a row for each sample.")] = None,
    where: Annotated[list[str] | None, typer.Option(help="COLUMN=VALUE: a group to compare. May be repeated.")] = None,
    against: Annotated[str | None, typer.Option(help="COLUMN=VALUE. By default, the others that have a value.")] = None,
    screen: Annotated[Path | None, typer.Option(help="Your own CRISPR screen of any of the samples.")] = None,
    *,
    reading: Reading,
) -> None:
    """Your samples clustered, mapped and compared by group, as one offline HTML file."""
    if against and not where:
        raise InputError("--against needs --where, to name the group that is set against it.")
    model = open_model(name)
    read = read_cohort_files(model, files, metadata, **reading)
    own = biovnn_core.read_screen(read, screen) if screen else None
    if own:
        say("\n".join(own.notes))
    write(views.cohorts.cohort_report(read, where or (), against=against, screen=own), out)


def read_cohort_files(model: Model, files: list[Path], metadata: Path | None, **options: Any) -> PredictedCohort:
    """Predict and annotate samples, with ``read_samples``'s options, and say what was found and what was lost."""
    read = biovnn_core.predict_cohort(model, *files, metadata=metadata, **options)
    say("\n".join([*views.readings.reading_notes(model, read.samples), *read.notes]))
    return read
