"""Commands that make models."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from biovnn_core.architectures.registry import ARCHITECTURES
from biovnn_core.cli.shared import Name, progress_bar, say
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
    drugs: Annotated[Path | None, typer.Option(help="A drug screen: GDSC's or PRISM's curves, or a matrix.")] = None,
    drug_targets: Annotated[Path | None, typer.Option(help="A table of the drugs' target genes.")] = None,
    samples: Annotated[Path | None, typer.Option(help="The lines' metadata.")] = None,
    mutations: Annotated[
        list[Path] | None, typer.Option(help="A MAF, a list of protein changes or a 0/1 matrix. May be repeated.")
    ] = None,
    copy_number: Annotated[Path | None, typer.Option(help="Copy number by gene, on any usual scale.")] = None,
    traits: Annotated[Path | None, typer.Option(help="A table of traits of the lines, such as MSI.")] = None,
    folder: Annotated[Path | None, typer.Option("--from", help="A folder with a DepMap release.")] = None,
    with_copy_number: Annotated[
        bool, typer.Option("--with-copy-number", help="With --from, take the folder's copy number too.")
    ] = False,
    with_drugs: Annotated[
        bool, typer.Option("--with-drugs", help="With --from, take the folder's PRISM or GDSC screen too.")
    ] = False,
    reference: Annotated[Path | None, typer.Option(help="A folder of Reactome and DGIdb files.")] = None,
    gene_sets: Annotated[Path | None, typer.Option(help="Any GMT, in place of Reactome.")] = None,
    relations: Annotated[Path | None, typer.Option(help="Parent and child pairs for --gene-sets.")] = None,
    lines: Annotated[Path | None, typer.Option(help="A list of the only lines whose labels may be used.")] = None,
    cut: Annotated[
        float | None, typer.Option(help="Where a line is dependent; by default 0.5, or -0.5 for gene effect.")
    ] = None,
    architecture: Annotated[str, typer.Option(help=f"One of {', '.join(ARCHITECTURES)}.")] = "additive",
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
            with_copy_number=with_copy_number,
            expression=expression,
            dependency=dependency,
            with_drugs=with_drugs,
            drugs=drugs,
            drug_targets=drug_targets,
            samples=samples,
            mutations=tuple(mutations or ()),
            copy_number=copy_number,
            traits=traits,
            reference=reference,
            gene_sets=gene_sets,
            relations=relations,
            lines=lines,
            cut=cut,
            device=device,
            forest=forest,
            replace=replace,
        )
    )


@app.command()
def download(
    release: Annotated[str, typer.Argument(help="24Q4, 24Q2, 20Q2 or 19Q3.")] = "24Q4",
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    copy_number: Annotated[bool, typer.Option("--copy-number", help="Take copy number too (1.4 GB).")] = False,
    drugs: Annotated[bool, typer.Option("--drugs", help="Take PRISM's drug screen too (264 MB).")] = False,
    then_train: Annotated[bool, typer.Option("--train/--no-train", help="Train depmap-RELEASE afterwards.")] = True,
    device: Device = "auto",
    replace: Replace = False,
) -> None:
    """Download a DepMap release, Reactome and DGIdb, and train on them."""
    from biovnn_core.datasets import downloads
    from biovnn_core.runs.jobs import download_job

    say(downloads.download_table(release, copy_number=copy_number, drugs=drugs).to_string(index=False))
    if not yes:
        typer.confirm("Download these files?", default=True, abort=True, err=True)
    if then_train:
        _run(download_job(release, copy_number=copy_number, drugs=drugs, device=device, replace=replace))
        return
    with progress_bar() as progress:
        files = downloads.download_release(release, progress, copy_number=copy_number, drugs=drugs)
        downloads.download_reference(progress)
    print(f"{files.expression.parent}\n{downloads.reference_folder()}")


@app.command()
def check_downloads() -> None:
    """Try every download address on the network, reading only each file's first bytes."""
    from biovnn_core.datasets import catalogue
    from biovnn_core.datasets.transfer import fault_of

    lost = []
    for source, remotes in {**catalogue.RELEASES, "PRISM": catalogue.PRISM, "reference": catalogue.REFERENCE}.items():
        for remote in remotes:
            faults = [fault_of(url, remote.size) for url in remote.urls]
            for url, fault in zip(remote.urls, faults, strict=True):
                print(f"{source}\t{remote.name}\t{url}\t{fault or 'ok'}", flush=True)
            if all(faults):
                lost.append(f"{remote.name} ({source})")
    if lost:
        raise InputError(f"No address works for {', '.join(lost)}.")


@app.command()
def add_reference(
    name: Name,
    folder: Annotated[Path | None, typer.Argument(help="A folder of Reactome and DGIdb files.")] = None,
    download: Annotated[bool, typer.Option("--download", help="Download them, in place of a folder.")] = False,
) -> None:
    """Give a stored model reactions and drugs, without retraining."""
    from biovnn_core.datasets.downloads import download_reference
    from biovnn_core.runs import additions
    from biovnn_core.storage import store

    if download == (folder is not None):
        raise InputError("Give either a folder or --download.")
    store.read_manifest(name)  # A mistyped name should not wait for a download.
    with progress_bar() as progress:
        model = additions.add_reference(name, folder or download_reference(progress))
    say(f"{name} now has {additions.describe_reference(model)}.")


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


def _run(job: Job, *, resumed: bool = False, background: bool = False) -> None:
    from biovnn_core.cli.models import naming_replace, print_evaluation
    from biovnn_core.runs.jobs import forget_if_empty, run_job
    from biovnn_core.storage.store import NameTaken

    with progress_bar() as progress, naming_replace():
        try:
            model = run_job(job, progress, awaited=background)
        except NameTaken:
            raise  # The stopped run that holds the name is not ours to forget.
        except InputError:
            # The message is on the terminal, so a run that never got going need not wait to be resumed.
            if not resumed:
                forget_if_empty(job.name)
            raise
    print_evaluation(model, model.evaluation)
