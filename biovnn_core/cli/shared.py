"""Arguments and output that several commands have in common."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from biovnn_core.common.errors import InputError
from biovnn_core.common.files import replace_file
from biovnn_core.common.progress import OnProgress, Progress

if TYPE_CHECKING:
    import pandas as pd

    from biovnn_core.figures.chart import Chart
    from biovnn_core.model.model import Model

Name = Annotated[str, typer.Argument(help="The model's name in the store.")]
Gene = Annotated[str, typer.Option(help="A gene or a screened drug, by any of its names.")]
Out = Annotated[
    Path | None,
    typer.Option(
        help="The table to write: .csv, .tsv, .gz, .xlsx or .parquet. By default, CSV on standard output.",
        dir_okay=False,
    ),
]


@dataclass(frozen=True)
class FigureFile:
    """Where a command's figure goes, and how it looks."""

    path: Path
    width: str
    title: bool
    source: bool


# A command with a ``figure`` of this type gets the options of ``guard.FIGURE_OPTIONS``.
Figure = FigureFile | None
# One with a ``reading`` gets ``guard.READING_OPTIONS``, as keywords of ``read_samples`` for those that were given.
Reading = dict[str, Any]


def say(message: str) -> None:
    """Tell the user something that is not the result."""
    print(message, file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """Show progress as a bar on a terminal, and as a line for each step in a log. Notes are printed."""
    from rich import progress
    from rich.console import Console

    columns = [
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    ]
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Loading", total=1)

        def show(update: Progress) -> None:
            loss = f", validation loss {update.epoch.validation_loss:.4f}" if update.epoch else ""
            if not bar.console.is_terminal and update.step.split(":")[0] != bar.tasks[task].description.split(":")[0]:
                say(update.step + loss)
            # A task that has once been complete would stop its clock, as after each downloaded file.
            bar.update(task, description=update.step + loss, completed=min(update.done, 0.999))
            for note in update.notes:
                say(note)

        yield show


def open_model(name: str) -> Model:
    """Load a model, and say so if it is simulated or predicts drugs."""
    from biovnn_core.model.gene_drugs import DRUG_NOTICE
    from biovnn_core.model.manifest import SIMULATED_NOTICE
    from biovnn_core.storage import store

    model = store.load(name)
    if model.manifest.simulated:
        say(f"{SIMULATED_NOTICE}.")
    if model.measured.drugs:
        say(DRUG_NOTICE)
    return model


def write(content: bytes, out: Path | None) -> None:
    """Write a result whole or not at all."""
    try:
        if out is None:
            sys.stdout.buffer.write(content)
        elif out.exists() and not out.is_file():
            out.write_bytes(content)  # A pipe or a device.
        else:
            replace_file(out.resolve(), content)
    except BrokenPipeError:
        raise typer.Exit from None
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from None


def write_table(model: Model, table: pd.DataFrame, out: Path | None) -> None:
    """Write a table in the format that its file's name says. A last column tells of simulated data or of drugs."""
    has_notice = model.manifest.simulated or model.measured.drugs
    _write_as_named(table.assign(source=model.provenance) if has_notice else table, out)


def write_matrix(model: Model, table: pd.DataFrame, out: Path | None) -> None:
    """Write samples × targets. A simulated model is named in the first header, so that every column is a target."""
    _write_as_named(table.rename_axis("sample (simulated model)" if model.manifest.simulated else "sample"), out)


def write_chart(model: Model, chart: Chart, out: Path | None, figure: Figure) -> None:
    """Write a chart's table, and its figure if that was asked for."""
    from biovnn_core.figures.export import figure_file, figure_format
    from biovnn_core.figures.printing import Look

    write_table(model, chart.table, out)
    if figure:
        look = Look(figure.width, figure.title, figure.source)
        write(figure_file(chart, model.provenance, figure_format(figure.path), look), figure.path)


def print_table(table: pd.DataFrame) -> None:
    """Show a small table."""
    print(table.to_string(float_format="{:.4f}".format, na_rep="", index_names=False))


def _write_as_named(table: pd.DataFrame, out: Path | None) -> None:
    from biovnn_core.io.csv_export import table_format

    write(table_format(out.name if out else "")(table), out)
