"""Commands about lines and new samples."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import biovnn_core
from biovnn_core import views
from biovnn_core.cli.shared import Figure, Name, Out, Reading, open_model, say, write_chart, write_matrix, write_table
from biovnn_core.common.errors import InputError

if TYPE_CHECKING:
    from biovnn_core.model.model import Model
    from biovnn_core.model.preprocessing import Samples

app = typer.Typer()
Sample = Annotated[str | None, typer.Option(help="A cell line by id or name, or a sample in --file.")]
File = Annotated[Path | None, typer.Option(help="Expression of new samples, where --sample is one of them.")]


@app.command()
def predict(
    name: Name,
    files: Annotated[list[Path], typer.Argument(help="Expression of new samples, in any unit.")],
    out: Out = None,
    effect: Annotated[
        Path | None, typer.Option(help="Also write the predicted gene effect or AUC, in the same layout.")
    ] = None,
    intervals: Annotated[
        Path | None, typer.Option(help="Also write each such value with its 80% interval, a row per sample and target.")
    ] = None,
    spread: Annotated[
        Path | None, typer.Option(help="Also write how much the folds disagree, in the same layout.")
    ] = None,
    findings: Annotated[Path | None, typer.Option(help="Also write what was found in each sample.")] = None,
    *,
    reading: Reading,
) -> None:
    """Probabilities of dependency, or of sensitivity to a drug: a row per sample, a column per target."""
    model = open_model(name)
    samples = model.read_samples(*files, **reading)
    say("\n".join(views.readings.reading_notes(model, samples)))
    # A model without values refuses before anything is written.
    if effect:
        write_matrix(model, model.predict_effect(samples), effect)
    if intervals:
        write_table(model, views.samples.intervals(model, samples), intervals)
    write_matrix(model, model.predict(samples), out)
    if spread:
        write_matrix(model, model.spread(samples), spread)
    if findings:
        write_table(model, biovnn_core.resemblance(model, samples), findings)


@app.command()
def rank(
    name: Name,
    sample: Annotated[str, typer.Option(help="A cell line by id or name, or a sample in --file.")],
    file: File = None,
    drugs: Annotated[bool, typer.Option("--drugs", help="Rank the screened drugs, in place of the genes.")] = False,
    out: Out = None,
    figure: Figure = None,
    *,
    reading: Reading,
) -> None:
    """One line's or sample's targets, the most unusual dependency first."""
    model = open_model(name)
    profile = model.profile(sample, read_sample_file(model, file, sample, **reading))
    say(profile.label)
    write_chart(model, views.samples.ranking(model, profile, drugs=drugs), out, figure)


def read_sample_file(model: Model, file: Path | None, sample: str, **options: Any) -> Samples | None:
    """Read the file that a sample is in, if there is one, with ``read_samples``'s options, and say what was found."""
    if file is None:
        if options:
            raise InputError("Genotype, --tissue, --length-bias and --shrink are about new samples. Give their --file.")
        return None
    samples = model.read_samples(file, **options)
    say("\n".join(views.readings.reading_notes(model, samples, sample=model.profile(sample, samples).name)))
    return samples
