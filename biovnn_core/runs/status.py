"""A run's progress on disk, for other processes to watch, and the way for them to cancel it."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, Field

from biovnn_core.common.errors import InputError
from biovnn_core.common.files import replace_file
from biovnn_core.common.progress import Epoch, OnProgress, Progress

STARTING = "Starting"
# How long a new process may take to pick up its lock before it counts as dead.
START_SECONDS = 20
CANCELLED_EXIT = 130
WRITE_EVERY = 0.3


class Status(BaseModel):
    """The last that a run said. ``history`` is by fold, and ``error`` is why it stopped, if it knew."""

    step: str = STARTING
    done: float = 0.0
    seconds_left: float | None = None
    history: dict[int, list[Epoch]] = {}
    notes: list[str] = []
    error: str | None = None
    updated: float = Field(default_factory=time.time)

    @property
    def is_starting(self) -> bool:
        """Whether a process was started for the run, and may yet take it up."""
        return self.step == STARTING and time.time() - self.updated < START_SECONDS


def read_status(folder: Path) -> Status:
    """A run's status; an empty one if it has written none."""
    try:
        return Status.model_validate_json((folder / "status.json").read_bytes())
    except OSError, ValueError:
        return Status(updated=0)


def write_status(folder: Path, status: Status) -> None:
    """Publish a status."""
    status.updated = time.time()
    replace_file(folder / "status.json", status.model_dump_json().encode())


@contextmanager
def recording(folder: Path, progress: OnProgress) -> Iterator[OnProgress]:
    """Pass progress on, keep the status file current, and end the process if a ``cancel`` file appears."""
    status, finished = Status(step="Loading"), threading.Event()
    marks: list[tuple[float, float]] = []

    def report(update: Progress) -> None:
        progress(update)
        status.step, status.done = update.step, update.done
        status.notes += update.notes
        if update.epoch and update.fold is not None:
            # A fold is told again from its first epoch when the CPU takes over from a GPU.
            status.history.setdefault(update.fold, [])[update.epoch.epoch - 1 :] = [update.epoch]
        # What checkpoints replay in an instant says nothing about the pace.
        now = time.monotonic()
        is_new_stage = not marks or not update.done or update.done < marks[0][1]
        if is_new_stage or (len(marks) == 1 and now - marks[0][0] < 0.5):
            marks[:] = [(now, update.done)]
            status.seconds_left = None
        elif update.done > marks[0][1]:
            marks[1:] = [(now, update.done)]
            status.seconds_left = (now - marks[0][0]) / (update.done - marks[0][1]) * (1 - update.done)

    def watch() -> None:
        written = None
        while not finished.wait(WRITE_EVERY):
            if (folder / "cancel").exists():
                # A run may be killed at any moment without harm, so there is nothing to tidy.
                os._exit(CANCELLED_EXIT)
            if written != (written := (status.step, status.done)):
                with suppress(OSError):
                    write_status(folder, status)

    # A request that came while this process was starting stands; one left by an earlier process does not.
    if read_status(folder).step != STARTING:
        (folder / "cancel").unlink(missing_ok=True)
    write_status(folder, status)
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield report
    except Exception as error:
        status.error = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise
    finally:
        finished.set()
        watcher.join()
        with suppress(OSError):
            write_status(folder, status)
