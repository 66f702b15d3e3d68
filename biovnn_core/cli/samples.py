"""Commands about lines and new samples."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biovnn_core import views
from biovnn_core.cli.shared import Figure, Name, Out, open_model, say, write_chart, write_matrix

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
    spread: Annotated[
        Path | None, typer.Option(help="Also write how much the folds disagree, in the same layout.")
    ] = None,
) -> None:
    """Probabilities of dependency: a row per sample, a column per target."""
    model = open_model(name)
    samples = model.read_samples(*files)
    say("\n".join(views.readings.reading_notes(model, samples)))
    write_matrix(model, model.predict(samples), out)
    if spread:
        write_matrix(model, model.spread(samples), spread)


@app.command()
def rank(
    name: Name,
    sample: Annotated[str, typer.Option(help="A cell line by id or name, or a sample in --file.")],
    file: File = None,
    out: Out = None,
    figure: Figure = None,
) -> None:
    """One line's or sample's targets, the most unusual dependency first."""
    model = open_model(name)
    profile = model.profile(sample, read_sample_file(model, file, sample))
    say(profile.label)
    write_chart(model, views.samples.ranking(model, profile), out, figure)


def read_sample_file(model: "Model", file: Path | None, sample: str) -> "Samples | None":
    """Read the file that a sample is in, if there is one, and say how it was read."""
    if file is None:
        return None
    samples = model.read_samples(file)
    say("\n".join(views.readings.reading_notes(model, samples, sample=model.profile(sample, samples).name)))
    return samples
