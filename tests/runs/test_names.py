"""A name may stand for a model, an unfinished run or both, and neither is lost unasked."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from typer.testing import CliRunner

from biovnn_core.cli import app
from biovnn_core.common.errors import InputError
from biovnn_core.common.settings import Settings
from biovnn_core.runs import background
from biovnn_core.runs.jobs import Job, read_job, run_job
from biovnn_core.storage import store


def biovnn(line):
    return CliRunner().invoke(app, line).exception


def stop(job, at="Fold 2"):
    def interrupt(update):
        if update.step.startswith(at):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_job(job, interrupt)


@pytest.fixture
def job(files):
    return Job(name="m", folder=files, reference=files / "reference", settings=Settings(folds=2))


@pytest.fixture
def command(files):
    return f"train m --from {files} --reference {files / 'reference'} --folds 2"


def test_delete_does_not_guess_and_discard_keeps_the_model(job, additive):
    store.save(additive, "m")
    stop(job.model_copy(update={"replace": True}))
    assert "biovnn discard m" in str(biovnn("delete m"))
    assert [run.name for run in background.runs()] == store.names() == ["m"]
    assert biovnn("discard m") is None
    assert not background.runs()
    assert "no unfinished run" in str(biovnn("discard m"))
    assert store.load("m").manifest.id == additive.manifest.id
    assert biovnn("delete m") is None
    assert store.names() == []


@pytest.mark.parametrize("at", ["Reading", "Fold 2"])
def test_another_job_takes_the_name_of_a_stopped_run_only_on_request(job, command, at):
    stop(job, at)
    assert "stopped run" in str(biovnn(f"{command} --seed 1"))
    with pytest.raises(InputError, match="stopped run"):
        background.start(job.model_copy(update={"simulated": True}))
    assert read_job("m") == job
    assert biovnn(f"{command} --seed 1 --replace") is None
    assert store.load("m").manifest.settings.seed == 1


def test_the_same_command_goes_on_however_its_paths_are_spelt_and_on_any_device(job, files):
    stop(job)
    assert biovnn(f"train m --from {files}/reference/.. --reference {files}/reference --folds 2 --device cpu") is None
    assert store.names() == ["m"]


def test_a_run_that_failed_before_any_work_does_not_hold_its_name(job, files):
    with pytest.raises(InputError, match="absent"):
        run_job(job.model_copy(update={"expression": files / "absent.csv"}))
    assert run_job(job).name == "m"


def test_resuming_without_a_file_keeps_the_run(job, files, tmp_path):
    listed = tmp_path / "on a drive that is unplugged.txt"
    stop(job.model_copy(update={"lines": listed}), "Reading")
    assert listed.name in str(biovnn("resume m"))
    assert read_job("m").lines == listed


def test_of_two_starts_at_one_instant_one_is_refused(job, command, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", Mock())  # A process that has yet to take its lock.
    with ThreadPoolExecutor() as pool:
        starts = [pool.submit(background.start, job) for _ in range(2)]
    [refusal] = filter(None, (start.exception() for start in starts))
    assert "already training" in str(refusal)
    assert subprocess.Popen.call_count == 1
    assert "already training" in str(biovnn(command))
    assert "already training" in str(biovnn("discard m"))


def test_on_windows_a_run_gets_a_console_and_a_process_group_of_its_own(job, monkeypatch):
    started = Mock(CREATE_NEW_PROCESS_GROUP=0x200, CREATE_NO_WINDOW=0x8000000)
    monkeypatch.setattr(background, "subprocess", started)
    monkeypatch.setattr(background, "sys", Mock(platform="win32", executable=sys.executable))
    background.start(job)
    assert started.Popen.call_args.kwargs["creationflags"] == 0x8000200
