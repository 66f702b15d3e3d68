"""Commands that make models."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from biovnn_core.cli.shared import Name, say
from biovnn_core.common.errors import InputError

if TYPE_CHECKING:
    from biovnn_core.runs.jobs import Job

app = typer.Typer()
Rule = Literal["code", "text"]
Replace = Annotated[
    bool, typer.Option("--replace", help="Replace a stopped run of this name, and a model once the new one is whole.")
]
Device = Annotated[str, typer.Option(help="auto, cpu or cuda.")]


@app.command()
def train(
    name: Name,
    expression: Annotated[Path | None, typer.Option(help="Expression of the lines.")] = None,
    dependency: Annotated[Path | None, typer.Option(help="Probabilities, calls or gene effect.")] = None,
    samples: Annotated[Path | None, typer.Option(help="The lines' metadata.")] = None,
    folder: Annotated[Path | None, typer.Option("--from", help="A folder with a DepMap release.")] = None,
    reference: Annotated[Path | None, typer.Option(help="A folder of Reactome and DGIdb files.")] = None,
    gene_sets: Annotated[Path | None, typer.Option(help="Any GMT, in place of Reactome.")] = None,
    relations: Annotated[Path | None, typer.Option(help="Parent and child pairs for --gene-sets.")] = None,
    lines: Annotated[Path | None, typer.Option(help="A list of the only lines whose labels may be used.")] = None,
    architecture: Annotated[
        Literal["additive", "paper", "dense"], typer.Option(help="Ours, the paper's, or its dense control.")
    ] = "additive",
    targets: Annotated[str, typer.Option(help="default, druggable, selective, all, or a file of genes.")] = "default",
    folds: Annotated[int, typer.Option(help="1 trains a single split.")] = 5,
    seed: int = 0,
    shuffle: Annotated[float, typer.Option(help="The share of the wiring to randomise, as a control.")] = 0.0,
    max_epochs: Annotated[int, typer.Option(help="For the paper and dense architectures.")] = 200,
    width_rule: Annotated[Rule, typer.Option(help="Follow the authors' code or their text.")] = "code",
    mask_rule: Annotated[Rule, typer.Option(help="Follow the authors' code or their text.")] = "code",
    forest: Annotated[bool, typer.Option("--forest", help="Also score DepMap's forest recipe (slow).")] = False,
    device: Device = "auto",
    replace: Replace = False,
) -> None:
    """Train, evaluate and store a model.

    After a kill, the same command goes on from the last finished epoch.
    """
    from biovnn_core.common.settings import make_settings
    from biovnn_core.runs.jobs import Job

    settings = make_settings(
        architecture=architecture,
        targets=_targets(targets),
        folds=folds,
        seed=seed,
        shuffle=shuffle,
        max_epochs=max_epochs,
        width_rule=width_rule,
        mask_rule=mask_rule,
    )
    _run(
        Job(
            name=name,
            settings=settings,
            folder=folder,
            expression=expression,
            dependency=dependency,
            samples=samples,
            reference=reference,
            gene_sets=gene_sets,
            relations=relations,
            lines=lines,
            device=device,
            forest=forest,
            replace=replace,
        )
    )


@app.command()
def download(
    release: Annotated[str, typer.Argument(help="24Q4, 24Q2, 20Q2 or 19Q3.")] = "24Q4",
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    then_train: Annotated[bool, typer.Option("--train/--no-train", help="Train depmap-RELEASE afterwards.")] = True,
    device: Device = "auto",
    replace: Replace = False,
) -> None:
    """Download a DepMap release, Reactome and DGIdb, and train on them."""
    from biovnn_core.datasets import downloads
    from biovnn_core.runs.jobs import Job, download_table

    say(download_table(release).to_string(index=False))
    if not yes:
        typer.confirm("Download these files?", default=True, abort=True, err=True)
    if then_train:
        _run(Job(name=f"depmap-{release.upper()}", release=release, device=device, replace=replace))
        return
    with _progress_bar() as bar:
        task = bar.add_task("")
        files, reference = downloads.download(
            release, progress=lambda file, done, size: bar.update(task, description=file, completed=done, total=size)
        )
    print(f"{files.expression.parent}\n{reference}")


@app.command()
def demo(replace: Replace = False) -> None:
    """Train a small model named demo on simulated data."""
    from biovnn_core.runs.jobs import demo_job

    _run(demo_job(replace=replace))


@app.command()
def resume(
    name: Name,
    device: Annotated[str | None, typer.Option(help="Go on with another device.")] = None,
    background: Annotated[bool, typer.Option("--background", hidden=True)] = False,
) -> None:
    """Go on with a run that was stopped."""
    from biovnn_core.runs.jobs import read_job

    if background and hasattr(os, "nice"):
        os.nice(10)  # The pages come first.
    job = read_job(name)
    _run(job.model_copy(update={"device": device or job.device}), resumed=True, background=background)


@app.command()
def discard(name: Name) -> None:
    """Remove a stopped run and its checkpoints. A model of the same name stays."""
    from biovnn_core.runs import background

    background.discard(name)
    say(f"Discarded the run {name}.")


def _targets(choice: str) -> str | tuple[str, ...]:
    from biovnn_core.common.settings import TARGET_RULES
    from biovnn_core.data.lines import read_names

    if choice in TARGET_RULES:
        return choice
    if not Path(choice).expanduser().is_file():
        raise InputError(
            f"--targets takes {', '.join(TARGET_RULES)} or a file of genes, and {choice!r} is none of these."
        )
    return tuple(read_names(choice))


def _progress_bar() -> Any:
    from rich import progress
    from rich.console import Console

    columns = [
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    ]
    return progress.Progress(*columns, console=Console(stderr=True), transient=True)


def _run(job: "Job", *, resumed: bool = False, background: bool = False) -> None:
    from biovnn_core.cli.models import print_evaluation
    from biovnn_core.common.progress import Progress
    from biovnn_core.runs.jobs import forget_if_empty, run_job
    from biovnn_core.storage.store import NameTaken

    with _progress_bar() as bar:
        task = bar.add_task("Loading", total=1)

        def show(update: Progress) -> None:
            loss = f", validation loss {update.epoch.validation_loss:.4f}" if update.epoch else ""
            # A log file gets a line for each step in place of the bar.
            if not bar.console.is_terminal and update.step.split(":")[0] != bar.tasks[task].description.split(":")[0]:
                say(update.step + loss)
            bar.update(task, description=update.step + loss, completed=update.done)
            for note in update.notes:
                say(note)

        try:
            model = run_job(job, show, awaited=background)
        except NameTaken as error:
            raise InputError(f"{str(error).removesuffix('.')} (--replace).") from None
        except InputError:
            # The message is on the terminal, so a run that never got going need not wait to be resumed.
            if not resumed:
                forget_if_empty(job.name)
            raise
    print_evaluation(model, model.evaluation)
