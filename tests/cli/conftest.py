import shlex
import sys

import pytest

from biovnn_core.cli import main


@pytest.fixture
def biovnn(monkeypatch, capfd, tmp_path):
    """Run a command in a scratch folder, and give its exit code or message, its output and its remarks."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["biovnn", *shlex.split(line)])
        with pytest.raises(SystemExit) as ended:
            main()
        return (ended.value.code, *capfd.readouterr())

    return run
