"""Runs in processes of their own, which outlive the page that started them."""

import hashlib
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any

from filelock import Timeout

from biovnn_core.common.errors import InputError
from biovnn_core.common.files import replace_file
from biovnn_core.common.paths import runs_dir
from biovnn_core.runs.jobs import FOLDERS, Job, claim, run_folder, run_lock, write_job
from biovnn_core.runs.status import Status, read_status, write_status
from biovnn_core.storage import store

if TYPE_CHECKING:
    from biovnn_core.io.sources import Upload

# Looking takes the lock for an instant, and two sessions must not take each other for a run.
_LOOKING = threading.Lock()


@dataclass(frozen=True)
class Run:
    """An unfinished run: training now, or stopped and ready to resume."""

    name: str
    running: bool
    status: Status


def start(job: Job, uploads: dict[str, list[Upload]] | None = None) -> None:
    """Start a job, or resume it, in a new process.

    ``uploads`` stand in for the job's paths, by field. They are kept with the run, and go when it does.
    """
    job, files = _with_uploads(job, uploads or {})
    with claim(job.name) as folder:
        write_job(job)
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, content)
        (folder / "cancel").unlink(missing_ok=True)
        write_status(folder, Status())
    command = [sys.executable, "-m", "biovnn_core", "resume", job.name, "--background"]
    silent = subprocess.DEVNULL
    process = subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent, **_detached())
    threading.Thread(target=process.wait, daemon=True).start()


def runs() -> list[Run]:
    """All unfinished runs, those started from the command line included."""
    names = sorted(path.parent.name for path in runs_dir().glob("*/job.json"))
    return [_run(name) for name in names if store.NAME.fullmatch(name)]


def is_unfinished(name: str) -> bool:
    """Whether a run has this name."""
    return name in [run.name for run in runs()]


def is_taken(name: str) -> bool:
    """Whether a model or a run has this name."""
    return store.exists(name) or is_unfinished(name)


def cancel(name: str) -> None:
    """Stop a run within a second. Its checkpoints stay."""
    if run_folder(name).is_dir():
        (run_folder(name) / "cancel").touch()


def discard(name: str) -> None:
    """Forget a stopped run and its checkpoints."""
    with claim(name) as folder:
        if not folder.exists():
            raise InputError(f"There is no unfinished run named {name!r}.")
        shutil.rmtree(folder)


def _with_uploads(job: Job, uploads: dict[str, list[Upload]]) -> tuple[Job, dict[Path, bytes]]:
    """The job with paths for its uploads, and what belongs at each. Other content gets other paths."""
    files: dict[Path, bytes] = {}
    for field, group in uploads.items():
        mark = hashlib.sha256(b"".join(hashlib.sha256(upload.content).digest() for upload in group)).hexdigest()
        folder = run_folder(job.name) / "uploads" / f"{field}-{mark[:12]}"
        paths = {folder / PureWindowsPath(upload.name).name: upload.content for upload in group}
        if len(paths) < len(group):
            raise InputError("Two of the uploaded files have the same name. Remove one.")
        files |= paths
        if field in FOLDERS:
            job = job.model_copy(update={field: folder})
        else:
            takes_several = isinstance(getattr(job, field), tuple)
            job = job.model_copy(update={field: tuple(paths) if takes_several else next(iter(paths))})
    return job, files


def _detached() -> dict[str, Any]:
    """What keeps Ctrl+C, or closing the server's terminal, from reaching a new process."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def _run(name: str) -> Run:
    try:
        with _LOOKING, run_lock(name).acquire(timeout=0):
            status = read_status(run_folder(name))
            return Run(name, status.is_starting, status)
    except OSError as error:
        # Any other error is a read-only store, which can have no run.
        return Run(name, isinstance(error, Timeout), read_status(run_folder(name)))
