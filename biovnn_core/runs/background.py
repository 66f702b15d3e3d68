"""Runs in processes of their own, which outlive the page that started them."""

import shutil
import subprocess
import sys
import threading
import time
from dataclasses import dataclass

from filelock import Timeout

from biovnn_core.common.paths import cache_dir
from biovnn_core.runs.jobs import Job, claim, run_folder, run_lock, write_job
from biovnn_core.runs.status import STARTING, Status, read_status, write_status
from biovnn_core.storage import store

# How long a new process may take to pick up its lock before it counts as dead.
START_SECONDS = 20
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
    process = subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent, start_new_session=True)
    threading.Thread(target=process.wait, daemon=True).start()


def runs() -> list[Run]:
    """All unfinished runs, those started from the command line included."""
    names = sorted(path.parent.name for path in cache_dir().glob("runs/*/job.json"))
    return [_run(name) for name in names if store.NAME.fullmatch(name)]


def cancel(name: str) -> None:
    """Stop a run within a second. Its checkpoints stay."""
    if run_folder(name).is_dir():
        (run_folder(name) / "cancel").touch()


def discard(name: str) -> None:
    """Forget a stopped run and its checkpoints."""
    with claim(name) as folder:
        shutil.rmtree(folder, ignore_errors=True)


def _run(name: str) -> Run:
    status = read_status(run_folder(name))
    try:
        with _LOOKING, run_lock(name).acquire(timeout=0):
            running = status.step == STARTING and time.time() - status.updated < START_SECONDS
    except Timeout:
        running = True
    except OSError:
        running = False  # A read-only store can have no run.
    return Run(name, running, status)
