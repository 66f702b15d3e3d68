"""A whole run, from files to a stored model, as something that can be written down and taken up again."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout
from pydantic import BaseModel, field_validator

from biovnn_core.architectures.registry import ARCHITECTURES
from biovnn_core.common.errors import InputError
from biovnn_core.common.files import replace_file
from biovnn_core.common.paths import expand_home, runs_dir
from biovnn_core.common.progress import OnProgress, Progress, quiet
from biovnn_core.common.settings import Settings
from biovnn_core.runs.status import read_status, recording
from biovnn_core.storage import store

if TYPE_CHECKING:
    from biovnn_core.data.cohort import Cohort
    from biovnn_core.model.model import Model

DEMO = "demo"
PAPER_DEMO = "demo-paper"
# The fields of a job whose paths are folders.
FOLDERS = ("folder", "reference")


class Job(BaseModel):
    """What to train, and from what.

    Attributes
    ----------
    release, folder
        A DepMap release to download, or a folder that holds one. Files that are named take precedence.
    with_copy_number
        Take the release's or the folder's copy number too.
    with_drugs
        Take PRISM's drug screen too, by download or from the folder.
    simulated
        Train on the demo cohort instead.
    lines
        A file that lists the lines whose labels may be used.
    cut
        The value at which a line is dependent, in place of its scale's usual one.
    """

    name: str
    settings: Settings = Settings()
    release: str | None = None
    folder: Path | None = None
    with_copy_number: bool = False
    with_drugs: bool = False
    simulated: bool = False
    expression: Path | None = None
    dependency: Path | None = None
    drugs: Path | None = None
    drug_targets: Path | None = None
    samples: Path | None = None
    mutations: tuple[Path, ...] = ()
    copy_number: Path | None = None
    traits: Path | None = None
    reference: Path | None = None
    gene_sets: Path | None = None
    relations: Path | None = None
    lines: Path | None = None
    cut: float | None = None
    device: str = "auto"
    forest: bool = False
    replace: bool = False

    @field_validator("*")
    @classmethod
    def _anchor(cls, value: object) -> object:
        """A run may be taken up from another folder."""
        return _with_paths(value, lambda path: expand_home(path).absolute())

    def is_same_work(self, other: Job) -> bool:
        """Whether both would train the same model, however their paths are spelt and on whatever device."""

        def work(job: Job) -> dict[str, object]:
            fields = job.model_dump(exclude={"device", "replace"})
            return {key: _with_paths(value, os.path.realpath) for key, value in fields.items()}

        return work(self) == work(other)


def _with_paths(value: object, change: Callable[[Path], object]) -> object:
    """A field's value with its path, or each of its paths, changed."""
    if isinstance(value, tuple):
        return tuple(_with_paths(each, change) for each in value)
    return change(value) if isinstance(value, Path) else value


def download_job(release: str, *, copy_number: bool, drugs: bool, device: str, replace: bool = False) -> Job:
    """Fetch a DepMap release, and train a model that is named after it."""
    return Job(
        name=f"depmap-{release.upper()}",
        release=release,
        with_copy_number=copy_number,
        with_drugs=drugs,
        device=device,
        replace=replace,
    )


def demo_job(name: str = DEMO, *, replace: bool = False) -> Job:
    """The model that the dashboard opens on until there is a real one."""
    return Job(name=name, settings=Settings(targets="all"), simulated=True, replace=replace)


def paper_demo_job() -> Job:
    """The paper's network on the demo's lines and its familiar genes.

    With the paper's batches and patience, so few lines give it a handful of steps, and it stops at chance.
    """
    from biovnn_core.datasets.demo import FAMILIAR_TARGETS

    settings = Settings(
        architecture="paper", targets=FAMILIAR_TARGETS, folds=4, batch_size=32, max_epochs=45, patience=45
    )
    return Job(name=PAPER_DEMO, settings=settings, simulated=True)


def run_folder(name: str) -> Path:
    """Where an unfinished run keeps its job and its checkpoints."""
    return runs_dir() / store.check_name(name)


def run_lock(name: str) -> FileLock:
    """The lock that a run holds for as long as its process lives."""
    return FileLock(runs_dir() / ".locks" / store.check_name(name))


@contextmanager
def claim(name: str, *, awaited: bool = False) -> Iterator[Path]:
    """Hold a run's name and folder, or say who does.

    Between a start in the background and the new process taking the lock, the name is kept for that process,
    which passes ``awaited``.
    """
    busy = InputError(f"A run named {name!r} is already training. Wait for it, or choose another name.")
    try:
        # The wait covers a page that is only looking.
        with run_lock(name).acquire(timeout=1):
            if read_status(run_folder(name)).is_starting and not awaited:
                raise busy
            yield run_folder(name)
    except Timeout:
        raise busy from None
    except OSError as error:
        raise store.unwritable(error) from None


