"""Runs that are killed, cancelled or doubled."""

import random
import subprocess
import sys
import time

import pandas as pd
import pytest

from biovnn_core.common.errors import InputError
from biovnn_core.common.settings import Settings
from biovnn_core.runs import background
from biovnn_core.runs.jobs import Job, claim, read_job, run_folder, run_job, write_job
from biovnn_core.storage import store

PAPER = Settings(architecture="paper", folds=2, max_epochs=6, patience=6, batch_size=100)


def job(files, name="m", **options):
    return Job(name=name, folder=files, reference=files / "reference", device="cpu", **options)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def checkpoints():
    return {(path, path.stat().st_mtime_ns) for path in run_folder("m").glob("*/network-*.safetensors")}


@pytest.mark.parametrize("settings", [Settings(), PAPER], ids=["additive", "paper"])
def test_killed_at_random_moments_and_resumed_to_the_same_result(files, additive, settings):
    expected = run_job(job(files, "whole", settings=settings))
    store.save(additive, "m")
    with claim("m"):
        write_job(job(files, settings=settings, replace=True))
    moments = random.Random(0)
    for _ in range(2):
        before = checkpoints()
        with subprocess.Popen(
            [sys.executable, "-m", "biovnn_core", "resume", "m"], stderr=subprocess.DEVNULL
        ) as process:
            try:
                wait_for(lambda before=before: checkpoints() - before)
                time.sleep(moments.uniform(0, 0.05))
            finally:
                process.kill()
        assert store.load("m").manifest.id == additive.manifest.id

    finished = {entry for entry in checkpoints() if not expected.manifest.history[0]}
    survived = []
    resumed = run_job(read_job("m"), lambda update: survived.append(finished <= checkpoints()))
    assert all(survived)
    pd.testing.assert_frame_equal(resumed.predictions, expected.predictions, check_exact=True)
    assert not background.runs()


def test_checkpoints_of_other_settings_are_not_used(files):
    def stop(update):
        if update.step.startswith("Fold 3"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_job(job(files), stop)
    assert len(checkpoints()) == 2
    resumed, fresh = (run_job(job(files, name, settings=Settings(seed=1), replace=True)) for name in ("m", "fresh"))
    pd.testing.assert_frame_equal(resumed.predictions, fresh.predictions, check_exact=True)


def test_a_background_run_holds_its_name_and_can_be_cancelled(files):
    background.start(job(files, settings=PAPER.model_copy(update={"max_epochs": 500, "patience": 500})))
    try:
        wait_for(lambda: background.runs()[0].status.history)
        with pytest.raises(InputError, match="already training"):
            run_job(job(files))
    finally:
        background.cancel("m")
    wait_for(lambda: not background.runs()[0].running)
    assert checkpoints()
    background.discard("m")
    assert not background.runs()
    assert not store.exists("m")


def test_a_failed_run_says_why(files):
    with pytest.raises(InputError):
        run_job(job(files, expression=files / "absent.csv"))
    [run] = background.runs()
    assert not run.running
    assert "absent.csv" in run.status.error


def test_a_store_that_cannot_be_written_is_refused_before_training(files, cache):
    cache.write_text("a file where the folder should be")
    with pytest.raises(InputError, match="Cannot write to"):
        run_job(job(files))
