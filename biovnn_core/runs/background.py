"""Runs in processes of their own, which outlive the page that started them."""

import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass
from typing import Any

from filelock import Timeout

from biovnn_core.common.errors import InputError
from biovnn_core.common.paths import runs_dir
from biovnn_core.runs.jobs import Job, claim, run_folder, run_lock, write_job
from biovnn_core.runs.status import Status, read_status, write_status
from biovnn_core.storage import store

# Looking takes the lock for an instant, and two sessions must not take each other for a run.
_LOOKING = threading.Lock()


@dataclass(frozen=True)
class Run:
    """An unfinished run: training now, or stopped and ready to resume."""

    name: str
    running: bool
    status: Status


def start(job: Job) -> None:
    """Start a job, or resume it, in a new process."""
    with claim(job.name) as folder:
        write_job(job)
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