def write_job(job: Job) -> None:
    """Put a job in its run's folder, which the caller has claimed. Other work gives way only on request."""
    if not job.replace:
        store.check_free(job.name)
        stopped = _stored_job(job.name)
        if stopped and not stopped.is_same_work(job) and not _failed_before_any_work(job.name):
            raise store.NameTaken(
                f"A stopped run named {job.name!r} has other files or settings. Resume or discard it, "
                "choose another name, or ask to replace it."
            )
    run_folder(job.name).mkdir(exist_ok=True)
    replace_file(run_folder(job.name) / "job.json", job.model_dump_json().encode())


def read_job(name: str) -> Job:
    """The job of an unfinished run."""
    if job := _stored_job(name):
        return job
    raise InputError(f"There is no unfinished run named {name!r}.")


def run_job(job: Job, progress: OnProgress = quiet, *, awaited: bool = False) -> Model:
    """Read, train and store. The same job, run again after a kill, goes on from its last checkpoint."""
    with claim(job.name, awaited=awaited) as folder:
        write_job(job)
        with recording(folder, progress) as report:
            cohort = _cohort(job, report)
            from biovnn_core.training.pipeline import train

            model = train(
                cohort, job.settings, device=job.device, forest=job.forest, checkpoints=folder, progress=report
            )
            report(Progress("Saving", 0.98))
            model = store.save(model, job.name, replace=job.replace)
        with suppress(OSError):
            shutil.rmtree(folder)
    return model


def forget_if_empty(name: str) -> None:
    """Remove a run that failed before its first checkpoint."""
    with suppress(InputError), claim(name) as folder:
        if _failed_before_any_work(name):
            shutil.rmtree(folder, ignore_errors=True)


def _stored_job(name: str) -> Job | None:
    try:
        return Job.model_validate_json((run_folder(name) / "job.json").read_bytes())
    except OSError, ValueError:
        return None


def _failed_before_any_work(name: str) -> bool:
    folder = run_folder(name)
    return read_status(folder).error is not None and not any(folder.glob("*/*.safetensors"))


def _cohort(job: Job, progress: OnProgress) -> Cohort:
    from biovnn_core.data.cohort import read_cohort
    from biovnn_core.data.lines import read_names
    from biovnn_core.datasets.demo import simulate
    from biovnn_core.datasets.downloads import download_reference, download_release
    from biovnn_core.datasets.releases import find_files
    from biovnn_core.reference.knowledge import read_reference

    follows_paper = ARCHITECTURES[job.settings.architecture].follows_paper
    if job.simulated:
        progress(Progress("Simulating a cohort", 0.0))
        return simulate(genotype=True, drugs=not follows_paper).cohort

    download_notes: list[str] = []

    def downloading(update: Progress) -> None:
        download_notes.extend(update.notes)
        progress(update)

    files = None
    if job.release:
        files = download_release(job.release, downloading, copy_number=job.with_copy_number, drugs=job.with_drugs)
    if job.folder:
        files = find_files(
            job.folder,
            expression=job.expression,
            dependency=job.dependency,
            copy_number=job.with_copy_number,
            drugs=job.drugs or job.with_drugs,
            # The paper learnt from probabilities, and a cut above 0 is meant for them.
            effect=not follows_paper and (job.cut is None or job.cut < 0),
        )
    expression, dependency, drugs, samples, mutations, copy_number, traits = (
        getattr(job, role) or getattr(files, role, None)
        for role in ("expression", "dependency", "drugs", "samples", "mutations", "copy_number", "traits")
    )
    if expression is None or not (dependency or drugs):
        raise InputError(
            "Give an expression and a dependency file or a drug screen, a folder that holds them, or a release to "
            "download."
        )
    if job.with_copy_number and not job.release and copy_number is None:
        note = "There is no copy number under a DepMap name, such as OmicsCNGene.csv. Training goes on without it."
        downloading(Progress("Reading the files", 0.0, notes=(note,)))
    downloaded = download_reference(downloading) if job.release and not (job.reference or job.gene_sets) else None
    progress(Progress("Reading the files", 0.0))
    cohort = read_cohort(
        expression,
        dependency,
        drugs=drugs,
        drug_targets=job.drug_targets,
        samples=samples,
        mutations=mutations or (),
        copy_number=copy_number,
        traits=traits,
        reference=downloaded or read_reference(job.reference, gene_sets=job.gene_sets, relations=job.relations),
        lines=read_names(job.lines) if job.lines else None,
        cut=job.cut,
    )
    progress(Progress("Read the files", 0.0, notes=tuple(cohort.notes)))
    return replace(cohort, notes=[*download_notes, *cohort.notes])
